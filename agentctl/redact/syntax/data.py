"""Files of data and settings: YAML, CSV, XML, env files, and those of an unknown kind."""

import json
import re
from functools import partial

from agentctl.redact.syntax.places import (
    ONE_LINE,
    SLOT,
    USE_DOUBLE_QUOTES,
    Escape,
    Place,
    Reader,
    Unwritable,
    each,
    forbidding,
    lines_with_slots,
    read_matches,
    replacing,
    within,
)
from agentctl.redact.syntax.source import json_string

QUOTED = re.compile(r"""(?<!\\)"(?:\\.|[^"\\\n])*"|(?<![^\W_])'(?:''|[^'\n])*'""")
"""A string on one line. An apostrophe inside a word opens none."""

COMPOSE_FILE = re.compile(r"(?i)\bcompose(?:[.-][\w.-]{1,60})?\.ya?ml\b")
_COMPOSE_SERVICES = re.compile(r"(?m)^services:\s*\n +[\w.-]+:\s*\n(?: .*\n){0,50}? +(?:image|build):")

_YAML_LINE = re.compile(r"""(\s*(?:- +)*)((?:"[^"]*"|'[^']*'|[^\s"'#\[{](?:(?!: | #).)*?):(?: +|$))?(.*)""")
_YAML_COMMAND = re.compile(r"(?:run|script|command|cmd|entrypoint|shell):\s*")
_YAML_BLOCK = re.compile(r"[|>][+\d-]*\s*(?:#.*)?")
_YAML_FLOW = re.compile(rf"{QUOTED.pattern}|[^\s,:\[\]{{}}\"](?:(?!: )[^,\[\]{{}}])*")
_YAML_INSIDE = r":\s|\s#|[\r\n\t]"
_YAML_START = r"""|^[\s!&*{}\[\]#|>@`"'%,]|^[?:-](?:\s|$)"""
_YAML_END = r"|[:\s]$"

_ENV_PART = re.compile(rf"""(?P<comment>(?<!\S)#.*)|(?<==)(?:"(?:\\.|[^"\\])*+"|'[^']*+')|{QUOTED.pattern}""")
_ENV_SPECIAL = {
    "": re.compile(r"""[\s$&#'"`\\;|<>()]|(?:^|:)~"""),
    '"': re.compile(r'["$`\\\r]'),
    "'": re.compile(r"['\r]|\\\\|\\\Z|\$\{"),  # python-dotenv reads `\\` and `${A}` even here
}
"""By the quote around a value: what some reader does not take as it is."""

_TEXT_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_XML = re.compile(r"<!\[CDATA\[(?:(?!\]\]>).)*|<[A-Za-z?][^<>]*+", re.DOTALL)


def _quoted_if(special: str, value: str) -> str:
    return json.dumps(value, ensure_ascii=False) if re.search(special, value) else value


def _yaml_scalar(text: str, read: Reader, also: str = "") -> list[Place]:
    text = text.strip()
    if text.startswith('"'):
        return within(read(text[1:].replace('\\"', '"')), json_string)
    if text.startswith("'"):
        return within(read(text[1:].replace("''", "'")), ONE_LINE, replacing({"'": "''"}))
    scalar, _, comment = f" {text}".partition(" #")
    scalar = scalar.strip()
    special = _YAML_INSIDE + also + _YAML_START * scalar.startswith(SLOT) + _YAML_END * scalar.endswith(SLOT)
    escape = partial(_quoted_if, special) if scalar == SLOT else forbidding(special, USE_DOUBLE_QUOTES)
    return within(read(scalar), escape) + each(comment, ONE_LINE)


def yaml(text: str, shell: Reader, *in_values: Escape) -> list[Place]:
    """`shell` reads the values of keys such as `run`. `in_values` are for the program that loads the file."""

    def loaded(read: Reader) -> Reader:
        return lambda value: within(read(value), *in_values)

    places: list[Place] = []
    block_parent: int | None = None
    read = plain = loaded(unknown)
    for line in text.split("\n"):
        indent = len(line) - len(line.lstrip())
        if block_parent is not None and (indent > block_parent or not line.strip()):
            places += within(read(line), replacing({"\n": "\n" + line[:indent]})) if SLOT in line else []
            continue
        lead, key, value = next(_YAML_LINE.finditer(line)).groups("")
        block_parent = (len(lead) if key else indent) if _YAML_BLOCK.fullmatch(value) else None
        read = loaded(shell) if _YAML_COMMAND.fullmatch(key) else plain
        if SLOT not in line:
            continue
        places += _yaml_scalar(key.rstrip().removesuffix(":"), each)
        if value.startswith(("[", "{")):
            places += read_matches(
                value, _YAML_FLOW, lambda m: _yaml_scalar(m[0], plain, r"|[,?\[\]{}]|^:"), each
            )
        else:
            places += _yaml_scalar(value, read)
    return places


def is_compose(name: str, text: str) -> bool:
    """For a YAML file."""
    return bool(COMPOSE_FILE.search(name) or _COMPOSE_SERVICES.search(text))


def table(text: str, delimiters: str = ",;") -> list[Place]:
    """CSV. The delimiter is the one of `delimiters` that the text has most of."""
    delimiter = max(delimiters, key=text.count)
    special, doubled = re.compile(f'[{delimiter}"\r\n]'), replacing({'"': '""'})
    in_part = forbidding(special.pattern, "Put the whole cell in double quotes.")

    def whole_cell(value: str) -> str:
        return f'"{doubled(value)}"' if special.search(value) else value

    def cell(match: re.Match[str]) -> list[Place]:
        return each(match[0], doubled if match[0][0] == '"' else whole_cell if match[0] == SLOT else in_part)

    return read_matches(text, re.compile(f'"(?:[^"]|"")*"?|[^{delimiter}\r\n]+'), cell, each)


def xml(text: str) -> list[Place]:
    attribute = replacing(_TEXT_ENTITIES | {'"': "&quot;", "'": "&#39;"})

    def markup(match: re.Match[str]) -> list[Place]:
        is_data = match[0].startswith("<!")
        return each(match[0], forbidding(r"\]\]>", "Put it outside CDATA.") if is_data else attribute)

    return read_matches(text, _XML, markup, lambda prose: each(prose, replacing(_TEXT_ENTITIES)))


def _in_env(quote: str, value: str) -> str:
    if not _ENV_SPECIAL[quote].search(value):
        return value
    for other, name in (("'", "single"), ('"', "double")):
        if not _ENV_SPECIAL[other].search(value):
            raise Unwritable(
                f"Put the variable's whole value in {name} quotes, which a shell, dotenv and Compose read "
                "alike. For `docker run --env-file`, an unquoted value is plain text."
            )
    raise Unwritable(
        "No quoting of it means the same to a shell, dotenv and Compose. Pass it as an argument to a "
        "script that writes it for the program that reads this file."
    )


def env(text: str, *, bare_is_plain: bool = False) -> list[Place]:
    """Readers of env files share no escapes, so a value goes only where they all take it as it is."""

    def part(match: re.Match[str]) -> list[Place]:
        return each(match[0], ONE_LINE if match["comment"] else partial(_in_env, match[0][0]))

    bare = ONE_LINE if bare_is_plain else partial(_in_env, "")
    return read_matches(text, _ENV_PART, part, lambda rest: each(rest, bare))


def unknown(text: str) -> list[Place]:
    """In a syntax that is not known, a value that could end its quotes is not written."""

    def check(quote: str, value: str) -> str:
        if re.search(rf"[{quote}\\\r\n]", value):
            raise Unwritable(
                "The syntax around it is not known. Use the other kind of quotes, or pass it in a variable "
                "or an argument to a script that writes it."
            )
        return value

    def quoted(match: re.Match[str]) -> list[Place]:
        return each(match[0], partial(check, match[0][0]))

    return [place for line in lines_with_slots(text) for place in read_matches(line, QUOTED, quoted, each)]
