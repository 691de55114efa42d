"""What the way a word is written says about whether it is a name."""

from collections.abc import Callable, Iterator

import regex

from agentctl.detect.decoder.software import technicality, word_after
from agentctl.detect.decoder.spelling import likeness
from agentctl.detect.rules.dates import MONTH
from agentctl.detect.rules.names import is_ordinary
from agentctl.detect.vocabulary import JARGON, NAMED_THINGS, TOOLS, common_words

Rank = Callable[[str], int | None]

_FREQUENT = 30_000
_REACH = 60
_SPELLING = (-6, -4, -2, -1, 0, 1, 2, 4)

CAPITALISED = r"(?:Ma?c|De|Di|Le|La|Van)?\p{Lu}[\p{Ll}\p{M}]{1,30}"
_CAPITALISED = regex.compile(CAPITALISED)
_TWO_CAPITALISED = regex.compile(rf"(?: \p{{Ll}})? {CAPITALISED}(?: \p{{Ll}}{{2,3}}){{0,2}} {CAPITALISED}")
_AFTER_INITIAL = regex.compile(r"(?<=\b\p{Lu}\. ?)")
_SENTENCE_START = regex.compile(r"""(?<=(?:^|[.!?:\n\f"“•*#|\]-])\s{0,3})""")
_ARTICLE = regex.compile(r"(?i)(?<=\b(?:the|an?|der|die|das|de[mns]|eine?[nmrs]?|zu[mr]|l[ae]s?|il|het) )")
_GERMAN_ARTICLE = regex.compile(r"(?i)(?<=\b(?:d(?:er|ie|as|e[mns])|eine?[nmrs]?|zu[mr]) )")
_PLACE_FOLLOWS = regex.compile(r"(?i)(?<=\b(?:in|im|nach|aus|near|naar|uit|em) )")
_MONTH = regex.compile(MONTH)
_GERMAN = regex.compile(r"\b(?:der|die|das|und|ist|nicht|dem|von|mit|für|eine?n?|wurde|zu)\b")
_CODE_BEFORE = regex.compile(
    r"(?<=\w\.|[/\\_`<$~]|\(\*|\b(?:class|def|import|struct|type|new) |::|--|->|\d )"
)
_CODE_AFTER = regex.compile(r"[(/_`>=\[]|\.[a-z]|::|-[a-z\d]| v?\d+\.\d| =| \w+[.\[(]\w")
_DOCUMENT = regex.compile(r"[\w-]{0,60}\.(?:pdf|docx?|xlsx?|od[ts]|jpe?g|png|vcf|eml)\b")
_MACHINE_TEXT = regex.compile(r"\p{Lu}\p{Ll}|[=_{}\[\]<>`]|  |\w\(| --?\w")
_SPEAKS = regex.compile(
    r" ?['’] ?s\b|,? (?:who|\d\d,)"
    r"| (?:said|says|told|wrote|asked|wants|thinks|prefers|owns|sagte?|dit|dijo|disse|zei)\b"
)
_SPOKE = regex.compile(
    r"(?i)(?<=\b(?:said|says|tell|told|ask|asked|sagte?|laut|selon|según|segundo|secondo|volgens) )"
)


class _Neighbours:
    """Finds the words of one shape on either side of a word."""

    def __init__(self, shape: str) -> None:
        gap = r"[ _-](?:\p{Lu}\.? )?"
        self._before = regex.compile(rf"(?<=(?<!\p{{L}})({shape}){gap})")
        self._after = regex.compile(rf"{gap}({shape})(?!\p{{L}})")

    def likeliest(self, text: str, start: int, end: int) -> str:
        """The one that is spelt most like a name. Empty if neither could be part of one."""
        found = (side[1] for side in (self._before.match(text, start), self._after.match(text, end)) if side)
        words = (word for word in found if not is_ordinary(word) and word.lower() not in TOOLS)
        return max(words, key=likeness, default="")


_BESIDE_CAPITALISED = _Neighbours(CAPITALISED)
_BESIDE_CAPITALS = _Neighbours(rf"\p{{Lu}}{{3,30}}|{CAPITALISED}")
_BESIDE_LOWER_CASE = _Neighbours(r"\p{Ll}{3,30}")


def traits(text: str, start: int, end: int, rank: Rank) -> Iterator[str]:
    """Keys of `Calibration.weights`."""
    word = text[start:end]
    if word.lower() == word.upper():
        yield "no case"
        return
    yield from _familiarity(word, rank)
    if word.lower() in common_words():
        yield "common in code"
    if word.lower() in TOOLS:
        yield "a tool"
    if _CAPITALISED.fullmatch(word):
        yield from _of_capitalised(text, start, end)
        beside = _BESIDE_CAPITALISED.likeliest(text, start, end)
    elif word.isupper():
        yield "all capitals"
        beside = _BESIDE_CAPITALS.likeliest(text, start, end)
    else:
        around = text[max(0, start - _REACH) : end + _REACH]
        is_chat = word.islower() and around.count(" ") >= 3 and not _MACHINE_TEXT.search(around)
        yield "in lower-case chat" if is_chat else "lower case"
        beside = _BESIDE_LOWER_CASE.likeliest(text, start, end)
    if beside:
        yield "beside another word"
        yield from (f"beside one {trait}" for trait in _spelling(beside))
    if like := beside[:1].isupper():
        yield "beside its like"
    else:
        yield from _of_setting(text, start, end)
    if not like and _GERMAN_ARTICLE.match(text, start) and _GERMAN.search(text, end, end + _REACH):
        yield "a German noun"  # many are surnames too, so their spelling says nothing
    else:
        yield from _spelling(word)
        if _ARTICLE.match(text, start):
            yield "after article"
    if _PLACE_FOLLOWS.match(text, start):
        yield "where a place would be"
    if _MONTH.fullmatch(word):
        yield "a month"
    if _SPEAKS.match(text, end) or _SPOKE.match(text, start):
        yield "speaks or owns"


def _spelling(word: str) -> Iterator[str]:
    return (f"spelt like a name, by odds above {odds}" for odds in _SPELLING if likeness(word) > odds)


def _of_setting(text: str, start: int, end: int) -> Iterator[str]:
    is_bare_value = end - start == len(text) and text.islower()
    if _DOCUMENT.match(text, end):
        yield "in a document's name"
    elif is_bare_value or _CODE_BEFORE.match(text, start) or _CODE_AFTER.match(text, end):
        yield "in code"
    yield from ("about software", "much about software")[: technicality(text, start, end)]
    if (following := word_after(text, end)) in JARGON or following.lower() in NAMED_THINGS:
        yield "before jargon"


def _familiarity(word: str, rank: Rank) -> Iterator[str]:
    """A tokenizer's ranks are a frequency list of many languages. `David` is commoner than `david`."""
    lower, title = rank(word.lower()), rank(word.title())
    if lower is not None and (title is None or lower <= title):
        yield "frequent word" if lower < _FREQUENT else "known word"


def _of_capitalised(text: str, start: int, end: int) -> Iterator[str]:
    yield "capitalised"
    if _AFTER_INITIAL.match(text, start):
        yield "after an initial"
    elif _SENTENCE_START.match(text, start):
        yield "starts sentence"
        if _TWO_CAPITALISED.match(text, end):
            yield "first of three"
    elif len(_GERMAN.findall(text, max(0, start - _REACH), end + _REACH)) >= 2:
        yield "among German nouns"
