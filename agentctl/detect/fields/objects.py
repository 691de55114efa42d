"""Many JSON objects with the same keys, in a list or one a line, read as a table."""

import re
from collections.abc import Iterator

from agentctl.base import re2_patterns
from agentctl.detect.fields.names import FieldNames
from agentctl.detect.fields.records import Table, grouped_by_name

MIN_ROWS = 32
"""Fewer objects are read pair by pair."""
TRIGGER = r'\}(?:,\s*|\r?\n)\{\s*"'
_PAIR = re.compile(r'"([^"\n]{1,64}+)": ?(?:"([^"\n]*+)"|(-?\d[\d.]*+))')


def tables(text: str, _names: FieldNames) -> Iterator[Table]:
    joints = list(re2_patterns.extents(TRIGGER, text.encode("ascii", "replace")))
    if len(joints) < MIN_ROWS:
        return
    pairs = _PAIR.finditer(
        text, text.rfind("{", 0, joints[0][0]) + 1, text.find("}", joints[-1][1]) % len(text)
    )
    columns = grouped_by_name((pair[1], pair.span(pair.lastindex or 0)) for pair in pairs)
    if table := [column for column in columns if len(column.cells) >= MIN_ROWS]:
        yield table
