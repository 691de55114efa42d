"""Tables whose columns are lined up with spaces, as pandas, SQLite, kubectl and PowerShell print them."""

import re
from collections.abc import Iterator
from itertools import pairwise

from agentctl.base import re2_patterns
from agentctl.detect.fields.names import FieldNames, Kind
from agentctl.detect.fields.records import Extent, Table, table_of, trimmed

# RE2, over a text with `?` for all but ASCII: a line of words above a ruling, or above a line with a gap.
_FIRST_LINES = r"(?m)^[\w? ()./#-]*[\w?)] *\\?\r?\n(?: *[-=]{2}[-= ]*\r?\n|.*[^\s.:,]  +[^\s#=]|\d+ )"
_RULING = re.compile(r" *+[-=]{2}[-= ]*+\r?\n")
_LINE = re.compile(r"([^\r\n]*\S)[ \r]*+\n?")
_WORDS = re.compile(r"\S+(?: \S+)*")
_FOOTER = re.compile(r"[(\[]\d+ rows?|\d+ rows? ")
_INK = bytes(48 if byte == 32 else 49 for byte in range(256))
_MAX_WIDTH = 2000
_SINGLE_COLUMN = re.compile(r'\s*+"?([^\W\d][\w -]{2,30})"?\r?\n(?=(?:[^\n,:=(]{1,60}+(?:\n|$)){2})')


def _ink(line: str) -> int:
    """Bit `n` is set where character `n` is no space."""
    return int(line.encode("ascii", "replace").translate(_INK)[::-1] or b"0", 2)


def tables(text: str, names: FieldNames) -> Iterator[Table]:
    if (alone := _SINGLE_COLUMN.match(text)) and names.kind_of(alone[1]) not in (None, Kind.NEITHER):
        yield table_of([alone[1]], ([_unquoted(text, *line)] for line in _lines(text, alone.end())))
        return
    data, first_lines, at = text.encode("ascii", "replace"), re2_patterns.compiled(_FIRST_LINES), 0
    while at < len(text) and (found := first_lines.search(data, at)):
        at = text.index("\n", found.start()) + 1
        header = text[found.start() : at].rstrip("\\ \r\n")
        if len(header) < _MAX_WIDTH and _names_a_column(header, names):
            ruling = _RULING.match(text, at)
            lines = list(_rows(text, ruling.end() if ruling else at, header))
            if lines and (table := _table(text, header, ruling[0].rstrip() if ruling else "", lines)):
                at = lines[-1][1]
                yield table


def _names_a_column(header: str, names: FieldNames) -> bool:
    candidates = {*_WORDS.findall(header), *header.split()}
    return any(names.kind_of(word) not in (None, Kind.NEITHER) for word in candidates)


def _unquoted(text: str, start: int, end: int) -> Extent:
    return (start + 1, end - 1) if end - start > 1 and text[start] == text[end - 1] == '"' else (start, end)


def _lines(text: str, at: int) -> Iterator[Extent]:
    while (line := _LINE.match(text, at)) and not _FOOTER.match(text, at) and len(line[1]) < _MAX_WIDTH:
        yield line.span(1)
        at = line.end()


def _rows(text: str, at: int, header: str) -> Iterator[Extent]:
    """The lines that leave a gutter in each wide gap of the header, and in at least one gap."""
    ink = _ink(header)
    gaps = [_ink(" " * gap.start() + "x" * len(gap[0])) for gap in re.finditer(r"(?<=\S) +", header)]
    wide = [gap for gap in gaps if gap.bit_count() > 1]
    for start, end in _lines(text, at):
        ink |= _ink(text[start:end])
        if not all(gap & ~ink for gap in wide) or (gaps and not any(gap & ~ink for gap in gaps)):
            return
        yield start, end


def _table(text: str, header: str, ruling: str, lines: list[Extent]) -> Table | None:
    data = 0
    for start, end in lines:
        data |= _ink(text[start:end])
    starts = _column_starts(header, data | _ink(ruling))
    if len(starts) < 2 and not ruling:
        return None
    edges = list(pairwise([0, *starts[1:], _MAX_WIDTH]))
    rows = (
        [trimmed(text, min(start + low, end), min(start + high, end)) for low, high in edges]
        for start, end in lines
    )
    return table_of([header[low:high].strip() for low, high in edges], rows)


def _column_starts(header: str, data: int) -> list[int]:
    """A gutter of one space may lie inside a heading or, by chance, inside every value of a column."""
    starts: list[int] = []
    previous_end, has_heading = -2, False
    for run in re.finditer("1+", f"{_ink(header) | data:b}"[::-1]):
        start, end = run.span()
        heading, has_data = bool(header[start:end].strip()), data >> start & (1 << end - start) - 1
        is_index = len(starts) == 1 and heading and not has_heading and previous_end <= 7
        if start - previous_end > 1 or is_index or (heading and has_heading and has_data):
            starts.append(start)
            has_heading = False
        previous_end, has_heading = end, has_heading or heading
    return starts
