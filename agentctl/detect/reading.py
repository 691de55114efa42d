"""A text after the two stages that come before every layer: decoded, and read as records."""

from typing import NamedTuple

from agentctl.detect.fields.names import FieldNames
from agentctl.detect.fields.read import read_records
from agentctl.detect.fields.records import Field
from agentctl.detect.plaintext.decode import PlainText, decode
from agentctl.detect.rules.columns import Columns


class Reading(NamedTuple):
    """A plain text with its tables, and the fields of its formats. Offsets are those of the plain text."""

    plain: PlainText
    columns: Columns
    fields: list[Field]


def read(text: str, names: FieldNames) -> Reading:
    plain = decode(text)
    tables, fields = read_records(plain, names)
    return Reading(plain, Columns(plain.text, tables, fields, names), fields)
