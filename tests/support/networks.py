"""A small network whose answers are easy to predict, for testing what surrounds a real one."""

import threading
import zlib

import numpy as np
import regex

from agentctl.detect.models.network import Tokens
from agentctl.detect.spans import TooLarge


class Neighbours:
    """A token is a word. Its logits are the ids of itself and of the tokens `REACH` before and after it."""

    REACH = 4
    labels = ("O", "B-private_person", "I-private_person")
    window = 400
    context = 8

    def __init__(self):
        self.passes = []
        self.long_passes_may_end = threading.Event()
        self.long_passes_may_end.set()

    def tokenize(self, text, limit):
        words = [
            (zlib.crc32(word[0].encode()) % 2000 + 1, *word.span()) for word in regex.finditer(r"\S+", text)
        ]
        if len(words) > limit:
            raise TooLarge
        return Tokens(*np.array(words, np.int32).reshape(-1, 3).T.copy())

    def rank(self, word):
        return None

    def forward(self, rows, spread, floors):
        self.passes.append([len(row) for row in rows])
        if max(map(len, rows)) > 256:
            assert self.long_passes_may_end.wait(30)
        return np.concatenate([self.exact(row) for row in rows])

    def exact(self, ids):
        padded = np.pad(ids, self.REACH).astype(np.float32)
        return np.stack([padded[: len(ids)], ids, padded[2 * self.REACH :]], axis=1, dtype=np.float32)

    @property
    def tokens_run(self):
        return sum(map(sum, self.passes))
