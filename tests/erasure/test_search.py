import base64

import pytest

from agentctl.base.errors import UsageError
from agentctl.erasure.search import ValueSearch, parse_values

SEARCH = ValueSearch(["Zoë Tolland", "1984-03-17", "lee@post.ch", "+41 79 555 01 42", "Ann", "李明"])


@pytest.mark.parametrize(
    "spelling",
    [
        "Zoë Tolland",
        "ZOË TOLLAND",
        "Zoe\u0308 Tolland",
        "zoe_tolland",
        "Zo\\u00eb Tolland",
        "Zo%C3%AB%20Tolland",
        "Zoë\n  Tolland",
        "Tolland, Zoë",
        "LEE@post.ch",
        "lee%40post.ch",
        base64.b64encode(b"lee@post.ch").decode(),
        "+41795550142",
        "ann",
        "079 555 01 42",
        "17 March 1984",
        "李明",
    ],
)
def test_every_spelling_goes(spelling):
    erased, count = SEARCH.erase(f"To: {spelling} (new)")
    assert (erased.replace("+", "").replace("=", ""), count) == ("To: [erased] (new)", 1)


@pytest.mark.parametrize(
    "text",
    [
        "Oren Tolland",
        "Zoë Tollandson",
        "ashlee@post.ch",
        "bo.lee@post.ch",
        "lee@post.ch.example.org",
        "Annex and planned",
        '{"placeholder": "[PII_X_1]", "real": "Oren Vask"}',
    ],
)
def test_other_people_and_words_stay(text):
    assert SEARCH.erase(text) == (text, 0)


def test_an_escape_before_a_value_is_no_letter():
    assert SEARCH.erase("a\\nlee@post.ch \x1b[1mlee@post.ch.")[1] == 2


def test_values_are_lines():
    assert parse_values(" Ann Lee \r\n\r\nAnn Lee\n李明") == ["Ann Lee", "李明"]
    for text in ("", "Ann Lee\nab", "-----"):
        with pytest.raises(UsageError):
            parse_values(text)
