"""Fits the table of `agentctl/detect/decoder/spelling.py`: people's names against words and programs."""

import random
import subprocess
import zlib
from itertools import chain

import numpy as np

from agentctl.detect.decoder.spelling import SIZE, STEP, pieces
from agentctl.detect.vocabulary import TOOLS, common_words
from benchmarks.corpus import unpacked
from fitting.examples import from_faker, invented_values, lookalikes, translations
from fitting.regression import sparse_logistic

_DICTIONARIES = {
    "wamerican": "american-english",
    "wngerman": "ngerman",
    "wfrench": "french",
    "wspanish": "spanish",
    "witalian": "italian",
    "wportuguese": "portuguese",
    "wdutch": "dutch",
}
_WORDS_OF_A_DICTIONARY = 40_000
_PENALTY = 1.5


def _words(text):
    return {word.lower() for word in text.split() if word.isalpha() and len(word) > 2}


def _dictionary(package, file):
    """Its shortest words, and as many others. Only German writes ordinary words with a capital."""
    lines = (unpacked("debian", package) / "usr/share/dict" / file).read_text(errors="replace").split()
    words = sorted(_words(" ".join(lines if file == "ngerman" else filter(str.islower, lines))))
    random.Random(file).shuffle(words)
    half = _WORDS_OF_A_DICTIONARY // 2
    return {*words[:half], *sorted(words, key=len)[:half]}


def _programs():
    return _words(subprocess.check_output(["apt-cache", "pkgnames"], text=True)) | TOOLS


def half_of_the_fillers():
    """A table that knew every filler of the templates would be trusted more than it deserves."""
    names = (row["name"] for rows in invented_values().values() for row in rows)
    words = _words(" ".join([*names, *chain.from_iterable(lookalikes().values())]))
    return {word for word in words if zlib.crc32(word.encode()) % 2}


def fit_spelling(left_out=frozenset()):
    """A word may be on both sides, as `mark` is."""
    names = _words(" ".join(from_faker("--names")).replace("-", " "))
    others = _programs().union(common_words(), *(_dictionary(*each) for each in _DICTIONARIES.items()))
    others |= _words(" ".join(message for messages in translations().values() for message in messages))
    names, others = sorted(names - left_out), sorted(others - left_out)
    truth = np.arange(len(names) + len(others)) < len(names)
    importance = np.where(truth, len(others) / len(names), 1)
    weights = sparse_logistic(list(map(pieces, names + others)), truth, importance, _PENALTY, SIZE)
    return np.clip(np.round(weights / STEP), -127, 127).astype(np.int8)
