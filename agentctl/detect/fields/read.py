"""Runs every reader over a plain text, and over each document that is escaped inside it."""

from collections.abc import Iterator
from typing import NamedTuple

from agentctl.base import re2_patterns
from agentctl.detect.fields import aligned, delimited, formats, markup, objects, tuples
from agentctl.detect.fields.names import FieldNames, Kind, folded
from agentctl.detect.fields.records import Column, Field, Form, Table
from agentctl.detect.plaintext.decode import PlainText
from agentctl.detect.triggers import Triggers

_FORMATS = Triggers((trigger, reader) for reader, trigger in formats.READERS.items())
_TABLE_READERS = (delimited.tables, aligned.tables, tuples.tables, markup.tables, objects.tables)
_NAMES = frozenset({"name", "key", "field", "setting", "variable", "variablename", "property", "parameter"})


class Records(NamedTuple):
    """The tables of a text, and the fields of its formats and of its tables of settings."""

    tables: list[Table]
    fields: list[Field]


def read_records(plain: PlainText, names: FieldNames) -> Records:
    records = Records([], [])
    for offset, syntax in plain.documents():
        readers = _FORMATS.triggered(re2_patterns.encoded(syntax))
        for field in (field for reader in readers for field in reader(syntax)):
            records.fields.append(field._replace(start=field.start + offset, end=field.end + offset))
        for table in (table for reader in _TABLE_READERS for table in reader(syntax, names)):
            records.tables.append(_moved(table, offset) if offset else table)
            records.fields.extend(_settings(plain.text, records.tables[-1], names))
    return records


def _moved(table: Table, by: int) -> Table:
    return [Column(name, [(start + by, end + by) for start, end in cells]) for name, cells in table]


def _settings(text: str, table: Table, names: FieldNames) -> Iterator[Field]:
    """A table with names down one column and their values in the next, as psql's `\\x` prints a row."""
    filled = [column for column in table if any(start < end for start, end in column.cells)]
    by_heading = {folded(column.name): column for column in filled}
    labels = next((column for name, column in by_heading.items() if name in _NAMES), None)
    if labels and (values := by_heading.get("value")):
        form = Form.ENTRY
    elif len(filled) == 2:
        (labels, values), form = filled, Form.BESIDE
    else:
        return
    if len(labels.cells) != len(values.cells):
        return
    for (start, end), value in zip(labels.cells, values.cells, strict=True):
        if end - start < 40 and names.kind_of(text[start:end]) not in (None, Kind.NEITHER):
            yield Field(text[start:end], *value, form)
