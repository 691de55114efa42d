"""Runs many rules over a text in a few passes."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import re2

from agentctl.base import linear
from agentctl.detect.rules.rule import ESCAPED_BREAK, Rule
from agentctl.detect.spans import Span

BLOCK = 4096
OVERLAP = 128
"""More than a rule's context, or a value with spaces in it, reaches over a block's end."""

_COLOUR = re.compile(r"\x1b\[[0-9;]{0,20}[mK]")
_CUT = re.compile(r'[\s"]')


class Family:
    """One automaton says which of its rules a block of text may hold; only those then run on the block."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules = rules

    @cached_property
    def _triggers(self) -> Any:
        triggers = re2.Set.SearchSet(linear.options())
        for rule in self.rules:
            triggers.Add(rule.trigger)
        triggers.Add("^")  # a set that fails answers as if nothing matched, so one pattern always matches
        triggers.Compile()
        return triggers

    def triggered(self, data: bytes) -> Sequence[Rule]:
        hits = self._triggers.Match(data)
        return [self.rules[hit] for hit in hits if hit < len(self.rules)] if hits else self.rules


def find(text: str, families: Sequence[Family]) -> set[Span]:
    text = unescaped(text)
    found: set[Span] = set()
    for offset, end in blocks(text):
        data = linear.encoded(text[offset:end])
        for family in families:
            for rule in family.triggered(data):
                for first, last in linear.extents(rule.pattern, data):
                    found.update(rule.confirm(text, offset + first, offset + last))
    return found


def unescaped(text: str) -> str:
    """`text` with escaped whitespace and terminal colours blanked, so that they part words. Offsets hold."""
    if "\\" in text:
        text = text.replace("\\n", ESCAPED_BREAK * 2).replace("\\r", ESCAPED_BREAK * 2)
        text = text.replace("\\t", "\v\v")
    return _COLOUR.sub(lambda code: " " * len(code[0]), text) if "\x1b" in text else text


def blocks(text: str) -> Iterator[tuple[int, int]]:
    """Overlapping extents that cover `text`, cut at line ends where lines are short."""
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
