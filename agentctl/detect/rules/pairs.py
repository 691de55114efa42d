"""Values that stand beside a sensitive name, other than by plain assignment.

Lists of names and sentences look the same, so the value itself must look like a secret.
"""

import re
from collections.abc import Iterator

from agentctl.detect.rules.credentials import unlike_a_word
from agentctl.detect.rules.field_names import ENDINGS, is_sensitive, strength_of
from agentctl.detect.rules.rule import Extent, Rule, line_before
from agentctl.detect.rules.values import is_expression, is_stand_in, is_wordy, looks_generated

_BARE = r"""[^\s"'`\\<>{}(),;]{6,}"""
_QUOTED = r"""\\?["'](?P<secret>[^\s"'\\]+)\\?["']"""
_JOINTS = (
    rf"""(?:\\?["'], ?|\(){_QUOTED} ?[)\]]""",  # put("password", "…"), setPassword("…")
    rf" (?:\|\||\?\?) {_QUOTED}",  # a default in JavaScript
    rf":-(?P<secret>{_BARE})\}}",  # and in shell
    rf"""(?:"?|</(?:key|name)>\s*<(?:string|value))>(?P<secret>{_BARE})</""",
    rf"""[ \t]+["']?(?P<secret>{_BARE})["']?;?(?:[\r\n\f]|$)""",  # ENV DB_PASSWORD …
)
_LEADING = rf"""(?:PASSWORD|SECRET|TOKEN|API_KEY)_[A-Z0-9_]+"? ?[=:] ?["']?(?P<secret>{_BARE})"""
_ABOUT_A_SECRET = re.compile(r"_(?:IDS?|ARN|NAME|ADDRESS|HASH|VERSION|CHARS|ALPHABET|RE|REGEX|PATTERN)$")
_NAME = re.compile(r"([\w.-]++)(?:</\w+>\s*+<\w+)?[^\w.]*+$")
_IDENTIFIER = re.compile(r"[A-Z][A-Z0-9_]*|[A-Za-z]\w*_\w+|[\d.:-]+")


def _name_before(text: str, start: int) -> str:
    found = _NAME.search(text, max(0, start - 80), start)
    return found[1] if found else ""


def _is_random(value: str) -> bool:
    has_long_run = len(value) >= 16 and "://" not in value and re.search("[A-Za-z0-9]{10}", value)
    return bool(has_long_run) and looks_generated(value) and not is_wordy(value)


def _is_password(value: str, name: str, before: str) -> bool:
    if is_sensitive(value) or is_expression(value) or _IDENTIFIER.fullmatch(value) or len(value) < 6:
        return False
    # A constant's quoted value, as in `define('DB_PASSWORD', '…')`, may be a plain word.
    return unlike_a_word(value) or (name.isupper() and before.endswith(("'", '"')))


def _after_name(text: str, start: int, end: int) -> Iterator[Extent]:
    name, value, before = _name_before(text, start), text[start:end], line_before(text, start)
    strength = strength_of(name)
    if strength is None or is_stand_in(value) or before.endswith(f'for="{name}">'):
        return
    if _is_random(value) or (strength == "password" and _is_password(value, name, before)):
        yield start, end


def _after_leading_word(text: str, start: int, end: int) -> Iterator[Extent]:
    """`API_KEY_MAPS` holds a key, and `SECRET_ID` only says which."""
    name, value = _name_before(text, start), text[start:end]
    if (
        strength_of(name)
        and not _ABOUT_A_SECRET.search(name)
        and _is_random(value)
        and not is_stand_in(value)
    ):
        yield start, end


RULES = [
    Rule("credential.name-value", "secret", "", pattern, locate=locate, layer="credential")
    for pattern, locate in (
        *((f"(?:{ENDINGS}){joint}", _after_name) for joint in _JOINTS),
        (_LEADING, _after_leading_word),
    )
]
