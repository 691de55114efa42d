"""openai/privacy-filter's byte-pair tokenizer, with offsets in code points.

It runs on tiktoken, which loads this vocabulary several times faster than `tokenizers` does, in a third
of the memory.
"""

import json
import re
from array import array
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np
import tiktoken

from agentctl.detect.models.network import Tokens
from agentctl.detect.spans import TooLarge

_PIECE = 4096
_LAST_BREAK = re.compile(r".*(?:\S(?= )|\n(?=[^\s/]))", re.DOTALL)
"""Up to the last place at which the tokenizer's own pattern splits, whatever surrounds it."""


class _Vocabulary(msgspec.Struct):
    pattern: str
    tokens: list[bytes]


def write_vocabulary(tokenizer_json: Path, target: Path) -> None:
    spec = json.loads(tokenizer_json.read_bytes())
    # tokenizer.json spells each unprintable byte as a character from U+0100 up.
    unprintable = [*range(33), *range(127, 161), 173]
    table = {256 + index: byte for index, byte in enumerate(unprintable)}
    ranks = spec["model"]["vocab"]
    tokens = [token.translate(table).encode("latin-1") for token in sorted(ranks, key=ranks.get)]
    pattern = spec["pre_tokenizer"]["pretokenizers"][0]["pattern"]["Regex"]
    target.write_bytes(msgspec.msgpack.encode(_Vocabulary(pattern, tokens)))


def _pieces(text: str) -> Iterator[str]:
    """Short pieces bound the time spent on one endless word, and on a text that is too large."""
    start = 0
    while len(text) - start > _PIECE:
        found = _LAST_BREAK.match(text, start, start + _PIECE)
        end = found.end() if found else start + _PIECE
        yield text[start:end]
        start = end
    yield text[start:]


class BytePairs:
    """A byte-pair tokenizer, loaded from a compiled vocabulary."""

    def __init__(self, path: Path) -> None:
        vocabulary = msgspec.msgpack.decode(path.read_bytes(), type=_Vocabulary)
        ranks = {token: rank for rank, token in enumerate(vocabulary.tokens)}
        self._sizes = np.fromiter(map(len, vocabulary.tokens), np.uint8)
        self._encoding = tiktoken.Encoding(
            path.name, pat_str=vocabulary.pattern, mergeable_ranks=ranks, special_tokens={}
        )
        ranks.clear()  # tiktoken has its own copy, and keeps this one only to be pickled

    def tokenize(self, text: str, limit: float) -> Tokens:
        found = array("i")
        encoded = bytearray()
        for piece in _pieces(text):
            data = piece.encode(errors="replace")  # a lone surrogate becomes one "?"
            found.fromlist(self._encoding.encode_ordinary(data.decode()))
            encoded += data
            if len(found) > limit:
                raise TooLarge(f"the text has more than {limit} tokens")
        ids = np.array(found, np.int32)
        sizes = self._sizes[ids]
        ends = sizes.cumsum(dtype=np.int32)
        characters = np.cumsum(np.frombuffer(encoded, np.uint8) & 0xC0 != 0x80, dtype=np.int32)
        return Tokens(ids, characters[ends - sizes] - 1, characters[ends - 1])

    def rank(self, word: str) -> int | None:
        try:
            return self._encoding.encode_single_token(f" {word}".encode(errors="replace"))
        except KeyError:
            return None
