"""Many JSON objects with the same keys, in a list or one a line, read as a table."""

import re
from collections import defaultdict
from collections.abc import Iterator

from agentctl.base import re2_patterns
from agentctl.detect.fields.names import FieldNames
from agentctl.detect.fields.records import Column, Extent, Table

MIN_ROWS = 32
"""Fewer objects are read pair by pair."""
TRIGGER = r'\}(?:,\s*|\r?\n)\{\s*"'
_PAIR = re.compile(r'"([^"\n]{1,64}+)": ?(?:"([^"\n]*+)"|(-?\d[\d.]*+))')


def tables(text: str, _names: FieldNames) -> Iterator[Table]:
    joints = list(re2_patterns.extents(TRIGGER, text.encode("ascii", "replace")))
    if len(joints) < MIN_ROWS:
        return
    cells: dict[str, list[Extent]] = defaultdict(list)
    for pair in _PAIR.finditer(
        text, text.rfind("{", 0, joints[0][0]) + 1, text.find("}", joints[-1][1]) % len(text)
    ):
        cells[pair[1]].append(pair.span(pair.lastindex or 0))
    if table := [Column(name, found) for name, found in cells.items() if len(found) >= MIN_ROWS]:
        yield table
