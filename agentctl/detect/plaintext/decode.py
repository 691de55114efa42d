"""A text as its reader would understand it, with the way back to the text as it was written."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from agentctl.base import re2_patterns
from agentctl.detect.plaintext import blobs, characters, escapes, folds, prefixes
from agentctl.detect.plaintext.steps import Extent, Step
from agentctl.detect.spans import Span

MAX_DEPTH = 5
"""How many encodings, one inside another, are undone."""

_STRING_WITH_ESCAPES = r""""[^"\n\\]*\\[^"\n]*(?:"|$)|'[^'"\n\\]*\\[^'\n]*'"""
_SHORTEST_DOCUMENT = 24

_LAYOUT = (
    characters.utf16,
    characters.terminal_codes,
    characters.lost_letters,
    characters.variants,
    prefixes.line_numbers,
    prefixes.diff_markers,
    prefixes.grep_prefixes,
    folds.folded_lines,
    folds.soft_breaks,
)
_ESCAPES = (
    escapes.encoded_words,
    escapes.quoted_printable,
    escapes.backslashes,
    escapes.form_values,
    escapes.percents,
    escapes.entities,
)


class PlainText:
    """A decoded text, which maps its own offsets back to those of the original."""

    def __init__(self, original: str, steps: Sequence[tuple[int, Step]] = ()) -> None:
        """Each step comes with the depth at which it was taken."""
        self.original = original
        self.text = steps[-1][1].text if steps else original
        self._steps = steps
        self._sealed: dict[int, str] = {}

    def extents(self, start: int, end: int) -> list[Extent]:
        """Where `text[start:end]` is written in the original. It is split at each prefix and fold."""
        found = [(start, end)] if start < end else []
        for _, step in reversed(self._steps):
            found = [earlier for extent in found for earlier in step.back(*extent)]
        return found

    def in_original(self, spans: Iterable[Span]) -> list[Span]:
        """Spans of `text` as spans of the original. They may now overlap, so merge them."""
        if not self._steps:
            return list(spans)
        return [Span(*extent, *span[2:]) for span in spans for extent in self.extents(span.start, span.end)]

    def sealed(self, depth: int = 0) -> str:
        """`text`, with `\\` or `%` in place of each delimiter that was escaped more than `depth` times.

        Offsets are the same. An escaped quote ends no string and an escaped comma no cell, so structure is
        read here, and values from `text`.
        """
        if depth not in self._sealed:
            view = None
            for index, (level, step) in enumerate(self._steps):
                if view is None and step.unescapes and level > depth:
                    view = self._steps[index - 1][1].text if index else self.original
                if view is not None:
                    view = step.replay(view, sealed=level > depth)
            self._sealed[depth] = self.text if view is None else view
        return self._sealed[depth]

    @property
    def has_percent_escapes(self) -> bool:
        """Whether the sealed text has a `%` in place of some delimiter."""
        return self.sealed().count("%") > self.text.count("%")

    def syntax_at(self, position: int) -> str:
        """The sealed text of the nesting to which the delimiter at `position` belongs."""
        delimiter = self.text[position : position + 1]
        views = map(self.sealed, range(MAX_DEPTH))
        return next((view for view in views if view.startswith(delimiter, position)), self.text)

    def documents(self) -> Iterator[tuple[int, str]]:
        """The sealed text, and then the inside of each string that holds escaped lines or quotes.

        Each comes with its offset, and is sealed as its own reader would see it.
        """
        pieces = [(0, self.sealed())]
        yield from pieces
        for depth in range(1, MAX_DEPTH):
            strings = [
                (offset + start + 1, offset + end - piece.endswith(piece[start], 0, end))
                for offset, piece in pieces
                if "\\" in piece and not self.text.startswith(piece, offset)
                for start, end in re2_patterns.extents(_STRING_WITH_ESCAPES, piece.encode("ascii", "replace"))
                if end - start > _SHORTEST_DOCUMENT
            ]
            inner = [(start, self.sealed(depth)[start:end]) for start, end in strings]
            pieces = [piece for piece in inner if not self.sealed(depth - 1).startswith(piece[1], piece[0])]
            yield from pieces

    def written_before(self, position: int, reach: int = 400) -> str:
        """The original's line up to `position`, with its prefix."""
        at = next((start for start, _ in self.extents(position, min(position + 1, len(self.text)))), 0)
        return self.original[max(0, at - reach) : at].rpartition("\n")[2]


def decode(original: str) -> PlainText:
    """Takes linear time, and never fails: what does not decode stays as it is."""
    steps: list[tuple[int, Step]] = []
    text = original
    read: set[str] = set()

    def run(decoders: Iterable[Callable[[str], Iterable[Step]]], depth: int) -> bool:
        nonlocal text
        before = len(steps)
        for decoder in decoders:
            for step in decoder(text):
                steps.append((depth, step))
                text = step.text
        return len(steps) > before

    for depth in range(1, MAX_DEPTH + 1):
        run(_LAYOUT, depth)
        # A blob may be wrapped or padded with escapes, so it waits until they are undone.
        unescaped = run(_ESCAPES, depth)
        if unescaped and depth < MAX_DEPTH - 1:
            continue
        if not run([partial(blobs.blobs, read=read)], depth) and not unescaped:
            break
    return PlainText(original, steps)
