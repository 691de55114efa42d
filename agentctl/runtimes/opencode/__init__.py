"""opencode: its launch, and our plugin."""
