"""How much a word is spelt like a name, with no regard to where it stands."""

import zlib
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

TABLE = Path(__file__).parents[1] / "fitted" / "spelling.npy"
"""A weight for each hashed piece of a word. `python -m fitting` makes it."""
SIZE = 2**18
STEP = 1 / 32
"""The log-odds that a weight of one stands for."""
_LENGTHS = (2, 3, 4, 5)
_LONGEST = 24


def pieces(word: str) -> list[int]:
    """The places in the table of the word itself, and of each short run of its letters."""
    marked = f"<{word[:_LONGEST].lower()}>"
    runs = (marked[at : at + length] for length in _LENGTHS for at in range(len(marked) - length + 1))
    return [zlib.crc32(piece.encode(errors="replace")) % SIZE for piece in (f"={marked}", *runs)]


@cache
def _table() -> NDArray[np.int8]:
    return np.asarray(np.load(TABLE))


@lru_cache(maxsize=4096)
def likeness(word: str) -> float:
    """The log-odds of a person's name against an ordinary word or a program's name."""
    return STEP * int(_table()[pieces(word)].sum())
