"""Personal data that a field's name or a column's heading gives away."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from agentctl.detect.rules.dates import BIRTH_FIELDS
from agentctl.detect.rules.identifiers import ID_WORDS
from agentctl.detect.rules.names import is_name_word, is_particle
from agentctl.detect.rules.rule import Extent, Rule, digits, line_before

_LONGEST_ROW = 2000

_NAME = re.compile(r"(?!.*[a-z]\.\w)(?:[^\W\d_]|[\u0300-\u036f ,.'’-]){2,60}")
_TYPE_OR_LABEL = re.compile(
    r"(?i)name\b|^(?:str|string|text|varchar|optional|required|first|last|true|false)$"
)
_STREET = re.compile(r"(?=.*\d)(?=.*[^\W\d]{3})(?=.* )(?!.*_|IP)[\w ,.'’ºª°/#-]{6,120}")


def _is_name(value: str) -> bool:
    if not _NAME.fullmatch(value) or _TYPE_OR_LABEL.search(value):
        return False
    words = value.replace(",", " ").split()
    has_no_case = value.upper() == value.lower() and value[0].isalpha()
    is_proper = all(is_name_word(word) or is_particle(word) or word[1:] == "." for word in words)
    return 0 < len(words) <= 5 and (has_no_case or is_proper)


def _is_date(value: str) -> bool:
    return bool(re.fullmatch(r"[\w ,./-]{6,24}", value)) and len(digits(value)) >= 5


def _is_number(value: str) -> bool:
    return bool(re.fullmatch(r"[A-Z\d+(][A-Z\d ()./-]{4,40}", value)) and len(digits(value)) >= max(
        6, len(value) / 2
    )


class _Kind(NamedTuple):
    id: str
    label: str
    names: str
    fits: Callable[[str], bool]


_PERSON_FIELDS = (
    r"(?:first|last|given|family|middle|maiden|full|legal|customer|contact|patient|employee|holder) name"
    r"|surname|forename|[fl]name|(?:card|account) holder|(?:vor|nach|familien)name|kontoinhaber"
    r"|pr[eé]nom|nom de famille|apellidos?|nombre completo|titular|cognome|intestatario|sobrenome|apelido"
    r"|(?:voor|achter)naam|imię|nazwisko|ansprechpartner"
)
_STREET_FIELDS = (
    r"address(?: line)? 1?|street|addr|adresse|anschrift|stra(?:ß|ss)e|direcci[oó]n|domicilio|indirizzo"
    r"|morada|endere[cç]o|adres|straat"
)
_PHONE_FIELDS = r"phone(?: number)?|tel|mobile|tel[eé]fon[oe]?|telefoon"
_KINDS = (
    _Kind("PERSON", "private_person", _PERSON_FIELDS, _is_name),
    _Kind("STREET_ADDRESS", "private_address", _STREET_FIELDS, lambda value: bool(_STREET.fullmatch(value))),
    _Kind("DATE_OF_BIRTH", "private_date", BIRTH_FIELDS, _is_date),
    _Kind("PHONE_NUMBER", "private_phone", _PHONE_FIELDS, _is_number),
    _Kind("ID_NUMBER", "account_number", ID_WORDS, _is_number),
)
# These head a column of people only where another column is personal too.
_ANY_NAME = _KINDS[0]._replace(names="name|nom|nombre|nome|naam|customer|client|kunde|patient|contact")
_PERSONAL_COLUMN = re.compile(r"(?i)mail|phone|tel[eé]f|iban|birth|\bdob\b|\bssn\b|cognome|apellido|surname")

_VALUE = re.compile(
    r"""\\?"([^"\\\n]*)|'([^'\n]*)|([^\s"'<][^\r\n\f"<;|&(){}=]*?)(?= *(?:[\r\n\f<;|&})]|,? \w+[=:]|$))"""
)
_CELL = {mark: re.compile(rf' *+(?:"((?:[^"]|"")*)" *|([^{mark}]*))(?:[{mark}]|\r?$)') for mark in ",;|\t"}
_STARTS_CELL = re.compile(r'(?:^|[,;|\t\n\ufeff]) *"?\Z')
_RULING = re.compile(r"[-+|=: \r]+")


def _field_value(text: str, _start: int, end: int) -> Iterator[Extent]:
    if value := _VALUE.match(text, end, end + 160):
        yield value.span(value.lastindex or 0)


@lru_cache(maxsize=64)
def _cells(row: str, mark: str) -> list[Extent]:
    found = ((cell, cell.lastindex or 0) for cell in _CELL[mark].finditer(row))
    return [(cell.start(group), cell.start(group) + len(cell[group].rstrip())) for cell, group in found]


def _line(text: str, start: int) -> str:
    return text[start : start + _LONGEST_ROW].partition("\n")[0]


def _column(text: str, start: int, end: int, *, needs_company: bool) -> Iterator[Extent]:
    """The cells below the heading at `start`, down to a line with other columns or the same heading."""
    if not _STARTS_CELL.search(text, max(0, start - 40), start):
        return
    at = start - len(line_before(text, start, _LONGEST_ROW))
    row = header = _line(text, at)
    if len(header) == _LONGEST_ROW or re.search(r"[(){}=]", header):
        return
    if needs_company and not _PERSONAL_COLUMN.search(header):
        return
    mark = max(_CELL, key=header.count)
    headings = _cells(header, mark)
    index = sum(last <= start - at for _, last in headings)
    while text.startswith("\n", at + len(row)):
        at += len(row) + 1
        row = _line(text, at)
        if _RULING.fullmatch(row):
            continue
        cells = _cells(row, mark)
        if len(cells) <= index or abs(len(cells) - len(headings)) > 1 or text[start:end] in row:
            return
        yield at + cells[index][0], at + cells[index][1]


def _spelled(kind: _Kind) -> str:
    return f"(?i:{kind.names.replace(' ', '[ _-]?')})"


def _column_rule(kind: _Kind) -> Rule:
    pattern = rf'\b(?P<secret>{_spelled(kind)})"? *(?:[,;|\t]|\r?\n)'
    locate = partial(_column, needs_company=kind is _ANY_NAME)
    return Rule(kind.id, kind.label, "", pattern, locate=locate, check=kind.fits, cue=pattern)


def _field_rule(kind: _Kind) -> Rule:
    pattern = rf"""(?:\b|_){_spelled(kind)}(?:\\?["']? ?[:=] *|>)"""
    return Rule(kind.id, kind.label, "", pattern, locate=_field_value, check=kind.fits, cue=pattern)


RULES = [*map(_field_rule, _KINDS), *map(_column_rule, (*_KINDS, _ANY_NAME))]
