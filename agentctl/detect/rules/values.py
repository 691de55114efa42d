"""Whether what follows a sensitive name is a secret, or only stands for one."""

import re

from agentctl.detect.rules.field_names import Strength, folded

_REFERENCE = re.compile(
    r"""
      \$(?:\{.*|\(.*|[A-Z_][A-Z0-9_]*|[a-z_][A-Za-z_]*|\d|env:.*) | .*(?:\$\{[\w.]+\}|\{\{.*\}\}).* | \{\{.*
    | <[^<>]*> | <%.* | %\(?\w*\)?[sdrv] | %[A-Z_]+% | [^{}]*\{[A-Za-z_.\[\]()!]*\}[^{}]* | [#@]\{.*
    | \[PII_[A-Z_]+_\d+\] | __[A-Z_]+__ | [\W_]* | \S{0,12}(?:\*{3}|\.\.\.|…|•••|[xX]{5})\S{0,8} | [xX]+
    | (?:~|\.\.?)?/[a-z_.-]+(?:/[\w./-]*)? | [\w./-]+\.(?:pem|key|crt|json|txt|ya?ml|p12|env|gpg|py|js|ts)
    | (?:https?|file|op|vault|arn):[^@]*
    """,
    re.VERBOSE,
)
_STAND_IN = re.compile(
    r"(?:\S*[_-])?(?:your|insert|enter|replace)[_ -].*|.*[_ -]here|\W*(?:redacted|hidden|masked|filtered)\W*"
    r"|(?:\S*[_-])?placeholder|change[_-]?(?:me|it|this)|example|dummy|todo|tbd|n/a|not set|unset"
    r"|true|false|yes|no|on|off|null|nil|none|undefined|empty|required|optional|default|auto|enabled?|disabled?"
    r"|include|omit|same-origin|inherit|read|write|bearer|basic|str|string|bytes|int|number|bool|boolean|any|text",
    re.IGNORECASE,
)
_SECRET_WORDS = re.compile(r"pass(?:w|code|phrase|$)|pwd?$|secret|token|key|cred|auth", re.IGNORECASE)
_EXPRESSION = re.compile(
    r"""
      [-+!*&]*+[A-Za-z_$@][\w$.?:>-]*+[(\[<{] | [(\[{<] | [*&!]++[A-Za-z_.]++$ | /[\^\[(\\] | \\[sdw] | &quot;
    | [A-Za-z_$][\w$]*+\??\.[A-Za-z_][\w.?]*+(?:[;=]|\|\|)
    """,
    re.VERBOSE,
)
_BRACKET_IN_PASSWORD = re.compile(r"(?=.*\d)(?=.*[A-Z])[^\s._]{2,20}[(\[{<][^\s._]{0,20}[^\s._()\[\]{}<>]")
_MEMBER = re.compile(r"[A-Za-z_$@][\w$]*+(?:(?:\??\.\#?|::|->)[A-Za-z_]\w*+)+!?")
_VARIABLES = frozenset({"value", "val", "data", "arg", "args", "input", "line", "result", "user", "unknown"})


def is_stand_in(value: str) -> bool:
    """A variable, a template's slot, a path, a mask or a keyword."""
    return len(value) < 200 and bool(_REFERENCE.fullmatch(value) or _STAND_IN.fullmatch(value))


def is_wordy(value: str) -> bool:
    """Made of words, as an identifier is, where a generated key is not."""
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", value)
    letters, vowels = sum(map(str.isalpha, value)), len(re.findall("[aeiouyAEIOUY]", value))
    return letters >= 3 * len(pieces) > 0 and vowels >= letters / 5


def is_name(value: str) -> bool:
    """Words with no digit: a variable, a setting's key or a constant."""
    return re.fullmatch(r"[A-Za-z_.:/@$-]+", value) is not None and is_wordy(value)


def looks_generated(value: str) -> bool:
    if len(value) < 8 or not value.isascii() or re.search(r" |\[\w-\w|^[\d.]*\.\d+$|^0x\w{,8}$", value):
        return False
    has_number = re.search(r"\d\d|\d[A-Za-z]", value) and not re.search(r"(?:sha|md|utf|base|int)-?\d", value)
    return bool(has_number) or (len(value) >= 16 and not is_wordy(value))


def is_expression(value: str) -> bool:
    """A call, an index or a literal of code. `Xk9(a$7b` only begins like one."""
    return bool(_EXPRESSION.match(value)) and not _BRACKET_IN_PASSWORD.fullmatch(value)


def _is_member(value: str) -> bool:
    """`config.db.password`, but not `p4ss.word`."""
    if not _MEMBER.fullmatch(value) or (len(value) >= 24 and not is_wordy(value)):
        return False
    return (is_wordy(value) and bool(_SECRET_WORDS.search(value))) or not re.search(r"\d\w", value)


def is_quoted_secret(value: str, name: str, strength: Strength) -> bool:
    if strength == "weak":
        return looks_generated(value)
    if " " in value.strip():  # a passphrase, unless it is a label or a message
        return not (_SECRET_WORDS.search(value) or re.fullmatch(r"\W*[A-Z][^\W\d]* \D*|.*[.:?] ?", value))
    repeats_name = is_name(value) and (folded(value) in folded(name) or folded(name) in folded(value))
    is_variable = re.fullmatch(
        r"[A-Z]+(?:_[A-Z0-9]+)+|(?:[A-Z][a-z]*-)+[A-Z][a-z]+", value
    ) and _SECRET_WORDS.search(value)
    return len(value) >= 3 and not (repeats_name or is_variable or value in _VARIABLES)


def is_bare_secret(value: str, strength: Strength, *, word_is_value: bool) -> bool:
    """For a value without quotes, which in code is an expression."""
    if len(value) < 4 or is_expression(value) or value in _VARIABLES:
        return False
    if _is_member(value):
        return False
    if strength == "weak":
        return looks_generated(value)
    if re.fullmatch(r"[^\W\d]+(?:509[^\W\d]*)?[12?]?", value) and (
        is_wordy(value) or len(value) < 12 or "_" in value
    ):
        if _SECRET_WORDS.search(value.rstrip("12")):
            return False
        return word_is_value or value[-1].isdigit()
    return True
