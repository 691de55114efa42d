"""Logits to spans: the best sequence of tags that the BIO or BIOES scheme allows."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from agentctl.detect.models.network import Floats, Scores
from agentctl.detect.spans import Span

_OUTSIDE = 0
_BIAS_PER_STEP = 2.0
"""How far one step of the ledger's `recall` lowers the logit of `O`."""
_CERTAIN = 8.0
"""A token at which `O` leads by this much is outside, so only the stretches between such need a search."""


def decode(scores: Scores, recall: int = 0) -> list[Span]:
    logits = scores.logits.copy()
    logits[:, _OUTSIDE] -= _BIAS_PER_STEP * recall
    return _spans(scores, best_tags(logits, scores.labels))


def best_tags(logits: Floats, labels: Sequence[str]) -> NDArray[np.intp]:
    steps = _steps(tuple(labels))
    tags = logits.argmax(axis=1)
    doubtful = logits[:, _OUTSIDE] - logits[:, _OUTSIDE + 1 :].max(axis=1) < _CERTAIN
    for start, end in np.flatnonzero(np.diff(doubtful, prepend=False, append=False)).reshape(-1, 2):
        framed = np.pad(tags[start:end], 1, constant_values=_OUTSIDE)
        if steps[framed[:-1], framed[1:]].any():  # where the greedy tags are allowed, they are the best
            tags[start:end] = _viterbi(logits[start:end], steps)
    return tags


@cache
def _steps(labels: tuple[str, ...]) -> Floats:
    """0 where the column's tag may follow the row's, and minus infinity elsewhere."""
    closes = any(label.startswith("E-") for label in labels)

    def allowed(before: str, after: str) -> bool:
        is_open = before[0] in "BI"
        if after[0] in "IE":
            return is_open and before[2:] == after[2:]
        return not (is_open and closes)

    return np.array([[0 if allowed(a, b) else -np.inf for b in labels] for a in labels], np.float32)


def _viterbi(logits: Floats, steps: Floats) -> list[int]:
    """The best tags for a stretch that has `O` on both sides."""
    totals = [steps[_OUTSIDE] + logits[0]]
    for row in logits[1:]:
        totals.append((totals[-1][:, None] + steps).max(axis=0) + row)
    path = [_OUTSIDE]
    for total in reversed(totals):
        path.append(int((total + steps[:, path[-1]]).argmax()))
    return path[:0:-1]


def _entities(tags: NDArray[np.intp], labels: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """Each entity's first token, last token and kind."""
    continues = np.append(np.array([label[0] in "IE" for label in labels])[tags], False)
    inside = tags != _OUTSIDE
    firsts, lasts = np.flatnonzero(inside & ~continues[:-1]), np.flatnonzero(inside & ~continues[1:])
    return ((first, last, labels[tags[first]][2:]) for first, last in zip(firsts, lasts, strict=True))


def _spans(scores: Scores, tags: NDArray[np.intp]) -> list[Span]:
    spans: list[Span] = []
    for first, last, label in _entities(tags, scores.labels):
        # Tokens may share a character; the earlier span keeps it.
        start = max(int(scores.tokens.starts[first]), spans[-1].end if spans else 0)
        if spans and (spans[-1].end, spans[-1].label) == (start, label):  # pieces of one word
            start = spans.pop().start
        value = scores.text[start : scores.tokens.ends[last]]
        if value.strip():
            spans.append(Span(start + len(value) - len(value.lstrip()), start + len(value.rstrip()), label))
    return spans
