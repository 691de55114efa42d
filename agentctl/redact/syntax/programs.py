"""What the programs of a shell line make of their arguments and their input."""

import re
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import TYPE_CHECKING

from agentctl.redact.syntax import patterns
from agentctl.redact.syntax.places import SLOT, Place, Reader, by_name, each, forbidding, replacing, within
from agentctl.redact.syntax.shell import Command, Word
from agentctl.redact.syntax.urls import in_query
from agentctl.redact.syntax.xargs import Xargs

if TYPE_CHECKING:
    from agentctl.redact.syntax.nesting import Nesting

SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "bashrc", "zshrc", "profile", "envrc", "ssh", "su"})
_GREPS = frozenset({"grep", "egrep", "rg", "ag"})
_PATCHERS = frozenset({"apply_patch", "patch"})
_DATABASES = {"sqlite", "psql", "duckdb", "mysql", "mariadb"}
AWKS = {"awk", "gawk", "mawk"}
_INTERPRETERS = _DATABASES | AWKS | {"mongosh", "jq"}
_INTERPRETERS |= {"python", "node", "bun", "deno", "ruby", "php", "perl", "pwsh"}
_RUN_SCRIPTS = SHELLS | {"python", "node", "bun", "deno", "ruby", "php", "perl"}
_PROGRAMS = {"echo", "printf", "cat", "tee", "sed", "curl", "eval", "trap", "watch"}
_PROGRAMS |= SHELLS | _GREPS | _PATCHERS | _INTERPRETERS

_CODE_OPTIONS = by_name(
    {
        f"{' '.join(SHELLS)} python psql pwsh": r"-[a-zA-Z]*c|--?[cC]ommand",
        "node bun deno": r"-p?e|-p|--eval|eval",
        "ruby perl mysql mariadb": r"-[a-zA-Z]*[eE]|--execute",
        "mongosh": "--eval",
        "php": "-r",
    }
)
"""By program: the options whose argument is code."""
_WRAPPERS = re.compile(
    r"sudo|doas|env|xargs|find|time|timeout|nohup|nice|exec|command|sshpass|busybox|git|docker(-compose)?"
    r"|podman|kubectl|uvx?|npx|poetry|do|then|else|elif|if|while|until|[!{]"
)
"""Words that another program's name may follow."""
_TAKES_VALUES = by_name({"-A -B -C -m -g -t -v --glob --include --exclude --type": 1, "--arg --argjson": 2})
_FORMAT = re.compile(r"%[-\d.]*[a-z]")
_KEEP_BACKSLASHES = replacing({"\\": "\\\\"})
_BASHES = ("bash", "bashrc", "envrc")
_IN_ANY_ECHO = forbidding(
    r"\\(?:[abcefnrtuvxEU0-7\\]|\Z)", "Only bash's `echo` keeps backslashes. Use `printf '%s\\n'` instead."
)


def program_name(word: str) -> str:
    return word.rpartition("/")[2].rstrip("0123456789.")


class CommandReader:
    """Picks the syntax of each argument of a command, and of its input."""

    def __init__(self, nesting: "Nesting") -> None:
        self._nesting = nesting

    def read(self, command: Command) -> dict[int, Place]:
        """By slot: its place in the argument or the input that holds it."""
        if not any(word.slots for word in (*command.words, *command.input)):
            return {}
        program, arguments = _split(command)
        read = [(word.slots, self._input(command)(word.text)) for word in command.input]
        slots = [slot for word in arguments for slot in word.slots]
        places = self._arguments(command, program, [word.text for word in arguments])
        read.append((slots, within(places, *xargs.in_command()) if (xargs := _xargs(command)) else places))
        return {slot: place for slots, places in read for slot, place in zip(slots, places, strict=True)}

    def _output(self, command: Command) -> Reader:
        if command.output:
            return partial(self._nesting.file, command.output)
        if command.piped_to:
            return self._input(command.piped_to)
        return self._output(command.group) if command.group else self._nesting.text

    def _input(self, command: Command) -> Reader:
        if xargs := _xargs(command):
            return lambda text: each(text, *xargs.in_input())
        program, arguments = _split(command)
        # After `-` or `-s`, the operands are those of the script on the input.
        own = takewhile(lambda text: text not in ("-", "-s"), (word.text for word in arguments))
        operands = [text for text in own if not text.startswith("-")]
        if program == "tee" and operands:
            return partial(self._nesting.file, operands[0])
        if program in ("cat", "tee"):
            return self._output(command)
        if program in _PATCHERS:
            return self._nesting.patch
        if program in _DATABASES or (
            program in SHELLS | _INTERPRETERS and len(operands) == (program == "ssh")
        ):
            return partial(self._nesting.code, program)
        return self._nesting.text

    def _arguments(self, command: Command, program: str, words: list[str]) -> list[Place]:
        if program in ("echo", "printf"):
            printer = CommandReader(replace(self._nesting, printed=True))
            return self._printed(program, words, printer._output(command))
        if not program:
            return [place for word in words for place in self._nesting.argument(word)]
        places: list[Place] = []
        for at, word in enumerate(words):
            places += self._reader(program, words, at)(word) if SLOT in word else []
        return places

    def _reader(self, program: str, words: list[str], at: int) -> Reader:
        previous, flags = words[at - 1] if at else "", _flags(words)
        # After a script's name, the options are the script's own.
        has_script = program in _RUN_SCRIPTS and any(re.search(r"^-m$|^[^-].*[./]", w) for w in words[:at])
        is_code = not has_script and re.fullmatch(_CODE_OPTIONS.get(program, "(?!)"), previous)
        is_pattern = previous in ("-e", "--regexp", "--expression") or at == _first_operand(words, "-e")
        if program in ("eval", "trap"):
            return self._nesting.shell
        if program in ("watch", "ssh") or (program in SHELLS and is_code):
            return partial(self._nesting.code, program if program in SHELLS else "sh")
        if program in _GREPS and is_pattern:
            fixed = "F" in flags or "--fixed-strings" in words
            return partial(each, sought=True) if fixed else patterns.regex
        if program == "sed" and is_pattern:
            return partial(patterns.sed, edit=partial(self._substitution, words[-1]))
        if program == "perl" and is_code and words[at].startswith("s"):
            return partial(patterns.sed, edit=partial(self._substitution, words[-1]), also="$@")
        if program == "curl" and previous in ("-d", "--data", "--data-raw") and re.match(r"\w+=", words[at]):
            return lambda form: each(form, in_query)
        if program in AWKS and previous == "-v":
            return lambda assignment: each(assignment, replacing({"\\": "\\\\", "\n": "\\n"}))
        is_script = program in {"jq", *AWKS} and at == _first_operand(words, "-f")
        is_query = program in ("sqlite", "duckdb") and " " in words[at]
        if program in _INTERPRETERS and (is_code or is_script or is_query):
            return partial(self._nesting.code, program)
        return self._nesting.argument

    def _substitution(self, path: str, pattern: str, replacement: str) -> list[Place]:
        replacement = patterns.with_groups(pattern, replacement)
        # A replacement that names its own key, as in `s/^PW=.*/PW=x/`, shows the syntax by itself.
        whole = pattern.startswith("^") or bool(re.match(rf"[^{SLOT}]*[=:]", replacement))
        return replace(self._nesting, printed=True).edit(path, pattern, replacement, whole_lines=whole)

    def _printed(self, program: str, words: list[str], read: Reader) -> list[Place]:
        options = next((at for at, word in enumerate(words) if not re.fullmatch(r"-[neE-]+", word)), 0)
        if program == "echo" and "e" not in _flags(words[:options]):
            places = read(" ".join(words[options:]))
            return places if self._nesting.shell_name in _BASHES else within(places, _IN_ANY_ECHO)
        if program == "echo":
            return within(read(" ".join(words[options:]).replace("\\n", "\n")), _KEEP_BACKSLASHES)
        form, *values = words[options:] or [""]
        form = form.replace("\\n", "\n").replace("\\t", "\t")
        if SLOT in form:
            return within(read(form), replacing({"\\": "\\\\", "%": "%%"})) + each("".join(values))
        remaining, count = iter(values), len(_FORMAT.findall(form))
        if not count:
            return each("".join(values))
        form *= -(-len(values) // count)
        places = read(_FORMAT.sub(lambda _: next(remaining, ""), form))
        filled = zip(_FORMAT.findall(form), values, strict=False)
        kinds = (directive[-1] for directive, value in filled for _ in range(value.count(SLOT)))
        return [
            within([place], _KEEP_BACKSLASHES)[0] if kind == "b" else place
            for place, kind in zip(places, kinds, strict=True)
        ]


def _split(command: Command) -> tuple[str, list[Word]]:
    """The first program that is known here, behind any `sudo` or `docker exec`, and its arguments."""
    is_wrapped = False
    for at, word in enumerate(command.words):
        if "=" in word.text:
            continue
        if (program := program_name(word.text)) in _PROGRAMS:
            return program, command.words[at + 1 :]
        if not (is_wrapped := is_wrapped or bool(_WRAPPERS.fullmatch(program))):
            break
    return "", command.words


def _xargs(command: Command) -> Xargs | None:
    words = [word.text for word in command.words]
    program, arguments = _split(command)
    names = [program_name(word) for word in words[: len(words) - len(arguments) if program else None]]
    return Xargs(words[names.index("xargs") + 1 :]) if "xargs" in names else None


def _flags(words: list[str]) -> str:
    return "".join(word for word in words if re.fullmatch(r"-[a-zA-Z]+", word))


def _first_operand(words: list[str], unless: str) -> int | None:
    """Where the pattern or the script stands, unless an option supplies it."""
    at = 0
    while at < len(words) and (words[at].startswith("-") or not words[at]):  # as in `sed -i ''`
        # `-v` takes a value for awk, which is an assignment, and none for grep.
        bare = words[at] == "-v" and "=" not in "".join(words[at + 1 : at + 2])
        at += 1 + (0 if bare else _TAKES_VALUES.get(words[at], 0))
    return None if unless in words else at
