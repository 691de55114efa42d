"""Tells a table's header from its data."""

import re
from collections.abc import Sequence

from agentctl.detect.fields.names import FieldNames
from agentctl.detect.fields.records import Extent

_HEADING = re.compile(r"(?!.*\d{5})[#*`]*+[^\W\d][\w ()\[\]./#%'’*`:?-]{0,63}|#?")


def headings_of(text: str, row: Sequence[Extent]) -> list[str]:
    return [text[start:end] for start, end in row]


def known_headings(text: str, row: Sequence[Extent], names: FieldNames) -> int:
    """How many cells of the row are names in the table of names. None are, if the row holds data."""
    cells = headings_of(text, row)
    words = [cell for cell in cells if _HEADING.fullmatch(cell)]
    if len(words) < len(cells) * 0.8 or any("@" in cell for cell in cells):
        return 0
    return sum(names.kind_of(word) is not None for word in words)
