"""What to look for, given a value: its folded forms, and whether a match is really the value."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import Literal

from agentctl.redact.parts import name_words
from agentctl.redact.spellings.everyday import is_everyday
from agentctl.redact.spellings.folding import fold

DISTINCTIVE = 8
"""From this length a value is matched inside longer words too, if it is spelt the same."""
_UNMISTAKABLE = 16
"""From this length it is matched however it is spaced."""
_LONG_NUMBER = 9

_GAP = re.compile(r"((?:[^\w\u0300-\u036f]|_)+)")
_WORD = re.compile(r"\d+|[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")
_LETTERS = re.compile(r"[^\W\d_]+")
_EDGES = re.compile(r"([\W_]*+)(.*[^\W_])(.*)", re.DOTALL)
_ENDING = re.compile(r"(?<=[sxzh])es|s|(?<=[A-Z]{2})S")
_ACCENTS = re.compile(r"[\u0300-\u036f]*")
_ADDRESS_OR_DECIMAL = re.compile(r"\d+(?:\.\d+){3}(?:\W\d+)?|\d+[.,]\d+")
_NUMBER_GAP = re.compile(r"[ .()/\u00a0-]{1,3}")
_DIALLING_CODE = re.compile(r"(?:\+\d{0,3}|\b0\d{0,4}|\b1)?[ .-]?\(?\d{0,3}\)?[ .-]?\Z")
_LINE_END = re.compile(r"[,\n]")
_NUMBERED = re.compile(r"(?=.*\d).*[^\W\d]{4}")
"""A line of an address that tells where someone lives: a street with its number, a town with its code."""
_WRITTEN_OUT_UMLAUT = re.compile(r"e(?<=[^aeiouq][aou]e)(?=[a-z]{2})")
_UMLAUTS = str.maketrans(dict(zip("äöüÄÖÜøØåÅ", "ae oe ue Ae Oe Ue oe Oe aa Aa".split(), strict=True)))  # noqa: SIM905


Kind = Literal["whole", "word", "phone"]
"""`word` is one word of a name. `phone` is the last digits of a number, whatever is dialled first."""
Variant = tuple[str, str, Kind]
"""A spelling's folded form, the spelling, and its kind."""


@lru_cache(256)
def _subject(label: str) -> str:
    found = re.search(r"phone|address|person|name$", label.lower())
    return found[0] if found else ""


def is_person(label: str) -> bool:
    return _subject(label) in ("person", "name")


def variants(text: str, label: str) -> list[Variant]:
    """None for a value that is only sought as it is: a short one, or a password of everyday words."""
    key, subject = fold(text), _subject(label)
    if len(key) < (7 if key.isdigit() else 4):
        return []
    if label == "secret" and (len(key) < 6 or all(map(is_everyday, _GAP.split(text)[::2]))):
        return []
    found: list[Variant] = [(key, text, "whole")]
    spellings = [text, *_transliterated(text, shorten=is_person(label))]
    found += [(fold(spelling), spelling, "whole") for spelling in spellings[1:]]
    if subject == "phone" and len(digits := key if key.isdigit() else re.sub(r"\D", "", key)) >= _LONG_NUMBER:
        found.append((digits[-_LONG_NUMBER:], digits[-_LONG_NUMBER:], "phone"))
    elif subject == "address":
        lines = (line.strip() for spelling in spellings for line in _LINE_END.split(spelling))
        found += [
            (fold(line), line, "whole") for line in lines if line not in spellings and _NUMBERED.match(line)
        ]
    elif is_person(label):
        for spelling in spellings:
            found += _of_name(spelling)
    return found


def _of_name(name: str) -> Iterator[Variant]:
    words = name_words(name)
    if len(lone := _LETTERS.findall(" ".join(words))) < 2 and not name.isalpha():
        return
    telling = [word for word in lone if len(word) > 2 and not is_everyday(word)]
    for word in telling:
        yield fold(word), word, "word"
    if len(words) > 1:
        turned = " ".join(words) if "," in name else f"{words[-1]} {words[0]}"
        # Where each word is sought alone, only the spelling with no gap is left to find.
        yield (key := fold(turned)), turned if any(map(is_everyday, words)) else key, "whole"
        if len(words[-1]) > 4 and words[-1] in telling:
            yield fold(short := f"{words[0][0]} {words[-1]}"), short, "whole"


def _transliterated(text: str, *, shorten: bool) -> list[str]:
    """Folding makes `ü` a `u`. This gives `ue`, and with `shorten` takes `Mueller` to be `Müller` too."""
    if text.isascii():
        other = _WRITTEN_OUT_UMLAUT.sub("", text) if shorten else text
    else:
        other = text.translate(_UMLAUTS)
    return [other] if other != text else []


def _same_word(before: str, after: str) -> bool:
    """`Mira` is not in `Miracle`, but it is in `getMira`, `mira_2` and `Miraさん`."""
    if before.isdigit() and after.isdigit():
        return True
    return (before.isupper() and after.isupper()) or (
        (before.islower() or before.isupper()) and after.islower()
    )


def stands_alone(text: str, start: int, end: int) -> bool:
    before = "" if text[max(start - 2, 0) : start] in ("\\n", "\\t") else text[max(start - 1, 0) : start]
    return not _same_word(text[end - 1], text[end : end + 1]) and not _same_word(before, text[start])


def _is_a_name_alone(text: str, start: int, end: int) -> bool:
    """It may be a plural or a possessive, as `Tollands` is, unless that makes a word such as `alias`."""
    if (ending := _ENDING.match(text, end)) and not is_everyday(text[start : ending.end()]):
        end = ending.end()
    return stands_alone(text, start, end)


def extent_of(spelling: str, kind: Kind, text: str, start: int, end: int) -> tuple[int, int] | None:
    """Where a variant stands, given that `text[start:end]` folds as it does. None if that is chance."""
    written = text[start:end]
    if kind == "phone":
        if text[end : end + 1].isdigit() or not _fits(spelling, written):
            return None
        code = _DIALLING_CODE.search(text, max(start - 12, 0), start)
        lead = code[0].lstrip(" .-") if code else ""
        return (
            None if start > len(lead) and text[start - len(lead) - 1].isdigit() else (start - len(lead), end)
        )
    if not text.isascii():
        end = next(_ACCENTS.finditer(text, end)).end()
    if kind == "word":
        is_word = (written == spelling or not _GAP.search(written)) and _is_a_name_alone(text, start, end)
        return (start, end) if is_word and (len(written) > 3 or written.istitle()) else None
    if written == spelling:
        return (start, end) if len(written) >= DISTINCTIVE or stands_alone(text, start, end) else None
    lead, core, trail = next(_EDGES.finditer(spelling)).groups()
    if len(written) < (DISTINCTIVE if written == core else _UNMISTAKABLE) and not stands_alone(
        text, start, end
    ):
        return None
    if written != core and not _fits(core, written):
        return None
    return start - _shared(lead[::-1], text[max(start - 2 * len(lead), 0) : start][::-1]), end + _shared(
        trail, text[end : end + 2 * len(trail)]
    )


def _shared(punctuation: str, text: str) -> int:
    """How much of `text` repeats a value's own outer punctuation, escaped or not."""
    done = 0
    for mark in punctuation:
        escaped = text.startswith(f"\\{mark}", done) and mark != "\\"
        if not escaped and not text.startswith(mark, done):
            break
        done += 1 + escaped
    return done


def _fits(spelling: str, written: str) -> bool:
    """Whether the gaps in `written` are short, and lie where the value's words part."""
    parts, key = _GAP.split(written), fold(spelling)
    gaps = [re.sub(r"\s+", " ", gap) for gap in parts[1::2]]
    cuts = set(accumulate(len(fold(part)) for part in parts[::2]))
    if _ADDRESS_OR_DECIMAL.fullmatch(spelling):
        return cuts == set(accumulate(map(len, _WORD.findall(spelling)))) and all(g in ".-_," for g in gaps)
    if key.isdigit() and len(key) >= _LONG_NUMBER:
        return all(map(_NUMBER_GAP.fullmatch, parts[1::2]))
    # A shell writes `'` as five characters, and a list of strings puts four between two words.
    longest = 5 + 2 * max(map(len, _GAP.findall(spelling)), default=0)
    if any(len(gap) > longest for gap in gaps):
        return False
    return len(key) >= _UNMISTAKABLE or cuts <= set(accumulate(len(fold(w)) for w in _WORD.findall(spelling)))
