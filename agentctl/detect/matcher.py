"""Runs many rules over a text in about one pass."""

import re
from collections.abc import Iterator, Sequence

import re2

from agentctl.base import linear
from agentctl.detect.rules.rule import ESCAPED_BREAK, Rule
from agentctl.detect.spans import Span

BLOCK = 4096
OVERLAP = 128
"""More than a rule's context, or a value with spaces in it, reaches over a block's end."""

_COLOUR = re.compile(r"\x1b\[[0-9;]{0,20}[mK]")
_CUT = re.compile(r'[\s"]')


class Matcher:
    """One automaton says which rules a block of text may hold; only those then run on it."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._triggers = re2.Set.SearchSet(linear.options(megabytes=24))
        for rule in rules:
            self._triggers.Add(rule.trigger)
        # A set that fails answers as if nothing matched, so one pattern always matches.
        self._witness = self._triggers.Add("^")
        self._triggers.Compile()

    def find(self, text: str) -> set[Span]:
        text = unescaped(text)
        found: set[Span] = set()
        for offset, end in blocks(text):
            data = linear.encoded(text[offset:end])
            for rule in self._triggered(data):
                for first, last in linear.extents(rule.pattern, data):
                    found.update(rule.confirm(text, offset + first, offset + last))
        return found

    def _triggered(self, data: bytes) -> Sequence[Rule]:
        hits = self._triggers.Match(data)
        return [self._rules[hit] for hit in hits if hit != self._witness] if hits else self._rules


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
