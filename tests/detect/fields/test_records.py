import csv
import io
import json
import sqlite3
from email.message import EmailMessage
from pathlib import Path
from urllib.parse import urlencode
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentctl.detect.plaintext.decode import decode
from agentctl.detect.scanner import Scanner
from agentctl.ledger.schema.pii_filter import PiiFilter
from tests.support.marking import cases, drawn, marked, plain

SCANNER = Scanner(PiiFilter())
CASES = cases(__file__, "records.txt")


@pytest.mark.parametrize("case", CASES)
def test_records(case):
    assert marked(plain(case), SCANNER.scan(plain(case)).spans) == case


HEADER = [
    "id",
    "first_name",
    "last_name",
    "dob",
    "phone",
    "street",
    "password",
    "city",
    "signed_up",
    "balance",
]
ROWS = [
    [
        1,
        "Jürgen",
        "Köhnlein",
        "1979-03-12",
        "6174829136",
        "Mühlenstraße 14",
        "fern4410x",
        "Bottrop",
        "2026-03-01",
        120.55,
    ],
    [
        2,
        "Siobhan",
        "O'Brien",
        "1984-06-19",
        "+44 7911 482731",
        "27 Heron St, Apt 4",
        "quietharbour",
        "Lausanne",
        "2026-04-17",
        7.25,
    ],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
SECRET = ["fern4410x", "quietharbour"]
PERSONAL = ["rgen", "hnlein", "Siobhan", "Brien", "1979", "1984", "6174829136", "482731", "hlenstra", "Heron"]
READABLE = ["Bottrop", "Lausanne", "2026-03-01", "120.55", "first_name", "password"]


def as_csv(**dialect):
    csv.writer(out := io.StringIO(), **dialect).writerows([HEADER, *ROWS])
    return out.getvalue()


def as_dump():
    database = sqlite3.connect(":memory:")
    database.execute(f"create table people ({', '.join(HEADER)})")
    database.executemany(f"insert into people values ({','.join('?' * len(HEADER))})", ROWS)
    return "\n".join(database.iterdump())


def as_xml():
    root = ElementTree.Element("people")
    for name, value in (item for record in RECORDS for item in record.items()):
        ElementTree.SubElement(root, name).text = str(value)
    return ElementTree.tostring(root).decode()


def as_mail():
    message = EmailMessage()
    message.set_content(as_csv(), cte="quoted-printable")
    return message.as_string()


# `printed.txt` has these rows and one more, as psql, pg_dump, sqlite3, pandas and others print them.
_, *PRINTED = Path(__file__).with_name("printed.txt").read_text().split("## ")
FORMATS = {
    **{f"csv {mark}": as_csv(delimiter=mark) for mark in ",;\t|^"},
    "quoted csv": as_csv(quoting=csv.QUOTE_ALL),
    "dump": as_dump(),
    "xml": as_xml(),
    "mail": as_mail(),
    "json": json.dumps(RECORDS),
    "repr": repr(RECORDS),
    "rows": json.dumps({"rows": ROWS, "columns": HEADER}, indent=1),
    "entries": json.dumps([{"name": k, "value": v} for record in RECORDS for k, v in record.items()]),
    "form": "\n".join(f"POST /signup?{urlencode(record)} HTTP/1.1" for record in RECORDS),
    **dict(section.split("\n", 1) for section in PRINTED),
}


def prefixed(text, prefix):
    return "".join(prefix.format(number) + line for number, line in enumerate(text.splitlines(True), 1))


VIEWS = [
    str,
    lambda text: prefixed(text, "{:6}\t"),
    lambda text: prefixed(text, "{}\t"),
    lambda text: prefixed(text, "a/b.txt:{}:"),
    lambda text: "@@ -0,0 +1,9 @@\n" + prefixed(text, "+"),
    lambda text: json.dumps({"result": json.dumps({"stdout": text})}),
    lambda text: f"Here it is, as asked:\n\n{text}\n\nIn all, two rows.".replace("\r", "").replace(
        "\n", "\r\n"
    ),
]


def without(text, spans):
    return decode("".join(piece.rpartition("⟧")[2] for piece in marked(text, spans).split("⟦"))).text


@pytest.mark.parametrize("name", FORMATS)
def test_the_same_rows_are_hidden_in_every_format_and_view(name):
    for text in (view(FORMATS[name]) for view in VIEWS):
        left = without(text, SCANNER.scan(text).spans)
        assert [value for value in PERSONAL + SECRET + READABLE if value in left] == READABLE, text
        masked = without(text, SCANNER.credentials(text))
        assert [value for value in SECRET + READABLE if value in masked] == READABLE, text


def test_a_column_follows_the_settings():
    text = "surname,door_code,email\nVask,tulip,a@example.com\nRoe,aster,b@vask.ch\n"
    scanner = Scanner(PiiFilter(disable_rules=["PERSON"], sensitive_fields=["door code"]))
    assert [text[span.start : span.end] for span in scanner.scan(text).spans] == [
        "tulip",
        "aster",
        "b@vask.ch",
    ]


PIECES = [plain(case) for case in CASES] + list(FORMATS.values())


@given(
    st.lists(st.tuples(st.sampled_from(PIECES), st.slices(300), st.sampled_from(["", "\n", '"', "\\n", ","])))
)
def test_any_mix_of_broken_records_gives_ordered_spans_inside_it(pieces):
    text = "".join(piece[part.start : part.stop] + joint for piece, part, joint in pieces)
    edges = [edge for span in SCANNER.scan(text).spans for edge in (span.start, span.end - 0.5)]
    assert edges == sorted(set(edges)) and all(0 <= edge < len(text) for edge in edges)


def test_a_credential_is_found_in_an_allowed_cell_of_a_hidden_column():
    case = "n,link\n" + "1,⟦https://vask.ch/a?user=oren⟧\n" * 3 + "2,https://a.example/?user=oren&sig=⟦§⟧"
    case = case.replace("§", drawn(28))
    assert marked(plain(case), SCANNER.scan(plain(case)).spans) == case


@pytest.mark.parametrize("prefix", ["", "     1\t"])
@pytest.mark.parametrize("read_as", ["utf-8", "latin-1"])
@pytest.mark.parametrize("written_as", ["utf-16-le", "utf-16-be", "utf-8"])
def test_a_misread_byte_order_mark_leaves_the_header_readable(written_as, read_as, prefix):
    data = "\ufeffname,password\r\nx,quietharbour\r\n".encode(written_as).decode(read_as, "replace")
    text = prefix + data.replace("\n", "\n" + prefix.replace("1", "2"), 1)
    hidden = [text[span.start : span.end].replace("\0", "") for span in SCANNER.scan(text).spans]
    assert hidden == ["quietharbour"]
