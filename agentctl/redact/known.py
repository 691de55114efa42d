"""Finds values that a session has met before, whether or not a detector sees them again."""

import json
import re
from collections.abc import Iterator
from urllib.parse import quote

import ahocorasick

from agentctl.detect.spans import Span
from agentctl.redact.identity import LITERAL, SECRET

_DISTINCTIVE = 8
"""From this length a value is matched inside longer words too."""
_STORED_VALUE = re.compile(r'"real\\?": ?\\?"((?:[^"\\\n]|\\[^"]|\\"(?![,}]))+)')


def _worth_seeking(value: str) -> bool:
    """Hiding every `12` or `a` would ruin a text and protect nobody."""
    letters = sum(character.isalpha() for character in value[:4])
    return len(value) >= 4 or letters == 3 or (letters == 2 and not value.islower())


def _same_word(before: str, after: str) -> bool:
    """`Mark` is not in `Markdown`, but it is in `getMark`, `mark_2` and `Markさん`."""
    if before.isdigit() and after.isdigit():
        return True
    return (before.isupper() and after.isupper()) or (
        (before.islower() or before.isupper()) and after.islower()
    )


def _stands_alone(text: str, start: int, end: int) -> bool:
    before = "" if text[max(start - 2, 0) : start] in ("\\n", "\\t") else text[max(start - 1, 0) : start]
    return not _same_word(before, text[start]) and not _same_word(text[end - 1], text[end : end + 1])


class KnownValues:
    def __init__(self) -> None:
        self._automaton = ahocorasick.Automaton()
        self._seen: set[str] = set()

    def add(self, value: str, label: str) -> None:
        if value in self._seen or label == LITERAL or not _worth_seeking(value):
            return
        self._seen.add(value)
        escaped = (json.dumps(value, ensure_ascii=plain)[1:-1] for plain in (True, False))
        for spelling in {value, *escaped, quote(value, safe="")}:
            self._automaton.add_word(spelling, (len(spelling), label))

    def find(self, text: str) -> Iterator[Span]:
        """Every occurrence, so they can overlap."""
        if '"placeholder' in text:  # a map or a side-log, perhaps another session's
            yield from (Span(*match.span(1), SECRET, "known") for match in _STORED_VALUE.finditer(text))
        if not self._seen:
            return
        if self._automaton.kind != ahocorasick.AHOCORASICK:
            self._automaton.make_automaton()
        for last, (length, label) in self._automaton.iter(text):
            start, end = last + 1 - length, last + 1
            if length >= _DISTINCTIVE or _stands_alone(text, start, end):
                yield Span(start, end, label, "known")
