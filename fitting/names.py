"""Fits what `agentctl/detect/decoder/persons.py` weighs."""

import math
import zlib
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from agentctl.detect.decoder.persons import continuations, could_be_name, measures
from agentctl.detect.decoder.traits import traits
from agentctl.detect.decoder.words import Words
from fitting.examples import Example
from fitting.regression import logistic

_FOLDS = 4
_STATE_PENALTY, _EVIDENCE_PENALTY = 350, 0.3
_IMPORTANCE = {"code": 2, "names_human": 2}
"""By source, where it is not 1. One false alarm spoils a whole file, and few texts are labelled by people."""
_HALF_NAME_COSTS = {"after one name": 8, "after a particle of a name": 3}
"""How much worse a miss is beside a lone name: hiding half a name protects little."""


class Fit(NamedTuple):
    """A model's readout and weights, and how they do on the examples that each fold's fit had not seen."""

    readout: np.ndarray
    weights: dict[str, float]
    held_out: dict[str, tuple[int, int, int]]
    """By source: words of names found, all words of names, and ordinary words taken for names."""


class _Candidate(NamedTuple):
    example: int
    word: int
    label: str | None
    evidence: dict[str, float]


def _candidates(examples: list[Example], texts: list[Words]):
    for number, (example, words) in enumerate(zip(examples, texts, strict=True)):
        measured = measures(words)
        for index in range(len(words.starts)):
            start, end = words.extent(index)
            if could_be_name(words.text[start:end]):
                labels = (s["label"] for s in example.spans if s["start"] < end and start < s["end"])
                evidence = {key: values[index] for key, values in measured.items()}
                evidence |= dict.fromkeys(traits(words.text, start, end, words.rank), 1)
                yield _Candidate(number, index, next(labels, None), evidence)


def fit_names(examples: list[Example], texts: list[Words], miss_cost: float = 1) -> Fit:
    """`texts` have whole hidden states as their projections.

    `miss_cost` is how many ordinary words hidden are as bad as one word of a name sent.
    """
    rows = [row for row in _candidates(examples, texts) if row.label in ("person", "date", None)]
    keys = sorted({key for row in rows for key in row.evidence})
    states = np.array([texts[row.example].projections[row.word] for row in rows])
    centre, spread = states.mean(axis=0), states.std(axis=0)
    evidence = np.array([[row.evidence.get(key, 0) for key in keys] for row in rows], np.float32)
    inputs = np.c_[evidence, (states - centre) / spread]
    truth = np.array([row.label == "person" for row in rows])
    sources = np.array([examples[row.example].source for row in rows])
    importance = np.array([_IMPORTANCE.get(source, 1) for source in sources], np.float32)
    penalties = np.repeat(np.float32([_EVIDENCE_PENALTY, _STATE_PENALTY]), [len(keys), len(centre)])
    fitted = logistic(inputs, truth, importance, penalties)

    # The second step learns from scores that the first did not fit, as it will meet them.
    folds = np.array([zlib.crc32(examples[row.example].group.encode()) % _FOLDS for row in rows])
    unseen = np.empty(len(rows), np.float32)
    for held in (folds == fold for fold in range(_FOLDS)):
        others = logistic(inputs[~held], truth[~held], importance[~held], penalties, start=fitted)
        unseen[held] = inputs[held] @ others
    unseen += math.log(miss_cost)

    readout = fitted[len(keys) :] / spread
    weights = dict(zip(keys, fitted.tolist(), strict=False)) | _continuation_gains(rows, texts, unseen)
    weights["constant"] += math.log(miss_cost) - float(centre @ readout)
    counted = (truth & (unseen > 0), truth, ~truth & (unseen > 0))
    held_out = {
        source: tuple(int(each[sources == source].sum()) for each in counted)
        for source in sorted(set(sources.tolist()))
    }
    return Fit(readout[:, None], weights, held_out)


def _continuation_gains(rows, texts, scores):
    """What a word that fell short gains from each place beside a name."""
    by_text = [np.full(len(words.starts), -np.inf, np.float32) for words in texts]
    for row, score in zip(rows, scores, strict=True):
        by_text[row.example][row.word] = score
    names = {(row.example, row.word) for row in rows if row.label == "person"}
    cases = defaultdict(list)
    for number, words in enumerate(texts):
        for index, place in continuations(words, by_text[number]):
            cases[place].append((by_text[number][index], (number, index) in names))
    gains = {}
    for place, found in sorted(cases.items()):
        offset, truth = np.array(found).T
        [gain] = logistic(np.ones((len(found), 1)), truth, 1, np.array([_EVIDENCE_PENALTY]), offset)
        cost = next((cost for ending, cost in _HALF_NAME_COSTS.items() if place.endswith(ending)), 1)
        gains[place] = float(gain) + math.log(cost)
    return gains
