"""Finds values that were met before, however they are spelt, whether or not a detector sees them again."""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import NamedTuple

from agentctl.detect.plaintext.decode import decode
from agentctl.detect.spans import Span
from agentctl.redact.identity import LITERAL, SECRET
from agentctl.redact.spellings.dates import Day, dates_in
from agentctl.redact.spellings.everyday import is_everyday
from agentctl.redact.spellings.folding import Folded, fold
from agentctl.redact.spellings.fragments import Fragments
from agentctl.redact.spellings.variants import (
    DISTINCTIVE,
    Variant,
    extent_of,
    has_variants,
    stands_alone,
    variants,
)
from agentctl.redact.spellings.word_index import WordIndex

LAYER = "known"

Allows = Callable[[str, str], bool]
"""Whether a value, with its label, may be sent as it is."""

_STORED_VALUE = re.compile(r'"real\\?": ?\\?"((?:[^"\\\n]|\\[^"]|\\"(?![,}]))+)')
_MAY_BE_ENCODED = re.compile(
    r"[\\%\x00-\x09\x1b\u200b-\u200f\uff00-\uffef]|&#?\w+;|=[0-9A-F?]|^[\w+/-]{16,}=*$"
)
_DATE_LABEL = re.compile("date|birth|dob", re.IGNORECASE)
_SHARERS = 4
"""Values kept for one folded form, such as a surname. One that is not allowed is enough to hide it."""


def _worth_seeking(value: str) -> bool:
    """Hiding every `12`, `a` or `postgres` would ruin a text and protect nobody."""
    letters = sum(map(str.isalpha, value[:4]))
    is_long = len(value) >= 4 or letters == 3 or (letters == 2 and not value.islower())
    return is_long and not is_everyday(value)


class _Exact(NamedTuple):
    """A text that is sought as it is. It holds `value` after its first `lead` characters."""

    lead: int
    value: str
    label: str
    everywhere: bool = True
    """False for one that is sought only in a model's words."""


class KnownValues:
    """A set of values, and the search for them in any case, spacing, script or encoding.

    It needs no session: `add` the values, then `find` them in any text.
    """

    def __init__(self) -> None:
        self._labels: dict[str, str] = {}
        self._folded: WordIndex[tuple[Variant, ...]] = WordIndex()
        self._exact: WordIndex[_Exact] = WordIndex()
        self._days: dict[Day, str] = {}
        self._fragments = Fragments()

    def add(self, value: str, label: str) -> None:
        if self._labels.get(value) in (label, SECRET) or label == LITERAL or not _worth_seeking(value):
            return
        self._labels[value] = label
        for text in {value, decode(value).text.strip()} if _MAY_BE_ENCODED.search(value) else (value,):
            if not has_variants(text, label):
                if _worth_seeking(text):
                    self._exact[text] = _Exact(0, text, label)
                continue
            for variant in variants(text, value, label):
                sharers = self._folded.get(key := fold(variant.spelling)) or ()
                if len(sharers) < _SHARERS or (text == variant.spelling and variant.kind == "whole"):
                    self._folded[key] = (*sharers, variant)
        if label == SECRET:
            self._fragments.add(value)
        elif _DATE_LABEL.search(label):
            self._days.update((day, value) for _, _, days in dates_in(value) for day in days)

    def add_restored(self, before: str, value: str, after: str, label: str, *, spreads: bool = True) -> None:
        """A value as it stood in a reply, where `add` alone would not find it again; see `surroundings`."""
        if not self._exact.get(word := before + value + after) and label != LITERAL:
            everywhere = spreads and _worth_seeking(word) and not is_everyday(value)
            self._exact[word] = _Exact(len(before), value, label, everywhere)

    def find(self, text: str, *, by_model: bool = False, allows: Allows | None = None) -> Iterator[Span]:
        """Occurrences can overlap. In a model's words, even the shortest restored value is sought."""
        if '"placeholder' in text:  # a map or a side-log, perhaps another session's
            yield from (Span(*match.span(1), SECRET, LAYER) for match in _STORED_VALUE.finditer(text))
        if not (self._folded or self._exact):
            return

        def spans_in(text: str) -> list[Span]:
            found = self._occurrences(text, by_model)
            return [span for span, value in found if not (allows and allows(value, span.label))]

        # The text is searched as it is too, since `CORP\nancy` only looks like an escape.
        spans, plain = spans_in(text), decode(text)
        yield from dict.fromkeys(
            spans + (plain.in_original(spans_in(plain.text)) if plain.text != text else [])
        )

    def _occurrences(self, text: str, by_model: bool) -> Iterator[tuple[Span, str]]:
        """Each with the value that it spells."""
        for start, word, (lead, value, label, everywhere) in self._exact.find(text):
            is_found = len(word) >= DISTINCTIVE or stands_alone(text, start, start + len(word))
            if is_found and (everywhere or by_model):
                yield Span(start + lead, start + lead + len(value), label, LAYER), value
        folded = Folded(text)
        for at, key, sharers in self._folded.find(folded.text):
            start, end = folded.origin(at), folded.origin(at + len(key) - 1) + 1
            for variant in sharers:
                if extent := extent_of(variant, text, start, end):
                    yield Span(*extent, variant.label, LAYER), variant.value
        for start, end, secret in self._fragments.find(text):
            yield Span(start, end, SECRET, LAYER), secret
        for start, end, days in dates_in(text) if self._days else ():
            for value in (self._days[day] for day in days if day in self._days):
                yield Span(start, end, self._labels[value], LAYER), value


def surroundings(text: str, start: int, end: int, label: str) -> tuple[str, str]:
    """What tells a restored value from the same characters elsewhere: the rest of its word."""
    before, after = text[max(start - DISTINCTIVE, 0) : start], text[end : end + DISTINCTIVE]
    if label == SECRET and is_everyday(text[start:end]):  # hidden anywhere else, it would be given away
        return before, after[:1]
    return "".join(takewhile(str.isalnum, before[::-1]))[::-1], "".join(takewhile(str.isalnum, after))
