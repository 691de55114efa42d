"""From a model's logits to spans, one kind of data at a time."""
