"""openai/privacy-filter on transformers, in float32. Run by a Python of its own: see `Reference`.

Each line of stdin is a JSON string; each line of stdout has its token ids, labels and seconds.
"""

import json
import sys
import time

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer


def main(repository, revision, window):
    tokenizer = AutoTokenizer.from_pretrained(repository, revision=revision)
    model = AutoModelForTokenClassification.from_pretrained(
        repository, revision=revision, dtype=torch.float32
    )
    for line in sys.stdin:
        start = time.perf_counter()
        ids = tokenizer(json.loads(line), add_special_tokens=False)["input_ids"]
        with torch.inference_mode():
            parts = [model(part[None]).logits[0].argmax(-1) for part in torch.tensor(ids).split(int(window))]
        labels = torch.cat(parts).tolist()
        print(json.dumps({"ids": ids, "labels": labels, "seconds": time.perf_counter() - start}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
