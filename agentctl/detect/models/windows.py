"""Cuts a text's tokens in two ways: into chunks, which are cached, and windows, which are run."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from agentctl.detect.models.network import Ints

_SPACING = 32
"""Chunks are about twice this long."""
_LONGEST = 6 * _SPACING


class Window(NamedTuple):
    """The part of a text that makes one row."""

    read: range
    """The tokens that the network sees."""
    kept: range
    """Those among them that have enough context on both sides. Every token is kept in one window."""


def chunks(ids: Ints) -> list[range]:
    """Edges fall where a hash of three tokens is lowest among its neighbours, so an edit moves few."""
    edges = [0, len(ids)]
    if len(ids) > _LONGEST:
        wide = ids.astype(np.uint32)
        hashes = wide[:-2] * 0x9E3779B1 + wide[1:-1] * 0x85EBCA77 + wide[2:] * 0xC2B2AE3D
        lowest = sliding_window_view(hashes, 2 * _SPACING + 1).argmin(axis=1) == _SPACING
        edges[1:1] = (np.flatnonzero(lowest) + _SPACING).tolist()
    return [
        range(at, min(at + _LONGEST, end))
        for start, end in pairwise(edges)
        for at in range(start, end, _LONGEST)
    ]


def stretches(wanted: Iterable[range], gap: int) -> list[range]:
    """Joins ordered ranges that are at most `gap` apart."""
    joined: list[range] = []
    for part in wanted:
        near = joined and part.start - joined[-1].stop <= gap
        joined.append(range(joined.pop().start, part.stop) if near else part)
    return joined


def windows(stretch: range, total: int, size: int, context: int, passes: int) -> Iterator[Window]:
    """Equal windows of at most `size` tokens that keep `stretch`, and share evenly among `passes`."""
    whole = _widen(stretch, context, total)
    count = 1 if len(whole) <= size else passes * math.ceil(len(stretch) / (size - 2 * context) / passes)
    edges = (stretch.start + len(stretch) * index // count for index in range(count + 1))
    for start, end in pairwise(edges):
        if start < end:
            yield Window(_widen(range(start, end), context, total), range(start, end))


def _widen(part: range, margin: int, total: int) -> range:
    return range(max(part.start - margin, 0), min(part.stop + margin, total))


def on_words(window: Window, starts_word: Callable[[int], bool]) -> Window:
    """Gives up a little context at each end, if that avoids reading part of a word."""
    read, kept = window
    start = next(filter(starts_word, range(read.start, (read.start + kept.start) // 2)), read.start)
    stop = next(filter(starts_word, range(read.stop, (read.stop + kept.stop) // 2, -1)), read.stop)
    return Window(range(start, stop), kept)
