"""From phrases to text and back to boxes. Each character here is 10 pixels wide and 16 high."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentctl.images.misreads import random_words, resembling, spelt_plainly
from agentctl.images.picture_text import HIDDEN, PictureFinding, PictureText
from agentctl.images.protocol import Box, Cover, Phrase, PictureReading

EMAIL = "mira@tolland-post.ch"


def phrase(text, left, top, room=500):
    boxes = [Box(left + 10 * at, top, left + 10 * at + 10, top + 16) for at in range(len(text))]
    return Phrase(text, boxes, Box.around(boxes), room)


def picture(*phrases, known=()):
    return PictureText(PictureReading(list(phrases), [], []), dict.fromkeys(known, "private_email"))


def finding(text, value, label="[T]"):
    return PictureFinding(text.rindex(value), text.rindex(value) + len(value), label)


def test_a_table_keeps_its_columns_and_the_menu_beside_it_stays_apart():
    rows = [("Name", "Note", "Born"), ("Mira", "", "1984-03-02"), ("Oren", "new", "")]
    cells = [
        phrase(cell, 200 + 150 * column, 60 + 40 * row)
        for row, line in enumerate(rows)
        for column, cell in enumerate(line)
        if cell
    ]
    menu = [phrase(item, 0, 48 + 31 * at) for at, item in enumerate(["Home", "Users", "Help", "Quit"])]
    title = phrase("A title that spans the menu and the table below it", 0, 0)
    assert picture(*cells, *menu, title).text.split("\n\n")[1:3] == [
        "Home\nUsers\nHelp\nQuit",
        "Name\tNote\tBorn\nMira\t\t1984-03-02\nOren\tnew\t",
    ]


def test_a_wrapped_value_is_offered_whole_and_covered_on_each_line():
    read = picture(phrase("sent it to mira@tol", 0, 0, room=4), phrase("land-post.ch today", 0, 20))
    findings = [finding(read.text, EMAIL), PictureFinding(11, 19, "[PART]")]
    assert read.covers(findings, []) == [
        Cover(Box(110, 0, 190, 16), "[T]"),
        Cover(Box(0, 20, 120, 36), "[T]"),
    ]


def test_lines_with_room_to_spare_are_not_joined():
    assert picture(phrase("sent it to mira@tol", 0, 0), phrase("land", 0, 20)).text.count("land") == 1


def test_a_known_value_in_look_alike_characters_gets_its_own_spelling():
    read = picture(phrase("to: mira@t0l1and- post.ch!", 0, 0), known=[EMAIL])
    assert read.text.strip() == f"to: {EMAIL}!"
    assert read.covers([finding(read.text, EMAIL)], []) == [Cover(Box(40, 0, 250, 16), "[T]")]


def test_a_near_miss_is_hidden_but_not_taken_for_the_known_value():
    other = "mira@tolland-past.ch"
    read = picture(phrase(f"to: {other}", 0, 0), known=[EMAIL])
    assert [read.text[span.start : span.end] for span in read.suspects] == [other]
    assert picture(phrase(other, 0, 0)).covers([], [EMAIL]) == [Cover(Box(0, 0, 200, 16), HIDDEN)]


def test_a_finding_that_stops_within_a_word_covers_the_word():
    read = picture(phrase("key=abcd1234 ok", 0, 0))
    assert read.covers([finding(read.text, "bcd1")], []) == [Cover(Box(40, 0, 120, 16), "[T]")]


@given(st.text("abcdefgh234567", min_size=10, max_size=60), st.data())
def test_one_wrong_missing_or_extra_character_hides_no_known_value(value, data):
    at, edit = data.draw(st.integers(1, len(value) - 2)), data.draw(st.sampled_from(["", "x", "xx", "\n"]))
    text = f"see {value[:at]}{edit[:1]}{value[at + (edit != 'xx') :]} now"
    assert any(
        min(m.end, len(text) - 4) - max(m.start, 4) >= len(value) - 2 for m in resembling(text, [value])
    )


@given(st.lists(st.tuples(st.text("ab1 ", min_size=1, max_size=12), *[st.integers(0, 300)] * 3), max_size=25))
def test_every_character_of_any_layout_is_in_the_text_and_can_be_covered(layout):
    phrases = [phrase(f"<{text}>", left, top, room) for text, left, top, room in layout]
    read = picture(*phrases)
    covers = read.covers([PictureFinding(0, len(read.text), "[T]")], [])
    assert sorted(cover.box for cover in covers) == sorted(each.box for each in phrases)


@pytest.mark.parametrize(
    ("word", "is_random"),
    [
        ("ghp_vZ0LwgQxq491ZXtJtZpaBGqBLeJ0k0Vnxu", True),
        ("AKIAQ70XW3LM5RTB2VZN", True),
        ("getElementsByTagNameNS2", False),
        ("test_retry_after_timeout_2", False),
        ("9fceb02d0ae598e95dc970b74767f19372d61af8", False),
        ("123e4567-e89b-12d3-a456-426614174000", False),
        ("AWS_S3_MAX_CONCURRENT_REQUESTS", False),
    ],
)
def test_random_words(word, is_random):
    assert bool(list(random_words(f"a {word} b"))) == is_random


def test_zeros_and_ones_are_told_from_letters_by_their_word():
    assert spelt_plainly("DB_PASSW0RD 4l11 55O1 ETH0 v10 l33t") == "DB_PASSWORD 4111 5501 ETH0 v10 l33t"
    assert spelt_plainly("to [PlI_PRIVATE PERS0N_l2]") == "to [PII_PRIVATE_PERSON_12]"
