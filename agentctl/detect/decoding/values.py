"""Addresses, dates, numbers, URLs and secrets: the model's odds, where the text has that shape."""

from collections.abc import Iterator

import regex

from agentctl.detect.decoding.words import Words
from agentctl.detect.rules.dates import DATE, MONTH
from agentctl.detect.rules.field_names import PASSWORDS
from agentctl.detect.rules.rule import Extent, digits, line_before, preceded_by
from agentctl.detect.rules.values import is_stand_in, is_wordy
from agentctl.detect.software import technicality

_ADDRESS_JOINT = regex.compile(
    r"[-/'’]?|[.º°ª]{0,2}\\?\s?,?[ \r\n]{1,3}(?:[#(]|(?:d\p{Ll}{1,2}|l[ae]|van|am|\d{1,5}|\p{Lu}\p{L}*),?\s{1,2}|- )?|[.,]"
)
_STREET = regex.compile(
    r"(?<![\w.,:/-])(?:\d{1,5} (?:\p{Lu}\p{Ll}+ ){1,2}\p{Lu}\p{Ll}+|(?:\p{Lu}\p{Ll}+ ){0,2}\p{Lu}\p{Ll}{4,} \d{1,4})"
    r"(?!\w|[.,:/-]\d)"
)
_ADDRESS_BODY = regex.compile(r"[\p{Lu}\p{Lo}\d](?:.*(?<![\w'’-])[\p{Lu}\p{Lo}\d][\w'’-]*)?", regex.DOTALL)
_DATE = regex.compile(
    rf"(?<![\w./-])(?:{DATE}|{MONTH},? (?:de )?\d{{4}}|\d\d?\.? (?:de |of )?{MONTH}|{MONTH} \d\d?(?:st|nd|rd|th)?)(?!\w|[./-]\d)"
)
_OTHER_DATE = regex.compile(r"\d\d?\.? \p{L}{3,12} \d{4}|\d{4}\D{1,2}\d\d?\D{1,2}\d\d?[日일]")
_YEAR = regex.compile(r"(?<![\w./-])(?:19|20)\d\d(?!\w|[.,/-]\d)")
_NUMBER = regex.compile(
    r"(?<![A-Za-z0-9_.])\+?\(?(?:[A-Z]{2} |[A-Z]{0,5}-?)\d[\dA-Z]*(?:(?:[ ./-]|\) ?| \(|\)-)[A-Z]{0,2}\d[\dA-Z]*|-[A-Z]+\b| [A-H]\b(?! \p{L}))*(?:x\d+)?(?![A-Za-z0-9_])"
)
_UNIT = regex.compile(r" ?(?:[kKMGT]i?B|bytes|[mnµ]?s|tokens|rows|%|€|\$|USD|EUR|CHF)(?!\w)")
_FIELD = regex.compile(r"""([\w-]+)["']? *(?:[:=>]|<<|[-+*/%&|^]) *[\[(]?$""")
_PERSONAL_FIELD = regex.compile(
    r"(?i)(?:num|no|nr|number|nummer|acc\w*|card|phone|tel|mobile|fax|konto|ssn|pin)$"
)
_AMONG_FIGURES = regex.compile(r"(?:\d,?\s+|,\d+,|[$€£#])$")
_COUNTED = (
    "build|run|job|artifact|offset|timestamp|epoch|seed|size|pid|ports?|sku|isbn|batch|order|issue|ticket"
)
_AMOUNT = regex.compile(
    r"\d+\.\d+|\d{7,} \d{7,}.*|[1-9]\d{0,2}(?:([ .])000)+|(?:19|20)\d\d[-/ ](?:19|20)\d\d|\d+(?:\.\d{1,2}){2,3}"
)
_URL = regex.compile(r"""(?:https?://|www\.)[\w.-]+\w(?P<path>/[^\s"'`<>)\]]*(?<![.,;:!?]))?""")
_PUBLIC_HOST = regex.compile(
    r"[/.](?:localhost|docs?|api|github|gitlab|npmjs|pypi|python|nodejs|mozilla|wikipedia|gnu|apache|w3|ietf|google"
    r"|microsoft|anthropic|claude|openai|stackoverflow|readthedocs|debian|json-schema|amazonaws)\."
)
_TIGHT = regex.compile(r"\S{0,3}")
_SPACED = regex.compile(r"""[^\s"'=:]{0,4}| """)
_SYMBOLS_BEFORE = regex.compile(r"(?<=(?<!\S)([!#$%&*+@^]{1,3}))")
_REST_OF_SECRET = regex.compile(r"""[^\s"'`,;<>\\]{0,64}[^\s"'`,;<>\\.:)\]}]""")
_PIECE = regex.compile(r"\S*[^\s,;]")
_SPELLED = regex.compile(r"[\p{L}_./-]+")
_PASSWORD_WORDS = f"{PASSWORDS}|secret"
_CODE = regex.compile(r"[=_{}\[\]<>`→]|\w\(")


def _in_prose(text: str, start: int, end: int) -> bool:
    around = line_before(text, start, 40) + text[end : end + 40].partition("\n")[0]
    has_words = regex.search(r"\p{L}{2} \p{L}|\p{Lo}", around) is not None
    return has_words and not _CODE.search(around) and technicality(text, start, end) < 2


def addresses(words: Words, bias: float) -> Iterator[Extent]:
    """A street with a number, and the town beside it. A place name alone stays."""
    street, anywhere, lead = words.odds("street"), words.odds("street", "town"), words.lead("street", "town")
    chosen = (anywhere + bias > 0) & (lead > -1)
    if street.max(initial=-99) + 2 * bias <= 0:
        return
    for found in _STREET.finditer(words.text):
        likely = words.mean(street, *found.span()) + 2 * bias > 0 and words.mean(lead, *found.span()) > -2
        if likely and not technicality(words.text, *found.span()):
            chosen[words.within(*found.span())] = True
            yield found.span()
    for start, end in words.runs(chosen, _ADDRESS_JOINT):
        value = words.text[start:end]
        if not value.islower() and (body := _ADDRESS_BODY.search(value)):
            start, end, value = start + body.start(), start + body.end(), body[0]
        has_parts = regex.search(r"\d", value) and regex.search(r"\p{L}{3}\W*\s|\s\p{L}{3}|\p{Lo}", value)
        least = 4 if value.islower() else 2
        trust = bias - technicality(words.text, start, end)
        if has_parts and (street[words.within(start, end)] + trust > 0).sum() >= least:
            yield start, end


def dates(words: Words, bias: float) -> Iterator[Extent]:
    """`bias` counts in prose. A date in code or a log must convince the model itself."""
    odds = words.odds("date")
    if odds.max(initial=-99) + bias <= 0:
        return
    for shape, trust in ((_DATE, bias), (_YEAR, bias / 2)):
        for found in shape.finditer(words.text):
            doubt = 2 if found[0][4:5] == "-" else 0  # the form that programs write
            if (
                words.mean(odds, *found.span())
                + (trust - doubt if _in_prose(words.text, *found.span()) else -4)
                > 0
            ):
                yield found.span()
    for start, end in words.runs(odds > 2, _ADDRESS_JOINT):  # forms and languages that the shapes do not know
        found = _OTHER_DATE.search(words.text, start, end)
        if found and not _DATE.search(found[0]):
            yield found.span()


def numbers(words: Words, bias: float) -> Iterator[tuple[int, int, str]]:
    odds, phone, lead = words.odds("phone", "account"), words.lead("phone"), words.lead("phone", "account")
    for found in _NUMBER.finditer(words.text):
        count = len(digits(found[0]))
        if not 5 <= count <= 34 or words.mean(lead, *found.span()) < -2 or _is_figure(words.text, found):
            continue
        trust = bias if count >= 7 and _in_prose(words.text, *found.span()) else -1
        if words.mean(odds, *found.span()) + trust > 0:
            start = found.start() + (found[0].startswith("(") and ")" not in found[0])
            yield (
                start,
                found.end(),
                "private_phone" if words.mean(phone, *found.span()) > 0 else "account_number",
            )


def _is_figure(text: str, found: regex.Match[str]) -> bool:
    """An amount, a constant, a date or a cell in a table of measurements."""
    if _AMOUNT.fullmatch(found[0]) or _DATE.match(found[0]) or _UNIT.match(text, found.end()):
        return True
    if preceded_by(_COUNTED, text, found.start(), 12):
        return True
    if not regex.fullmatch(r"\(?[1-9]\d*", found[0]):
        return False
    before = line_before(text, found.start(), 48)
    if field := _FIELD.search(before):
        return not _PERSONAL_FIELD.search(field[1])
    return bool(_AMONG_FIGURES.search(before) or regex.match(r",?[ \t]+\d|,\d+,", text, pos=found.end()))


def urls(words: Words, bias: float) -> Iterator[Extent]:
    """A home page in prose gets the benefit of the doubt. An agent needs to read links to documentation."""
    odds = words.odds("url")
    for found in _URL.finditer(words.text):
        alone = not line_before(words.text, found.start())
        if not _PUBLIC_HOST.search(found[0]) and (alone or _in_prose(words.text, *found.span())):
            if words.mean(odds, *found.span()) + (bias if found["path"] in (None, "/") else -2) > 0:
                yield found.span()


def emails(words: Words) -> Iterator[Extent]:
    """Those that the rule does not know, as in other scripts."""
    for start, end in words.runs(words.odds("email") > 0, _TIGHT):
        if (
            regex.fullmatch(r"[^@]+@[^@]+\.\p{L}{2,}", words.text[start:end])
            and not words.text[start:end].isascii()
        ):
            yield start, end


def secrets(words: Words, bias: float) -> Iterator[Extent]:
    """Each piece that is no ordinary word, whole; or a passphrase, which has no other pieces."""
    text = words.text
    for start, end in words.runs((words.odds("secret") + bias > 0) & (words.lead("secret") > 0), _SPACED):
        before, after = _SYMBOLS_BEFORE.match(text, start), _REST_OF_SECRET.match(text, end)
        pieces = _PIECE.finditer(text, before.start(1) if before else start, after.end() if after else end)
        odd = [piece for piece in pieces if not (_SPELLED.fullmatch(piece[0]) and is_wordy(piece[0]))]
        yield from (piece.span() for piece in odd if len(piece[0]) >= 4 and not _is_no_secret(piece[0]))
        if not odd and preceded_by(_PASSWORD_WORDS, text, start, 24) and _in_prose(text, start, end):
            yield start, end


def _is_no_secret(value: str) -> bool:
    return (
        is_stand_in(value)
        or regex.fullmatch(r"v\d+\.\d.*|https?:.*|[\w.]+/[\p{Ll}/.]+|\p{Ll}+=\d+", value) is not None
    )
