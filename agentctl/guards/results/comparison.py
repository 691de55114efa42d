"""A text before and after masking, as the lines that changed."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from agentctl.detect.spans import Span
from agentctl.guards.results.masking import by_line, with_marker
from agentctl.redact.journal import Record

_CONTEXT = 2
_MOST_LINES = 300
_LONG_LINE, _AROUND, _LONGEST_CHANGE = 400, 80, 1000


class Comparison(NamedTuple):
    """A text's lines before and after masking."""

    before: list[str]
    after: list[str]
    """Line for line."""

    @property
    def changed(self) -> list[int]:
        return [at for at, (old, new) in enumerate(zip(self.before, self.after, strict=True)) if old != new]

    def diff(self) -> list[str]:
        return [f"{sign}{text}" for sign, text in self._lines()]

    def side(self, sign: str) -> list[str]:
        """The diff with only its `-` lines, or only its `+` lines."""
        return [line for line in self.diff() if line[0] in (sign, " ")]

    def _lines(self) -> Iterator[tuple[str, str]]:
        near = {at + step for at in self.changed for step in range(-_CONTEXT, _CONTEXT + 1)}
        shown = sorted(near.intersection(range(len(self.after))))[:_MOST_LINES]
        for at in shown:
            old, new = self.before[at], self.after[at]
            if at != shown[0] and at - 1 not in near:
                yield " ", "…"
            if old == new:
                yield " ", f"{at + 1} {old[:_LONG_LINE]}"
            else:
                yield "-", f"{at + 1} {_cropped(old, new)}"
                yield "+", f"{at + 1} {_cropped(new, old)}"


def _alike(one: str, other: str) -> int:
    """For how many characters they begin alike."""
    differences = (at for at, (left, right) in enumerate(zip(one, other, strict=False)) if left != right)
    return next(differences, min(len(one), len(other)))


def _cropped(line: str, other: str) -> str:
    if len(line) <= _LONG_LINE:
        return line
    start = _alike(line, other)
    end = min(len(line) - _alike(line[::-1], other[::-1]), start + _LONGEST_CHANGE)
    first, last = max(start - _AROUND, 0), end + _AROUND
    return "…" * (first > 0) + line[first:last] + "…" * (last < len(line))


def _compared(before: str, after: str) -> Comparison:
    return Comparison(*(text.replace("\r", "").removesuffix("\n").split("\n") for text in (before, after)))


def of_spans(text: str, spans: Iterable[Span]) -> Comparison:
    return _compared(text, with_marker(text, by_line(text, spans)))


def of_record(record: Record) -> Comparison:
    """From the side-log, whose offsets are UTF-16 units and which holds no whole credential."""
    units, pieces, done = record["redacted"].encode("utf-16-le"), [], 0
    for span in record["spans"]:
        pieces += [
            units[done : span["start"] * 2].decode("utf-16-le", "replace"),
            span["real"].replace("\n", "⏎"),
        ]
        done = span["end"] * 2
    return _compared("".join(pieces) + units[done:].decode("utf-16-le", "replace"), record["redacted"])
