"""Tables with a separator: CSV, TSV, `COPY`, Markdown, and what psql, MySQL, SQLite and DuckDB print."""

import re
from collections.abc import Iterator
from functools import cache

from agentctl.base import re2_patterns
from agentctl.detect.fields.headings import headings_of, known_headings
from agentctl.detect.fields.names import FieldNames
from agentctl.detect.fields.records import Extent, Table, table_of

Row = list[Extent]

_USUAL, _RARE = "\t|;,", ":^~\x1f\x01"
"""With a rare separator, only a header shows that the lines are a table."""
_RULING = re.compile(r"[-+=|:─-╿ \t.,;]*+\r?(?:\n|$)")
_COPY = re.compile(r"COPY \S+ \((.*)\) FROM stdin;\r?\n")
_MAX_ODD_LINES = 3
"""A note or a broken row does not end a table, but this many in a row do."""
_TITLE_ROWS = 3


def _first_lines() -> str:
    """RE2 for a line that may begin a table, in a text with `?` for all but ASCII."""
    word = r"[\w?#][\w?()\[\]./#%'-]*"
    heading = rf' *"?(?:{word}(?: [\w?()\[\]./#%\'-]+){{0,5}})?"?'
    lines = [r".*\S ?\t.*\n+(?:.*\t|\\\.)", r".*\|.*\n(?:[-+=|:? \r]*\n)*.*\|"]
    for mark in ",;":
        cell = rf"""(?:"[^"\n]*"(?:"[^"\n]*")*|[^{mark}\s"(][^{mark}\n"]*)?"""
        headings = rf"""(?:"?{word}(?: [\w?()\[\]./#%'-]+){{0,5}}"?)?(?:{mark}{heading})+"""
        lines.append(rf"(?:{headings}|{cell}(?:{mark}{cell}){{2,}})\r?\n[\r\n]*.*{mark}")
    lines += [rf"\w[\w ]*(?:\x{ord(mark):02x}\w[\w ]*)+\r?\n.*\x{ord(mark):02x}" for mark in _RARE]
    return f"(?m)^(?:{'|'.join(lines)})"


_FIRST_LINES = _first_lines()


@cache
def _cell(mark: str) -> re.Pattern[str]:
    """Group 1, 2 or 3 is the value, and group 4 the separator after it."""
    mark = re.escape(mark)
    ends = rf"(?= *+(?:{mark}|\r?\n|$))"
    bare = rf"((?:[^{mark}\r\n ]++| ++(?=[^{mark}\r\n]))*)"
    return re.compile(
        rf""" *+(?:"((?:[^"]++|"")*)"{ends}|'((?:[^'\n]++|'')*)'{ends}|{bare}) *+(?:({mark})|\r?\n?)"""
    )


def _row(text: str, at: int, mark: str) -> tuple[Row, int]:
    row = []
    for cell in _cell(mark).finditer(text, at):
        row.append(cell.span(3) if cell[3] is not None else cell.span(1 if cell[2] is None else 2))
        if cell[4] is None:
            return row, cell.end()
    return row, len(text)


def tables(text: str, names: FieldNames) -> Iterator[Table]:
    for bar in "│┃║":
        text = text.replace(bar, "|")
    data, first_lines, at = text.encode("ascii", "replace"), re2_patterns.compiled(_FIRST_LINES), 0
    while at < len(text) and (found := first_lines.search(data, at)):
        start = found.start()
        at = text.index("\n", start) + 1
        if not _RULING.match(text, start) and (read := _table(text, start, text[start:at], names)):
            table, at = read
            yield table


def _table(text: str, start: int, line: str, names: FieldNames) -> tuple[Table, int] | None:
    marks = [mark for mark in _USUAL if mark in line] or [mark for mark in _RARE if mark in line]
    # Of two separators, the true one gives the next line as many cells.
    for mark in sorted(marks, key=lambda mark: (mark in ",;", -line.count(mark))):
        rows, end = _rows(text, start, mark, names)
        if table := _with_headings(text, start, mark, rows, names):
            return table, end
    return None


def _rows(text: str, start: int, mark: str, names: FieldNames) -> tuple[list[Row], int]:
    first, at = _row(text, start, mark)
    rows, end, odd, after_gap = [first], at, 0, False
    width, header = len(first), text[start:at]
    is_tight = f"{mark} " not in header
    while at < len(text) and odd < _MAX_ODD_LINES and width > 1:
        if ruling := _RULING.match(text, at):
            at, after_gap = ruling.end(), after_gap or not ruling[0].strip()
            continue
        row, following = _row(text, at, mark)
        is_prose = is_tight and mark in ",;" and text.count(f"{mark} ", at, following) >= len(row) - 1 > 0
        if len(row) == width:
            fits = not (is_prose and after_gap)
        else:
            fits = len(row) >= max(2, width / 2) and width > 2 and not (is_prose or after_gap)
            fits = fits and (len(rows) > 1 or (abs(len(row) - width) == 1 and is_tight))
        is_header = (after_gap or odd or len(row) != width) and known_headings(text, row, names) > 1
        if is_header or text.startswith(("\\.", "COPY ", header), at):
            break
        if fits:
            rows.append(row)
            end, odd, after_gap = following, 0, False
        elif len(rows) == 1:
            break
        else:
            odd += 1
        at = following
    return rows, end


def _with_headings(text: str, start: int, mark: str, rows: list[Row], names: FieldNames) -> Table | None:
    if copy := _copied_columns(text, start):
        return table_of(copy, rows)
    if len(rows) < 2:
        return None
    known = [known_headings(text, row, names) for row in rows[: min(_TITLE_ROWS, len(rows) - 1)]]
    is_title = [sum(first < last for first, last in row) <= 1 for row in rows[: len(known)]]
    index = is_title.index(False) if False in is_title else 0
    index = max(range(index, len(known)), key=lambda row: known[row] - 1.5 * (row > index))
    if known[index] > (mark in _RARE):
        return table_of(headings_of(text, rows[index]), rows[index + 1 :])
    is_spaced = mark in ",;" and f"{mark} " in text[start : rows[0][-1][0] + 1] and len(rows) < 4
    return None if mark in _RARE or is_spaced else table_of([], rows)


def _copied_columns(text: str, start: int) -> list[str]:
    if not text.endswith(("stdin;\n", "stdin;\r\n"), 0, start):
        return []
    copy = _COPY.search(text, text.rfind("\n", 0, start - 1) + 1, start)
    return [name.strip('" ') for name in copy[1].split(",")] if copy else []
