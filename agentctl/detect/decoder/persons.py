"""Names, from the model's odds and from how each word is written."""

from collections.abc import Iterator

import numpy as np
import regex

from agentctl.detect.decoder.calibration import Calibration
from agentctl.detect.decoder.traits import traits
from agentctl.detect.decoder.words import Choice, Words
from agentctl.detect.models.network import Floats
from agentctl.detect.rules.names import is_ordinary, is_particle
from agentctl.detect.rules.rule import Extent
from agentctl.detect.vocabulary import PARTICLES

_LARGEST_LEAD = 6
_SUREST = 8
"""Odds above this say no more: the model is as sure of its mistakes."""

_PARTICLE = "|".join(sorted(PARTICLES))
_JOINT = regex.compile(
    rf"[-'’_·・]?|[ \xa0](?:(?:(?i:{_PARTICLE})|\p{{L}}\.?) ){{0,3}}(?:\p{{L}}['’]|(?i:[ae]l)-)?"
)
_PREFIX = regex.compile(
    r"(?<=(?<![\w.])((?:\p{Lu}\.[ -]?){1,3}|\p{Lu}['’]|(?i:[ae]l)-|(?:Van|Von|De|Di|Da|Du) (?:de[nr]? )?))"
)
_INITIALS = regex.compile(r"(?<![\w.])\p{Lu}(?:\.\p{Lu}){1,2}(?=\.)")
_SUFFIX = regex.compile(r"(?:-\p{Ll}{1,4}(?= \p{Lu})| (?:[IVX]{2,4}|[JS]r)\b| \p{Lu}(?=\.))?")


def persons(words: Words, weights: Calibration, bias: float) -> Iterator[Extent]:
    text = words.text
    scores = _scores(words, weights, bias)
    chosen = scores > 0
    for index in np.flatnonzero(chosen).tolist():
        for step, bonus in ((1, weights.after_name), (-1, weights.before_name)):
            _complete(words, scores, chosen, index, step, bonus)
    for start, end in words.runs(chosen, _JOINT):
        prefix, suffix = _PREFIX.match(text, start), _SUFFIX.match(text, end)
        if end - start > 1 and not is_particle(text[start:end]):
            yield prefix.start(1) if prefix else start, suffix.end() if suffix else end
    yield from (found.span() for found in words.matches(_INITIALS, words.odds("person"), bias))


def _scores(words: Words, weights: Calibration, bias: float) -> Floats:
    lead = np.clip(words.lead("person"), -_LARGEST_LEAD, _LARGEST_LEAD)
    odds = np.minimum(words.odds("person"), _SUREST) + weights.lead * lead + bias
    scores: Floats = np.full_like(odds, -np.inf)
    # Traits cost time, and cannot lift a word in lower case far.
    reach = np.where(words.capitalised, sum(w for w in weights.traits.values() if w > 0), weights.step * 2)
    for index in np.flatnonzero(odds + reach > 0).tolist():
        start, end = words.extent(index)
        if _could_be_name(words.text[start:end]):
            found = traits(words.text, start, end, words.rank)
            scores[index] = odds[index] + sum(weights.traits[trait] for trait in found)
    return scores


def _could_be_name(word: str) -> bool:
    is_initial = len(word) == 1 and word.lower() != word.upper()
    is_filler = is_ordinary(word) or (is_particle(word) and word.islower())
    return not (is_initial or is_filler or any(map(str.isdigit, word)))


def _complete(words: Words, scores: Floats, chosen: Choice, index: int, step: int, bonus: float) -> None:
    """Choose the next word in one direction too, if it is written like this one and is not far short."""
    other = index + step
    while 0 <= other < len(scores) and scores[other] == -np.inf and abs(other - index) < 3:
        other += step  # over an initial or a particle
    if 0 <= other < len(scores) and words.capitalised[other] == words.capitalised[index]:
        gap = words.text[words.ends[min(index, other)] : words.starts[max(index, other)]]
        chosen[other] |= (
            bool(_JOINT.fullmatch(gap)) and scores[other] + bonus / (2 - words.capitalised[other]) > 0
        )
