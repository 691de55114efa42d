"""The parts and forms of a value that a model may ask for, as in `[PII_PRIVATE_PERSON_1:first:lower]`."""

import re
from collections.abc import Callable, Sequence

from anyascii import anyascii

from agentctl.detect.plaintext.decode import decode
from agentctl.detect.vocabulary import PARTICLES

VERBATIM = "verbatim"
"""Asks for no part, but for the value as it was read, even in a place that would stop the call."""

_TITLES = frozenset({"mr", "mrs", "ms", "miss", "mx", "dr", "prof", "sir", "herr", "frau", "mme", "jr", "sr"})


def name_words(name: str) -> list[str]:
    """A name's words without its titles, given name first, even if it is written `Tolland, Mira`."""
    groups = (
        [word for word in group.split() if word.lower().rstrip(".") not in _TITLES]
        for group in name.split(",")
    )
    return [word for group in reversed(list(groups)) for word in group]


def _first(name: str) -> str | None:
    return next(iter(name_words(name)), None)


def _last(name: str) -> str | None:
    words = name_words(name)
    start = next((at for at, word in enumerate(words) if at and word.lower() in PARTICLES), -1)
    return " ".join(words[start:]) or None


def _slug(value: str) -> str | None:
    return "-".join(re.findall("[a-z0-9]+", anyascii(value).lower())) or None


_OF_NAMES: dict[str, Callable[[str], str | None]] = {"first": _first, "last": _last}
_OF_ANY: dict[str, Callable[[str], str | None]] = {
    "user": lambda address: address.rpartition("@")[0] or None,
    "domain": lambda address: address.rpartition("@")[2] if "@" in address else None,
    "upper": str.upper,
    "lower": str.lower,
    "slug": _slug,
}
NAMES = (*_OF_NAMES, *_OF_ANY, VERBATIM)


def _unescaped(value: str) -> str:
    """`O''Brien` in SQL and `J\\u00fcrgen` in JSON have the parts of the names that they spell."""
    value = re.sub(r"""'\\''|'"'"'|''|\\+'""", "'", value)
    return decode(value).text if re.search(r"[\\%&\x1b]", value) else value


def part_of(token: str, value: str, wholes: Sequence[str], asked: Sequence[str]) -> str | None:
    """None where the value has no such part. A credential has none.

    `wholes` are the values that this one was cut from. A first or last name is taken from those.
    """
    is_name = "PERSON" in token or "NAME" in token
    for name in (name for name in asked if name != VERBATIM):
        if name in _OF_NAMES and is_name:
            found = [_OF_NAMES[name](_unescaped(whole)) for whole in wholes or [value]]
        elif name in _OF_ANY and not token.startswith(("[PII_SECRET_", "[PII_LITERAL_")):
            found = [_OF_ANY[name](_unescaped(value))]
        else:
            return None
        if None in found or len({str(part).lower() for part in found}) > 1:
            return None
        value, wholes = str(found[0]), ()
    return value
