"""Finds any of a growing set of strings in a text, at a cost that follows the text and not the set."""

from collections.abc import Iterator
from typing import Any

import ahocorasick

_PREFIX = 32
"""Only this much of a word is indexed: pyahocorasick recurses, and so crashes, on a very long one."""
_SMALL = 64


class WordIndex:
    def __init__(self) -> None:
        self._words: set[str] = set()
        self._lengths: dict[str, set[int]] = {}
        """Of the words that have each prefix."""
        self._new: list[str] = []
        self._automata: list[Any] = []
        """An automaton cannot grow, so there are several, each at least twice the size of the next."""

    def add(self, word: str) -> None:
        self._words.add(word)
        if word[:_PREFIX] not in self._lengths:
            self._new.append(word[:_PREFIX])
        self._lengths.setdefault(word[:_PREFIX], set()).add(len(word))

    def find(self, text: str) -> Iterator[tuple[int, str]]:
        """The start of each occurrence, and its word, in no order."""
        if self._new:
            self._index_new()
        for automaton in self._automata:
            passed = 0
            for last, prefix in automaton.iter(text):
                start = last + 1 - len(prefix)
                # A long word that repeats itself would otherwise be confirmed at each of its characters.
                for length in self._lengths[prefix] if start >= passed else ():
                    if start + length <= len(text) and (word := text[start : start + length]) in self._words:
                        passed = start + length - _PREFIX if length > 8 * _PREFIX else passed
                        yield start, word

    def _index_new(self) -> None:
        prefixes, self._new = self._new, []
        while self._automata and len(self._automata[-1]) < max(2 * len(prefixes), _SMALL):
            prefixes += self._automata.pop().keys()
        automaton = ahocorasick.Automaton()
        for prefix in prefixes:
            automaton.add_word(prefix, prefix)
        automaton.make_automaton()
        self._automata.append(automaton)
