"""Numbers and keys of no fixed country or vendor, known by what they are called or how random they are."""

import re
from collections.abc import Iterator

from agentctl.detect.rules.field_names import names_no_secret
from agentctl.detect.rules.national import LICENCE, PASSPORT, PLATE
from agentctl.detect.rules.rule import Extent, Rule, digits, line_before, preceded_by, standing_alone
from agentctl.detect.rules.values import is_wordy, looks_generated

_NUMBER = r"(?:number|no|nr|num|id|#)"
ID_WORDS = (
    rf"{PASSPORT}|{LICENCE}|ssn|social security|national (?:id|insurance|identity)|id(?:entity)? (?:card|number)"
    rf"|(?:tax|taxpayer|account|customer|patient|policy|insurance|employee|member|membership|student) {_NUMBER}"
    r"|(?:application|case|file|claim|docket)s? \(?(?:nos?|numbers?)|aktenzeichen"
    r"|bank account|medical record|mrn|sort code|iban|ahv|avs|cpf|dni|nie|nif|bsn|pesel|curp|personnummer"
    r"|(?:konto|kunden|steuer|ausweis|personal|versicherten|(?:sozial)?versicherungs|mitglieds|patienten)(?:nummer| nr)"
    r"|steuer id|personalausweis|(?:rekening|klant|burgerservice|polis)nummer|sécurité sociale|codice fiscale"
    r"|(?:numéro|número|numero) d[ei] (?:compte|client|cuenta|cliente|conto|conta)|seguridad social"
)
_LINK = r"""(?:[ \t:=#"'.\\(-]|\b(?i:number|nummer|numéro|número|no|nr|n°|id|card|is|was|ist|lautet|est|es|è|é)\b){1,8}"""
_ID_VALUE = r"(?:[A-Z]{1,4}[ -])?[A-Z]*\d[A-Z0-9]*(?:[./-][A-Z0-9]+| \d{2,}\b| [A-Z]\b)*"
_UUID = r"\b[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}\b"
_KEY_WORDS = r"(?:api|access|secret|licen[cs]e|auth) key|secret|password|(?:api|access|auth|session|security|my) token|bearer"
_BLOB_LINE = re.compile(r"""=*[\s"',\\]{1,40}[A-Za-z0-9+/]{56}|\s+-----""")
_DIGEST_OR_PUBLIC_KEY = re.compile(r"(?i)(?:sha\d*|md5|h1|blake\w*|base64|ssh-\w+|nistp\d+)[-:=, ]$")


def _named(words: str, value: str) -> str:
    return rf"(?i:(?:\b|_)(?:{words.replace(' ', '[ _.-]?')})){_LINK}(?P<secret>{value})"


def _random(text: str, start: int, end: int) -> Iterator[Extent]:
    """Upper case, lower case and digits, well mixed, and no part of a digest, a path or a longer blob."""
    value = text[start:end]
    if (
        len(value) > 128
        or re.search(r"[+/=.\\_-]$", text[start - 1 : start])
        or re.match(r"[+/]|\.\w", text[end : end + 2])
    ):
        return
    if not re.search("[g-z]", value) or not re.search("[G-Z]", value) or len(digits(value)) < 2:
        return
    changes = len(re.findall(r"[a-z][A-Z0-9]|[0-9][A-Za-z]|[A-Z][0-9]", value))
    is_id = re.match(r"sha\d+-|[a-z]{2,10}_", value) or names_no_secret(text, start)
    if is_id or _DIGEST_OR_PUBLIC_KEY.search(line_before(text, start, 16)):
        return
    is_line_of_a_blob = _BLOB_LINE.match(text, end) or _BLOB_LINE.match(
        text[max(0, start - 100) : start][::-1]
    )
    if not is_line_of_a_blob and changes >= len(value) / 4 and not is_wordy(value):
        yield start, end


def _key(text: str, start: int, end: int) -> Iterator[Extent]:
    if preceded_by(_KEY_WORDS, text, start, 28) and not preceded_by("id", text, start, 8):
        yield start, end


RULES = [
    Rule(
        "ID_NUMBER",
        "account_number",
        "number that the text calls a passport, licence, account, customer or tax number",
        _named(ID_WORDS, _ID_VALUE),
        locate=standing_alone,
        check=lambda value: 5 <= len(value) <= 40 and (len(digits(value)) >= 5 or value.isupper()),
    ),
    Rule(
        "LICENSE_PLATE",
        "account_number",
        "number plate, where the text says so",
        _named(PLATE, r"[A-Z0-9]{1,8}(?:[ ·-][A-Z0-9]{1,7}){0,2}\b"),
        check=lambda value: len(value) >= 4 and bool(digits(value)),
    ),
    Rule("UUID_KEY", "secret", "UUID that acts as a key", _UUID, locate=_key),
    Rule("UUID", "account_number", "any UUID", _UUID, default=False),
    Rule("RANDOM_TOKEN", "secret", "long random string", r"[A-Za-z0-9][\w-]{31,}", locate=_random),
    Rule(
        "RANDOM_TOKEN",
        "secret",
        "",
        _named(r"token|api key|secret|access key", r"[A-Za-z0-9][\w+/=-]{15,}"),
        locate=_key,
        check=lambda value: looks_generated(value) and not is_wordy(value),
    ),
]
