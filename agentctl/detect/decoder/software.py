"""Tells talk of software from talk of people: a model takes many a tool's name for a person's."""

import re

from agentctl.detect.rules.rule import line_before, preceded_by
from agentctl.detect.vocabulary import JARGON, NAMED_THINGS, TOOLS, TOOLS_OR_PEOPLE

_SYNTAX = re.compile(r"[`{}=]|[a-z]_[a-z]|\w\(\S|//\s|\*\*|\s--\w|\w {3,}\w")
_BRACKETS = re.compile(r"[=_{}\[\]<>`→]|\w\(")
_RUNNING_TEXT = re.compile(r"[^\W\d]{2} [^\W\d]|[\u0e00-\u0eff\u3040-\u9fff]")
_ADDRESSED = re.compile(r"(?i)\b(?:tell|told|call|email|thanks?|hi|dear|cc|ping)[,.]? $")
_CLAUDES = TOOLS | {"code", "agent"}
_ACTS = re.compile(r" (?:said|says|asked|wrote|wants|thinks|told|owns)\b")
_NEXT_WORD = re.compile(r"(?:[-–][A-Z]\w+){0,2}(?:['’]s)? ([^\W\d_]+)")
_FONTS = re.compile(r"(?i)font(?:[-_]?(?:family|name|face)[\w-]*)?[\"']?\s*[:=][^;:=<>{}()]*$|\?family=\S*$")
_REACH = 120
_COMMENT = re.compile(r"(?m)^[ \t]*(?:#|//|/?\*)")
_STATEMENT = re.compile(
    r"(?m)^[ \t]*(?:#(?:include|define|undef|ifn?def) |/\*|}"
    r"|(?:def|import|from|return|class|func|type|const|let|pub|use) |[\w.$-]+(?: :?= |\(|: [^\n]{0,80};))"
)
_MODULE = re.compile(r"(?m)(?:^[ \t]*(?:import|from|use) |github\.com/[\w-]{1,39}/)(\w+)")
_FEWEST_LINES = 20
_CREDITS = "by|from|thanks|ask|asked|cc|todo|fixme|authors?|copyright|contact"


def is_product(name: str) -> bool:
    """A name that no context makes a person's: `Apache Kafka`, `Claude Sonnet`."""
    first, *rest = name.lower().split() or [""]
    return bool(rest) and (TOOLS.issuperset([first, *rest]) or (first == "claude" and rest[0] in _CLAUDES))


def is_software(text: str, start: int, end: int) -> bool:
    """`Jenkins` is a person, unless the words around it are about software and do not treat it as one."""
    name = text[start:end].lower()
    if _ADDRESSED.search(text, max(0, start - 12), start) or _ACTS.match(text, end):
        return False
    if _FONTS.search(line_before(text, start, _REACH)):
        return True
    if name in TOOLS_OR_PEOPLE:
        following = re.findall(r"\w+", text[end : end + 24])[:1]
        return not (TOOLS.isdisjoint(_words_around(text, start, end)) and JARGON.isdisjoint(following))
    return name in TOOLS


def word_after(text: str, end: int) -> str:
    """What a name qualifies, as in `Bellman-Ford algorithm` or `Euler's formula`."""
    found = _NEXT_WORD.match(text, end)
    return found[1] if found else ""


def is_source_code(text: str) -> bool:
    """A file's worth of lines, many of them statements. Comments alone would make Markdown code."""
    if (lines := text.count("\n")) < _FEWEST_LINES:
        return False
    statements = len(_STATEMENT.findall(text))
    return 8 * (statements + min(statements, len(_COMMENT.findall(text)))) >= lines


def in_comment(code: str, position: int) -> bool:
    return _COMMENT.match(line_before(code, position)) is not None


def is_eponym(code: str, start: int, end: int) -> bool:
    """For a name with no space: `Euler's formula`, or `Diffie-Hellman` where nobody acts or is credited."""
    is_someone = preceded_by(_CREDITS, code, start, 24) or _ACTS.match(code, end)
    return ("-" in code[start:end] and not is_someone) or word_after(code, end).lower() in NAMED_THINGS


def modules_in(code: str) -> set[str]:
    """In lower case, what the code imports and the repositories that it links to."""
    return {name.lower() for name in _MODULE.findall(code)}


def technicality(text: str, start: int, end: int) -> int:
    """How many signs there are that the text around this extent is code, or is about software."""
    around = set(_words_around(text, start, end))
    has_syntax = _SYNTAX.search(text, max(0, start - _REACH), end + _REACH) is not None
    return has_syntax + len(around & TOOLS) + len(around & JARGON)


def in_prose(text: str, start: int, end: int) -> bool:
    """Whether the line is made of sentences, and they are not mainly about software."""
    line = line_before(text, start, 40) + text[end : end + 40].partition("\n")[0]
    return (
        bool(_RUNNING_TEXT.search(line)) and not _BRACKETS.search(line) and technicality(text, start, end) < 2
    )


def _words_around(text: str, start: int, end: int) -> list[str]:
    return re.findall(r"\w+", f"{text[max(0, start - _REACH) : start]} {text[end : end + _REACH]}".lower())
