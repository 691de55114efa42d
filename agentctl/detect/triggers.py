"""One pass over a text that says which of many searches are worth making."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

import re2

from agentctl.base import re2_patterns

_T = TypeVar("_T")
BLOCK = 4096
OVERLAP = 128
"""More than a rule's context, or a value with spaces in it, reaches over a block's end."""

_CUT = re.compile(r'[\s"]')


class Triggers(Generic[_T]):
    """Items, each with an RE2 pattern without which a text is of no use to it."""

    def __init__(self, items: Iterable[tuple[str, _T]]) -> None:
        by_trigger = defaultdict(list)
        for trigger, item in items:
            by_trigger[trigger].append(item)
        self._triggers, self._items = list(by_trigger), list(by_trigger.values())

    @cached_property
    def _automaton(self) -> Any:
        automaton = re2.Set.SearchSet(re2_patterns.options())
        # A set that fails answers as if nothing matched, so a last pattern always matches.
        for trigger in (*self._triggers, "^"):
            automaton.Add(trigger)
        automaton.Compile()
        return automaton

    def triggered(self, data: bytes) -> list[_T]:
        hits = self._automaton.Match(data) or range(len(self._items) + 1)
        return [item for hit in sorted(hits)[:-1] for item in self._items[hit]] if len(hits) > 1 else []


class Block(NamedTuple):
    """A piece of a text, encoded for RE2."""

    start: int
    data: bytes


def blocks(text: str) -> list[Block]:
    """They overlap and cover `text`, and are cut at line ends where lines are short."""
    return [Block(start, re2_patterns.encoded(text[start:end])) for start, end in _extents(text)]


def _extents(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    while (end := _cut(text, start + BLOCK)) < len(text):
        yield start, end
        line = text.rfind("\n", end - BLOCK // 4, end - OVERLAP)
        start = line + 1 if line >= 0 else _cut(text, end - OVERLAP)
    yield start, len(text)


def _cut(text: str, position: int) -> int:
    line_end = text.find("\n", position, position + BLOCK // 4)
    if line_end >= 0:
        return line_end + 1
    gap = _CUT.search(text, position)
    return gap.end() if gap else len(text)
