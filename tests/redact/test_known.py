"""A value that was hidden once is found in every spelling, and ordinary text is left alone."""

import base64
import hashlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentctl.detect.merge import merge
from agentctl.redact.known import KnownValues

LINES = [base64.b64encode(hashlib.sha384(bytes([n])).digest()).decode() for n in range(5)]
KEY = "\n".join(["-----BEGIN PRIVATE KEY-----", *LINES, "-----END PRIVATE KEY-----"])
VALUES = {
    "private_person": [
        "Mira Tolland",
        "Jürgen Müller",
        "Will Page",
        "Siobhan O'Brien",
        "Иван Петров",
        "Mark",
    ],
    "private_email": ["oren@vask-post.ch"],
    "private_date": ["1984-03-12"],
    "private_phone": ["+41 79 555 01 42"],
    "private_address": ["Bahnhofstrasse 12, 8001 Zürich, Switzerland"],
    "account_number": ["CH93 0076 2011 6238 5295 7", "48213"],
    "ip": ["192.168.1.10"],
    "secret": ["Zq8$Lk9&wPx42!", KEY, "postgres", "dev-password", "sk-ant-api03-" + LINES[0][::-1]],
}


def hidden(text, **options):
    known = KnownValues()
    for label, values in VALUES.items():
        for value in values:
            known.add(value, label)
    return [text[span.start : span.end] for span in merge(text, known.find(text, **options))]


@pytest.mark.parametrize(
    "marked",
    [
        "«mira tolland», «mira-tolland», «mira_tolland»_contract.pdf, «MiraTolland».vcf",
        "/home/«mira.tolland» ?q=«Mira+Tolland» «MIRA TOLLAND» «Tolland», «Mira» «tollandmira» «mtolland»",
        "the «Tolland»s, «Mira»s Buch, «TOLLAND»S, «tolland»s_notes.txt, «Tolland»'s, not Mirasol",
        "Ms «Tolland» and «Mira», not a Miracle",
        "«Juergen Mueller», «jurgen.muller», «MUELLER», «J\\u00fcrgen» and so «Mu\u0308ller», «M%C3%BCller»",
        "«Ivan Petrov» and «петров»",
        "«will.page», «Page, Will»",
        "«Siobhan O''Brien», «siobhan-obrien», O'«Brien»",
        "['«oren', 'vask-post.ch»'] «OREN@VASK-POST.CH» «oren@\x1b[01;31m\x1b[Kvask\x1b[m\x1b[K-post.ch»",
        "datetime.date(«1984, 3, 12») «12.03.1984»; «March 12th, 1984» «19840312» «12. März 1984»",
        "«079 555 01 42», «+41795550142», «0041 (79) 555-0142»",
        "«CH9300762011623852957» ip-«192-168-1-10» at «Bahnhofstrasse 12» in «8001 Zuerich»",
        "«Zq8\\$Lk9\\&wPx42\\!» «Zq8%24Lk9%26wPx42%21» «Zq8$Lk9&wP»… «Zq8$Lk9&amp;wPx42!»",
        "assert '...«Lk9&wPx42!»' == '«Zq8$Lk9&wPx4»3!'",
        f"12\t«{LINES[2]}»\n13\t«{LINES[3][5:30]}»",
        "«" + base64.b64encode(b"admin:Zq8$Lk9&wPx42!").decode() + "»",
    ],
)
def test_each_spelling_is_found(marked):
    expected = [piece.partition("»")[0] for piece in marked.split("«")[1:]]
    assert hidden(marked.replace("«", "").replace("»", "")) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Will you open the next Page? Mark it.",
        "--password, a new-password",
        "docker pull postgres:17; apt install postgresql-client; DEV_PASSWORD",
        "the admiral, a mirage, mi ra, to l land",
        "Switzerland in 1984; 1984-12-04; 4, 8, 2, 1, 3; 482130; 192.168.11.0",
        "-----BEGIN PRIVATE KEY----- and keys that begin sk-ant-api03-",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert hidden(text) == []


def test_an_allowed_value_is_not_sought_in_any_spelling():
    text = "Mira Tolland, Tolland, mira-tolland and Müller"
    assert hidden(text, allows=lambda value, _: value == "Mira Tolland") == ["Müller"]


@given(st.text(min_size=8), st.sampled_from(list(VALUES)), st.text(), st.text())
def test_any_long_value_is_covered_where_it_stands_again(value, label, before, after):
    known, text = KnownValues(), f"{before} {value} {after}"
    known.add(value, label)
    spans = merge(text, known.find(text))
    assert any(s.start <= len(before) + 1 and s.end >= len(before) + 1 + len(value) for s in spans)
