"""Rampart: a small BERT over WordPiece tokens."""

from array import array
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import regex
import tokenizers

from agentctl.detect.models.network import Floats, Ints, Spread, Tokens, normalised, open_session, read_labels
from agentctl.detect.spans import TooLarge

GRAPH = "model.onnx"

_ALONE = r"\p{P}!-/:-@\[-`{-~\p{Han}"
_WORD = regex.compile(rf"[^\s{_ALONE}]{{1,1000}}|\S")
"""Words as BERT splits them. `tokenizers` gives no offsets, so each word is encoded by itself."""


class Rampart:
    """The network of `--local-js`. It is too small to gain from skipping layers."""

    window = 128
    """A quarter of what the model takes: it finds fewer names in longer rows."""
    context = 16
    width = 2 * 384
    """The readout takes the states after the first layer and halfway up."""

    def __init__(self, folder: Path, readout: Floats) -> None:
        self._readout = readout
        self.labels = read_labels(folder)
        self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._frame = np.array([self._tokenizer.token_to_id(token) for token in ("[CLS]", "[SEP]")], np.int32)
        self._session = open_session(folder / GRAPH)
        self._pieces = lru_cache(maxsize=8192)(self._split)

    def tokenize(self, text: str, limit: float) -> Tokens:
        found = array("i")
        for word in _WORD.finditer(text):
            at = word.start()
            for token, start, end in self._pieces(word[0]):
                found.extend((token, at + start, at + end))
            if len(found) > 3 * limit:
                raise TooLarge(f"the text has more than {limit} tokens")
        return Tokens(*np.array(found, np.int32).reshape(-1, 3).T.copy())

    def _split(self, word: str) -> list[tuple[int, int, int]]:
        ids = self._tokenizer.encode(word.encode(errors="replace").decode(), add_special_tokens=False).ids
        sizes = (len(piece.removeprefix("##")) for piece in self._tokenizer.decode_tokens(ids))
        edges = [0, *accumulate(sizes)]
        if edges[-1] != len(word):  # normalised or unknown: each piece stands for the whole word
            return [(token, 0, len(word)) for token in ids]
        return [(token, start, end) for token, (start, end) in zip(ids, pairwise(edges), strict=True)]

    def rank(self, word: str) -> int | None:
        return self._tokenizer.token_to_id(word.encode(errors="replace").decode())

    def forward(self, rows: Sequence[Ints], spread: Spread, floors: Sequence[float]) -> Floats:
        return np.concatenate([self._read(row) for row in rows])

    def _read(self, row: Ints) -> Floats:
        logits, states = self._session.run(None, {"ids": np.insert(self._frame, 1, row)})
        return np.hstack([logits, np.einsum("tw,wr->tr", normalised(states), self._readout)])[1:-1]
