"""Runs many rules over a text in a few passes."""

import re
from collections.abc import Iterable, Iterator, Sequence

from agentctl.base import re2_patterns
from agentctl.detect.rules.rule import Rule
from agentctl.detect.spans import Span
from agentctl.detect.triggers import Triggers

BLOCK = 4096
OVERLAP = 128
"""More than a rule's context, or a value with spaces in it, reaches over a block's end."""

_CUT = re.compile(r'[\s"]')


class Family(Triggers[Rule]):
    """One automaton says which of its rules a block of text may hold; only those then run on the block."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        super().__init__((rule.trigger, rule) for rule in rules)


def find(text: str, families: Sequence[Family], holding: str = "") -> set[Span]:
    """Only in the blocks that are `holding` that string."""
    found: set[Span] = set()
    for offset, end in blocks(text):
        if text.find(holding, offset, end) < 0:
            continue
        data = re2_patterns.encoded(text[offset:end])
        for family in families:
            for rule in family.triggered(data):
                found.update(_confirmed(rule, text, offset, data))
    return found


def _confirmed(rule: Rule, text: str, offset: int, data: bytes) -> Iterator[Span]:
    covered = 0
    for first, last in re2_patterns.extents(rule.pattern, data):
        # A credential's value is not searched again, or `password=password=…` would take quadratic time.
        if offset + last > covered:
            for span in rule.confirm(text, offset + first, offset + last):
                covered = span.end if rule.layer == "credential" else 0
                yield span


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
