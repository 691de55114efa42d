"""Runs every reader over a plain text, and over each document that is escaped inside it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from agentctl.base import re2_patterns
from agentctl.detect.fields import aligned, delimited, formats, markup, objects, tuples
from agentctl.detect.fields.names import FieldNames, Kind, folded
from agentctl.detect.fields.records import Column, Field, Form, Table
from agentctl.detect.plaintext.decode import PlainText
from agentctl.detect.triggers import Triggers

_FORMATS = Triggers((trigger, reader) for reader, trigger in formats.READERS.items())
_BRACKETED = Triggers((module.TRIGGER, module.tables) for module in (tuples, markup, objects))
_DATUM = re.compile(r"\d[-/. \d]{5}\d|\w@\w")
_MAX_SETTINGS = 1000
"""Rows in which names are sought. Later rows may only repeat them."""
_NAMES = frozenset({"name", "key", "field", "setting", "variable", "variablename", "property", "parameter"})


class Records(NamedTuple):
    """The tables of a text, and the fields of its formats and of its tables of settings."""

    tables: list[Table]
    fields: list[Field]


def read_records(plain: PlainText, names: FieldNames) -> Records:
    records = Records([], [])
    for offset, syntax in plain.documents():
        data = syntax.encode("ascii", "replace")
        fields = [field for reader in _FORMATS.triggered(data) for field in reader(syntax)]
        records.fields.extend(
            Field(name, start + offset, end + offset, form) for name, start, end, form in fields
        )
        bracketed = (table for reader in _BRACKETED.triggered(data) for table in reader(syntax, names))
        for table in (*_tables_of_lines(syntax, data, names), *bracketed):
            records.tables.append(_moved(table, offset) if offset else table)
            records.fields.extend(_settings(plain.text, records.tables[-1], names))
    return records


def _tables_of_lines(text: str, data: bytes, names: FieldNames) -> Iterator[Table]:
    """`data` is the text with `?` for all but ASCII."""
    if table := aligned.single_column(text, names):
        yield table
    if "│" in text:
        text = text.replace("│", "|").replace("┃", "|")
        data = text.encode("ascii", "replace")
    first_lines, at = re2_patterns.compiled(f"{delimited.FIRST_LINES}|{aligned.FIRST_LINES}"), 0
    while found := first_lines.search(data, at):
        start = found.start()
        at = text.index("\n", start) + 1
        for reader in (delimited, aligned):
            is_candidate = re2_patterns.compiled(reader.FIRST_LINES).match(data, start)
            if is_candidate and (read := reader.table_at(text, start, names)):
                table, at = read
                yield table
                break


def _moved(table: Table, by: int) -> Table:
    return [
        Column(name, [(start + by, end + by) for start, end in cells], (low + by, high + by))
        for name, cells, (low, high) in table
    ]


def _settings(text: str, table: Table, names: FieldNames) -> Iterator[Field]:
    """A table with names down one column and values beside them, as psql's `\\x` prints a row."""
    filled = [column for column in table if any(start < end for start, end in column.cells)]
    by_heading = {folded(column.name): column for column in filled}
    labels = next((column for name, column in by_heading.items() if name in _NAMES), None)
    values = by_heading.get("value") if labels else None
    if len(filled) < 2 or any(len(column.cells) != len(filled[0].cells) for column in filled):
        return
    if not values and len(filled) > 2 and any(column.name for column in filled):
        return
    cells = (labels if labels and values else filled[0]).cells
    words = {text[start:end] for start, end in cells[:_MAX_SETTINGS] if end - start < 40}
    known = {word for word in words if names.kind_of(word) not in (None, Kind.NEITHER)}
    rows = [
        (index, text[start:end])
        for index, (start, end) in enumerate(cells)
        if known and text[start:end] in known
    ]
    for column in [values] if values else filled[1:]:
        # A schema or a list of options has the same names, but nobody's birthday or telephone number.
        is_data = values or any(_DATUM.search(text, *column.cells[index]) for index, _ in rows)
        if is_data or len(filled) == 2:
            yield from (
                Field(name, *column.cells[index], Form.ENTRY if is_data else Form.BESIDE)
                for index, name in rows
            )
