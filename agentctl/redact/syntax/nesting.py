"""Which syntax lies inside which: SQL in an argument, JSON in a here-document, Python in a patch."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import TypeVar

from agentctl.redact.syntax import data, patterns, source
from agentctl.redact.syntax.places import (
    SLOT,
    Place,
    Reader,
    each,
    read_matches,
    replacing,
    unchanged_by,
    within,
)
from agentctl.redact.syntax.shell import Command, ShellLine, Word
from agentctl.redact.syntax.urls import in_query

Surroundings = Callable[[str], tuple[str, str] | None]
"""What stands before and after a fragment on its lines, if the conversation shows that."""


_T = TypeVar("_T")


def _by_name(table: dict[str, _T]) -> dict[str, _T]:
    return {name: value for names, value in table.items() for name in names.split()}


_LANGUAGES = _by_name(
    {
        "json jsonl ndjson jsonc ipynb har jq": source.JSON,
        "sql sqlite psql duckdb": source.SQL,
        "mysql mariadb": source.MYSQL,
        "py pyi python": source.PYTHON,
        "js mjs cjs jsx ts mts cts tsx json5 lua node bun deno mongosh awk gawk mawk": source.JAVASCRIPT,
        "c h cc cpp hpp cs go java rs scala swift zig": source.C_LIKE,
        "kt kts groovy gradle dart": source.KOTLIN,
        "rb ruby": source.RUBY,
        "php": source.PHP,
        "pl pm perl": source.PERL,
        "toml": source.TOML,
        "tf tfvars hcl": source.HCL,
        "ps1 pwsh powershell": source.POWERSHELL,
    }
)
"""By a file's suffix, and by the program that runs it."""
_DATA: dict[str, Reader] = _by_name(
    {
        "csv": data.table,
        "tsv": partial(data.table, delimiters="\t"),
        "xml svg plist csproj xhtml": data.xml,
        "env": data.env,
        "txt md markdown rst adoc log pem key eml": each,
    }
)
_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "bashrc", "zshrc", "profile", "envrc", "ssh", "su"})
_GREPS = frozenset({"grep", "egrep", "rg", "ag"})
_PATCHERS = frozenset({"apply_patch", "patch"})
_INTERPRETERS = {"sqlite", "psql", "duckdb", "mysql", "mariadb", "mongosh", "jq", "awk", "gawk", "mawk"}
_INTERPRETERS |= {"python", "node", "bun", "deno", "ruby", "php", "perl", "pwsh"}
_RUN_SCRIPTS = _SHELLS | {"python", "node", "bun", "deno", "ruby", "php", "perl"}
_PROGRAMS = {"echo", "printf", "cat", "tee", "sed", "curl", "eval", "watch"}
_PROGRAMS |= _SHELLS | _GREPS | _PATCHERS | _INTERPRETERS

_CODE_OPTIONS = _by_name(
    {
        f"{' '.join(_SHELLS)} python psql pwsh": r"-[a-zA-Z]*c|--?[cC]ommand",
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

_JSON = re.compile(r"""\s*(?:\[\s*)*(?:\{\s*"|\[\s*")""")
_SQL = re.compile(
    r"(?is)\s*(?:begin;\s*)?(?:select\b.{0,2000}?\b(?:from|where)\b|insert\s+into|delete\s+from"
    r"|update\s+\S+\s+set|(?:create|alter)\s+(?:table|user|role))"
)
_RUNS_SHELL = re.compile(
    r"""(?:\b(?:system|popen|getoutput|execSync|subprocess\.\w+)\(|\b(?:command|cmd)["']?\s*:)\s*$"""
)
_SCRIPT = re.compile(r"(?is)(?<=<script>)(?:(?!</script>).)*")
_PATCHED_FILE = re.compile(r"(?m)^(?:\*\*\* (?:Add|Update) File: |\+\+\+ )(\S[^\t\n]*)")
_EXEC_FORM = re.compile(r'(?m)^[A-Z]+ +\[ *".*')
_FORMAT = re.compile(r"%[-\d.]*[a-z]")


def _program(word: str) -> str:
    return word.rpartition("/")[2].rstrip("0123456789.")


def file_kind(path: str) -> str:
    name = PurePosixPath(path).name.lower()
    if known := re.match(r"\.(env)\.|(dockerfile|makefile)\b", name):
        return known[1] or known[2]
    return name.rpartition(".")[2] if "." in name else ""


class Nesting:
    """Reads texts whose parts are in other syntaxes."""

    def __init__(self, surroundings: Surroundings = lambda _: None) -> None:
        self._surroundings = surroundings

    def text(self, text: str, otherwise: Reader = each) -> list[Place]:
        """A string that nothing declares the syntax of."""
        if SLOT not in text or text == SLOT:
            return each(text)
        if text.lstrip().startswith(("*** Begin Patch", "diff --git ", "--- a/")):
            return self.patch(text)
        is_json = _JSON.match(text) and text.rstrip().endswith(("}", "]"))
        language = source.JSON if is_json else source.SQL if _SQL.match(text) else None
        return language.read(text, self._literal) if language else otherwise(text)

    def _literal(self, text: str, before: str) -> list[Place]:
        """What a string in a program holds. Quotes within it may be those of yet another language."""
        return self.shell(text) if _RUNS_SHELL.search(before) else self.text(text, data.unknown)

    def code(self, kind: str, text: str) -> list[Place]:
        """`kind` is a file's suffix or a program's name."""
        if SLOT not in text:
            return []
        if not kind and (shebang := re.match(r"#!(?:\S*env +)?(\S+)", text)):
            kind = _program(shebang[1])
        if kind in _SHELLS:
            return self.shell(text)
        if kind in _LANGUAGES:
            return _LANGUAGES[kind].read(text, self._literal)
        if kind in ("html", "htm"):
            return read_matches(text, _SCRIPT, lambda script: self.code("js", script[0]), data.xml)
        if kind in ("yaml", "yml"):
            return data.yaml(text, self.shell)
        if kind == "dockerfile":
            return read_matches(text, _EXEC_FORM, lambda words: self.code("json", words[0]), self.shell)
        if kind in ("makefile", "mk"):
            return within(self.shell(text), replacing({"$": "$$"}))
        return _DATA[kind](text) if kind in _DATA else self.text(text, data.unknown)

    def file(self, path: str, text: str) -> list[Place]:
        places = self.code(file_kind(path), text)
        return [place._replace(file=path, in_file=len(place.escapes), sought=False) for place in places]

    def edit(self, path: str, old: str, new: str, *, whole_lines: bool = True) -> list[Place]:
        """`new` takes the place of `old`, which may begin inside a string or a cell."""
        around = self._surroundings(old)
        places = self.file(path, f"{around[0]}{new}{around[1]}" if around else new)
        if around or whole_lines:
            return places
        remedy = "Replace the whole line, or use the tool that edits files."
        return [p._replace(escapes=(unchanged_by(p.escapes, remedy),), in_file=1) for p in places]

    def patch(self, text: str, path: str = "") -> list[Place]:
        """Codex's patch format, or a unified diff."""
        first, *rest = _PATCHED_FILE.split(text)
        places = self._hunks(path, first)
        for name, hunks in zip(rest[::2], rest[1::2], strict=True):
            places += each(name) + self._hunks(name.strip(), hunks)
        return places

    def _hunks(self, path: str, text: str) -> list[Place]:
        lines = [
            (line[0], line[1:]) if line.startswith(("+", "-", " ")) else ("", line)
            for line in text.split("\n")
        ]
        # Each side is read on its own, so that a line that opens a string is not counted twice.
        old, new = (
            iter(self.file(path, "\n".join(line for mark, line in lines if mark in marks)))
            for marks in (("-", " "), ("+", " "))
        )
        places = []
        for mark, line in lines:
            for _ in range(line.count(SLOT)):
                sides = [next(side) for side, own in ((old, "-"), (new, "+")) if mark in (own, " ")]
                places += within(sides[-1:], replacing({"\n": f"\n{mark}"})) or [Place(sought=True)]
        return places

    def shell(self, text: str) -> list[Place]:
        line = ShellLine(text)
        inner = {slot: place for command in line.commands for slot, place in self._command(command).items()}
        return [within([inner.get(n, Place())], *quoting)[0] for n, quoting in enumerate(line.quoting)]

    def argv(self, arguments: Sequence[str]) -> list[Place]:
        """A command that no shell reads."""
        words, count = [], 0
        for argument in arguments:
            words.append(Word(argument, list(range(count, count := count + argument.count(SLOT)))))
        inner = self._command(Command(words))
        return [inner.get(slot, Place()) for slot in range(count)]

    def _command(self, command: Command) -> dict[int, Place]:
        """By slot: its place in the argument or the input that holds it."""
        if not any(word.slots for word in (*command.words, *command.input)):
            return {}
        program, arguments = _split(command)
        read = [(word.slots, self._input(command)(word.text)) for word in command.input]
        slots = [slot for word in arguments for slot in word.slots]
        read.append((slots, self._arguments(command, program, [word.text for word in arguments])))
        return {slot: place for slots, places in read for slot, place in zip(slots, places, strict=True)}

    def _output(self, command: Command) -> Reader:
        if command.output:
            return partial(self.file, command.output)
        return self._input(command.piped_to) if command.piped_to else self.text

    def _input(self, command: Command) -> Reader:
        program, arguments = _split(command)
        operands = [word.text for word in arguments if not word.text.startswith("-")]
        if program == "tee" and operands:
            return partial(self.file, operands[0])
        if program in ("cat", "tee"):
            return self._output(command)
        if program in _PATCHERS:
            return self.patch
        is_database = _LANGUAGES.get(program) in (source.SQL, source.MYSQL)
        if is_database or (program in _SHELLS | _INTERPRETERS and len(operands) == (program == "ssh")):
            return partial(self.code, program)
        return self.text

    def _arguments(self, command: Command, program: str, words: list[str]) -> list[Place]:
        if program in ("echo", "printf"):
            return self._printed(program, words, self._output(command))
        if not program:
            return [place for word in words for place in self.text(word)]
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
        if program in ("eval", "watch", "ssh") or (program in _SHELLS and is_code):
            return self.shell
        if program in _GREPS and is_pattern:
            fixed = "F" in flags or "--fixed-strings" in words
            return partial(each, sought=True) if fixed else patterns.regex
        if program == "sed" and is_pattern:
            return partial(patterns.sed, edit=partial(self._substitution, words[-1]))
        if program == "perl" and is_code and words[at].startswith("s"):
            return partial(patterns.sed, edit=partial(self._substitution, words[-1]), also="$@")
        if program == "curl" and previous in ("-d", "--data", "--data-raw") and re.match(r"\w+=", words[at]):
            return lambda form: each(form, in_query)
        is_script = program in ("jq", "awk", "gawk", "mawk") and at == _first_operand(words, "-f")
        is_query = program in ("sqlite", "duckdb") and " " in words[at]
        if program in _INTERPRETERS and (is_code or is_script or is_query):
            return partial(self.code, program)
        return self.text

    def _substitution(self, path: str, pattern: str, replacement: str) -> list[Place]:
        # A replacement that names its own key, as in `s/^PW=.*/PW=x/`, shows the syntax by itself.
        whole = pattern.startswith("^") or bool(re.match(rf"[^{SLOT}]*[=:]", replacement))
        return self.edit(path, pattern, replacement, whole_lines=whole)

    def _printed(self, program: str, words: list[str], read: Reader) -> list[Place]:
        options = next((at for at, word in enumerate(words) if not re.fullmatch(r"-[neE-]+", word)), 0)
        if program == "echo" and "e" not in _flags(words[:options]):
            return read(" ".join(words[options:]))
        if program == "echo":
            return within(read(" ".join(words[options:]).replace("\\n", "\n")), replacing({"\\": "\\\\"}))
        form, *values = words[options:] or [""]
        form = form.replace("\\n", "\n").replace("\\t", "\t")
        if SLOT in form:
            return within(read(form), replacing({"\\": "\\\\", "%": "%%"})) + each("".join(values))
        remaining, count = iter(values), len(_FORMAT.findall(form))
        if not count:
            return each("".join(values))
        return read(_FORMAT.sub(lambda _: next(remaining, ""), form * -(-len(values) // count)))


def _split(command: Command) -> tuple[str, list[Word]]:
    """The first program that is known here, behind any `sudo` or `docker exec`, and its arguments."""
    is_wrapped = False
    for at, word in enumerate(command.words):
        if "=" in word.text:
            continue
        if (program := _program(word.text)) in _PROGRAMS:
            return program, command.words[at + 1 :]
        if not (is_wrapped := is_wrapped or bool(_WRAPPERS.fullmatch(program))):
            break
    return "", command.words


def _flags(words: list[str]) -> str:
    return "".join(word for word in words if re.fullmatch(r"-[a-zA-Z]+", word))


_TAKES_VALUES = _by_name({"-A -B -C -m -g -t -v --glob --include --exclude --type": 1, "--arg --argjson": 2})


def _first_operand(words: list[str], unless: str) -> int | None:
    """Where the pattern or the script stands, unless an option supplies it."""
    at = 0
    while at < len(words) and (words[at].startswith("-") or not words[at]):  # as in `sed -i ''`
        # `-v` takes a value for awk, which is an assignment, and none for grep.
        bare = words[at] == "-v" and "=" not in "".join(words[at + 1 : at + 2])
        at += 1 + (0 if bare else _TAKES_VALUES.get(words[at], 0))
    return None if unless in words else at
