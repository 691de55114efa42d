"""Finds the words that code and its comments use in lower case, and so are unlikely to be names."""

from collections import Counter

import regex

from benchmarks.corpus import FITTED, source_files
from fitting.examples import invented_values

_PACKAGES = 3
"""How many must use a word."""
_WORD = regex.compile(r"(?<![\p{L}@./\\])\p{Ll}{2,24}(?![\p{L}@])")


def common_words():
    """Given names are left out, however common they are as words: `mark`, `will`, `grant`."""
    users = Counter()
    for registry, names in FITTED.items():
        for package in names.split():
            files = source_files({registry: package}, 300, sizes=range(100_000))
            users.update({word for file in files for word in _WORD.findall(file.text)})
    given = {row["first"].lower() for rows in invented_values().values() for row in rows}
    return sorted(word for word, count in users.items() if count >= _PACKAGES and word not in given)
