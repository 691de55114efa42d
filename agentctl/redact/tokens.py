"""What a placeholder looks like, and the manglings in which a model may write it back."""

import re
from collections.abc import Iterator

GUIDANCE = (
    "Privacy note: personal data and credentials in this conversation have been replaced by placeholders "
    "of the form [PII_<KIND>_<number>]. Each one always stands for the same real value. Treat it as that "
    "value, and copy it exactly, brackets included, into replies, files and tool calls: it is swapped back "
    "before anyone reads it or any tool runs. Do not guess what it hides, invent others, or remark on them."
)

_LONGEST_LABEL = 40


def kind_of(label: str) -> str:
    """A detector's label as it stands in a token. Each word starts with a letter, so the number is plain."""
    words = re.findall(r"[A-Z][A-Z0-9]*", label.upper()[:_LONGEST_LABEL])
    return "_".join(words) or "DATA"


def token(kind: str, number: int) -> str:
    return f"[PII_{kind}_{number}]"


def _spellings(backslash: str) -> str:
    """Bracketed in any case, bracketed with Markdown's or a regex's escapes, URL-encoded, or bare."""
    joint = f"(?:{backslash})?_"
    name = rf"PII(?:{joint}[A-Z][A-Z0-9]{{0,39}}){{1,20}}{joint}[0-9]{{1,6}}"
    return rf"(?i:\[{name}\]|{backslash}\[{name}{backslash}\]|%5B{name}%5D)|{name}"


def _beginnings(backslash: str) -> str:
    """The end of a text, where more text could still make it one of the spellings."""
    name = r"P(?:I(?:I(?:[_\\][A-Z0-9_\\]{0,90}(?:%5?)?)?)?)?"
    return rf"(?:(?i:(?:(?:{backslash})?\[|%5B)(?:{name})?)|{name}|{backslash}|\\|%5?)\Z"


def _streaming(backslash: str) -> re.Pattern[str]:
    # The look-ahead lets the engine pass over ordinary characters at one test each.
    return re.compile(
        rf"(?=[\[\\%P])(?:(?P<unfinished>{_beginnings(backslash)})|{_spellings(backslash)})", re.A
    )


SPELLING = re.compile(_spellings(r"\\"), re.ASCII)
IN_TEXT = _streaming(r"\\")
IN_JSON = _streaming(r"\\\\")


def canonical(spelling: str) -> str:
    """The token that a spelling stands for."""
    name = spelling.upper().removeprefix("%5B").removesuffix("%5D").replace("\\", "").strip("[]")
    return f"[{name}]"


def may_hold_token(text: str) -> bool:
    return "pii" in text.lower()


def spellings_in(text: str) -> Iterator[re.Match[str]]:
    return SPELLING.finditer(text) if may_hold_token(text) else iter(())
