"""Finds values that a session has met before, whether or not a detector sees them again."""

import json
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import quote

from agentctl.detect.spans import Span
from agentctl.redact.identity import LITERAL, SECRET
from agentctl.redact.word_index import WordIndex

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


def _is_found(text: str, start: int, end: int) -> bool:
    if end - start >= _DISTINCTIVE:
        return True
    before = "" if text[max(start - 2, 0) : start] in ("\\n", "\\t") else text[max(start - 1, 0) : start]
    return not _same_word(before, text[start]) and not _same_word(text[end - 1], text[end : end + 1])


class _Sought(NamedTuple):
    """The value is `length` characters of a spelling, after the first `lead`."""

    lead: int
    length: int
    label: str
    everywhere: bool


class KnownValues:
    def __init__(self) -> None:
        self._spellings: dict[str, _Sought] = {}
        self._index = WordIndex()

    def add(self, value: str, label: str) -> None:
        known = self._spellings.get(value)
        if (
            (known and known.everywhere and known.length == len(value))
            or label == LITERAL
            or not _worth_seeking(value)
        ):
            return
        escaped = (json.dumps(value, ensure_ascii=plain)[1:-1] for plain in (True, False))
        for spelling in {value, *escaped, quote(value, safe="")}:
            self._spellings[spelling] = _Sought(0, len(spelling), label, everywhere=True)
            self._index.add(spelling)

    def add_restored(self, before: str, value: str, after: str, label: str) -> None:
        """A value as it stood in a reply, where `add` alone would not find it again; see `surroundings`."""
        if (word := before + value + after) not in self._spellings and label != LITERAL:
            self._spellings[word] = _Sought(len(before), len(value), label, _worth_seeking(word))
            self._index.add(word)

    def find(self, text: str, *, by_model: bool = False) -> Iterator[Span]:
        """Occurrences can overlap. In a model's words, even the shortest restored value is sought."""
        if '"placeholder' in text:  # a map or a side-log, perhaps another session's
            yield from (Span(*match.span(1), SECRET, "known") for match in _STORED_VALUE.finditer(text))
        for start, word in self._index.find(text):
            lead, length, label, everywhere = self._spellings[word]
            if (everywhere or by_model) and _is_found(text, start, start + len(word)):
                yield Span(start + lead, start + lead + length, label, "known")


def surroundings(text: str, start: int, end: int) -> tuple[str, str] | None:
    """The rest of the word around a value that is too short, or too embedded, to be found there."""
    if _worth_seeking(text[start:end]) and _is_found(text, start, end):
        return None
    before = "".join(takewhile(str.isalnum, reversed(text[max(start - _DISTINCTIVE, 0) : start])))[::-1]
    return before, "".join(takewhile(str.isalnum, text[end : end + _DISTINCTIVE]))
