"""Personal data that a field's name or a column's heading gives away."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from agentctl.detect.rules.identifiers import ID_WORDS
from agentctl.detect.rules.names import is_name_word, is_particle
from agentctl.detect.rules.rule import Extent, Rule, digits, line_before


def _is_name(value: str) -> bool:
    words = value.replace(",", " ").split()
    is_spelled = re.fullmatch(r"(?:[^\W\d_]|[\u0300-\u036f ,.'’-]){2,60}", value) and not re.search(
        r"[a-z]\.\w", value
    )
    uncased = value.upper() == value.lower()
    is_proper = all(is_name_word(word) or is_particle(word) or word.endswith(".") for word in words)
    return (
        bool(is_spelled)
        and 0 < len(words) <= 5
        and (uncased or is_proper)
        and not _NAMES_A_FIELD.search(value)
    )


def _is_street(value: str) -> bool:
    return (
        bool(re.fullmatch(r"(?=.*\d)(?=.*[^\W\d]{3})(?=.* )[\w ,.'’ºª°/#-]{6,120}", value))
        and "_" not in value
    )


def _is_date(value: str) -> bool:
    return bool(re.fullmatch(r"(?=.*\d{2})[\w ,./-]{6,24}", value)) and len(digits(value)) >= 5


def _is_number(value: str) -> bool:
    return bool(re.fullmatch(r"[A-Z\d+(][A-Z\d ()./-]{4,40}", value)) and len(digits(value)) >= 6


class _Kind(NamedTuple):
    id: str
    label: str
    names: str
    fits: Callable[[str], bool]


_NAMES_A_FIELD = re.compile(
    r"(?i)name\b|^(?:str|string|text|varchar|optional|required|first|last|true|false)$"
)
_PERSON_FIELDS = (
    r"(?:first|last|given|family|middle|maiden|full|legal|customer|contact|patient|employee|holder|author) name"
    r"|surname|forename|[fl]name|card holder|account holder|(?:vor|nach|familien)name|kontoinhaber|ansprechpartner"
    r"|prénom|prenom|nom de famille|apellidos?|nombre completo|titular|cognome|intestatario|sobrenome|apelido"
    r"|(?:voor|achter)naam|imię|nazwisko"
)
BIRTH_FIELDS = (
    r"dob|bday|birth(?:day| date)|date of birth|geburts(?:datum|tag)|date (?:de )?naissance|geboortedatum"
    r"|fecha (?:de )?nacimiento|data (?:d[ei] )?nasci(?:ta|mento)"
)
_KINDS = (
    _Kind("PERSON", "private_person", _PERSON_FIELDS, _is_name),
    _Kind(
        "STREET_ADDRESS",
        "private_address",
        r"address(?: line)? 1?|street|addr|adresse|anschrift|stra(?:ß|ss)e|direcci[oó]n|domicilio|indirizzo|morada"
        r"|endere[cç]o|adres|straat",
        _is_street,
    ),
    _Kind("DATE_OF_BIRTH", "private_date", BIRTH_FIELDS, _is_date),
    _Kind(
        "PHONE_NUMBER",
        "private_phone",
        r"phone(?: number)?|tel|mobile|tel[eé]fono?|telefone|telefoon",
        _is_number,
    ),
    _Kind("ID_NUMBER", "account_number", ID_WORDS, _is_number),
)
# These head a column of people only where another column is personal too.
_ANY_NAME = r"name|nom|nombre|nome|naam|customer|client|kunde|patient|contact"
_PERSONAL_COLUMN = re.compile(
    rf"(?i)e?-?mail|phone|tel[eé]f|iban|birth|\bdob\b|\bssn\b|{_PERSON_FIELDS}".replace(" ", ".?")
)

_VALUE = re.compile(
    r"""\\?"([^"\\\n]*)|'([^'\n]*)|([^\s"'<][^\r\n\f"<;|&(){}=]*?)(?= *(?:[\r\n\f<;|&})]|,? \w+[=:]|$))"""
)
_CELL = {
    mark: re.compile(rf'[ ]*+(?:"((?:[^"]|"")*)"|([^{mark}]*?))[ \r]*(?:[{mark}]|$)') for mark in ",;|\t"
}
_RULING = re.compile(r"[-+|=: \r]+")


def _field_value(text: str, _start: int, end: int) -> Iterator[Extent]:
    if value := _VALUE.match(text, end, end + 160):
        yield value.span(value.lastindex or 0)


def _cells(text: str, start: int, end: int, mark: str) -> list[Extent]:
    return [cell.span(cell.lastindex or 0) for cell in _CELL[mark].finditer(text, start, end)]


def _line_end(text: str, position: int) -> int:
    """At most a row's greatest length away."""
    end = text.find("\n", position, position + 2000)
    return end if end >= 0 else min(len(text), position + 2000)


def _column(text: str, start: int, end: int, *, needs_company: bool) -> Iterator[Extent]:
    """The cells below the heading at `start`, down to the first line with other columns or the same heading."""
    first, last = start - len(line_before(text, start, 1000)), _line_end(text, end)
    header, heading = text[first:last], text[start:end]
    mark = max(_CELL, key=header.count)
    if re.search(r"[(){}=]", header) or (needs_company and not _PERSONAL_COLUMN.search(header)):
        return
    headings = _cells(text, first, last, mark)
    index = next((i for i, cell in enumerate(headings) if cell[1] > start), None)
    while index is not None and text.startswith("\n", last):
        first, last = last + 1, _line_end(text, last + 1)
        if _RULING.fullmatch(text, first, last):
            continue
        row = _cells(text, first, last, mark)
        if len(row) <= index or abs(len(row) - len(headings)) > 1 or text.find(heading, first, last) >= 0:
            return
        yield row[index]


def _spelled(names: str) -> str:
    return f"(?i:{names.replace(' ', '[ _-]?')})"


def _column_rule(kind: _Kind, *, needs_company: bool = False) -> Rule:
    name = _spelled(kind.names)
    pattern = rf'(?m)(?:^|[,;|\t]) *"?(?P<secret>{name})"? *(?:[,;|\t]|\r?$)'
    return Rule(
        kind.id,
        kind.label,
        "",
        pattern,
        locate=partial(_column, needs_company=needs_company),
        check=kind.fits,
    )


def _field_rule(kind: _Kind) -> Rule:
    pattern = rf"""(?:\b|_){_spelled(kind.names)}(?:\\?["']? ?[:=] *|>)"""
    return Rule(kind.id, kind.label, "", pattern, locate=_field_value, check=kind.fits)


RULES = [
    *map(_field_rule, _KINDS),
    *map(_column_rule, _KINDS),
    _column_rule(_KINDS[0]._replace(names=_ANY_NAME), needs_company=True),
]
