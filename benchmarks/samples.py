"""Fresh texts of the kinds that agents read, from packages that the decoder was not fitted on."""

import random
import re
from functools import cache

from benchmarks.corpus import HELD_OUT, source_files

_GIVEN = ("Mira", "Oren", "Ilse", "Tomasz", "Amara", "Joaquim", "Sanna", "Devran")
_FAMILY = ("Tolland", "Vask", "Brandner", "Okonjo", "Ferreira", "Lindqvist", "Aydin", "Marchetti")
_TOWNS = ("Lausanne", "Porto", "Leeds", "Graz", "Lyon", "Utrecht")
_NOTES = ("", "", "prefers email", "asked for a refund", "call after five", "renewal is due")
_SYLLABLES = (
    "bran",
    "dal",
    "fer",
    "gren",
    "hol",
    "kov",
    "lin",
    "mar",
    "ner",
    "os",
    "ric",
    "sen",
    "tov",
    "wic",
)
_draw = random.Random()


def sentence():
    """About 30 tokens."""
    given, family = _draw.choice(_GIVEN), _draw.choice(_FAMILY)
    address, parcel = f"{given}@{family}-post.ch".lower(), _draw.randrange(10**6)
    return f"Please write to {given} {family} at {address} and say that parcel {parcel} left us on Monday."


@cache
def _unread(suffixes=None):
    """Each file is handed out once, so that no cache has seen it."""
    options = {"suffixes": suffixes} if suffixes else {}
    files = [file.text for file in source_files(HELD_OUT, 200, range(2000, 200_000), **options)]
    _draw.shuffle(files)
    return files


def source(size):
    """A source file's first `size` characters, numbered as `cat -n` does."""
    files = _unread()
    text = files.pop(next(place for place, text in enumerate(files) if len(text) >= size))
    return "\n".join(f"{number:6}\t{line}" for number, line in enumerate(text.split("\n"), 1))[:size]


@cache
def _unread_paragraphs():
    paragraphs = {
        " ".join(part.split()) for text in _unread((".md", ".rst", ".py")) for part in text.split("\n\n")
    }
    found = [
        text for text in paragraphs if len(text) > 200 and not re.search(r"[=({]\S*[_\[]|>>>|\]\(| = ", text)
    ]
    _draw.shuffle(found)
    return found


def prose(size):
    """Paragraphs of the packages' documentation, and after every third a sentence with personal data."""
    lines = []
    while sum(map(len, lines)) < size:
        lines += [*(_unread_paragraphs().pop() for _ in range(3)), sentence()]
    return "\n".join(lines)[:size]


def customers(rows):
    """A CSV export."""

    def row(number):
        given, family = _draw.choice(_GIVEN), "".join(_draw.sample(_SYLLABLES, 3)).title()
        email, phone = f"{given[0]}{family}@post.ch".lower(), f"+4179{_draw.randrange(10**7):07}"
        return f"{number},{given} {family},{email},{phone},{_draw.choice(_TOWNS)},{_draw.choice(_NOTES)}"

    return "\n".join(["id,name,email,phone,city,note", *map(row, range(1, rows + 1))])
