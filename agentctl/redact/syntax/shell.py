"""Splits a shell line into commands and words, and notes the quoting around each slot.

The guards' parser tells what a line would run, and refuses what it cannot read. This one has to read
any line, and needs only its quoting.
"""

import re
import shlex
from dataclasses import dataclass, field

from agentctl.redact.syntax.places import SLOT, Escape, backslashed, forbidding, replacing

_OPERATOR = re.compile(
    rf"(?P<space>(?:[ \t\r]|\\\n)+|\(\([^(){SLOT}]*+\)\))"  # in arithmetic, `<<` is no here-document
    r"|(?P<comment>#[^\n]*)|(?P<string><<<)|(?P<document><<-?)"
    r"|(?P<output>1?>[>|]?(?![&(])|&>>?)|(?P<other>\d*[<>]+&?(?!\())|(?P<pipe>\|(?!\|)&?\s*?(?=\S|\n))"
    r"|(?P<end>[\n;()]|&&?|\|\|)"
)
_BARE = re.compile(rf"[^\s;&|()<>'\"\\$`{SLOT}]+")
_EXPANDING = re.compile(rf"[^\"\\$`{SLOT}]+")
_EXPANSION = re.compile(r"\$(?:\(\((?:[^()]|\([^()]*+\))*\)\)|\{[^{}]*+\}|\w+)")
_SINGLE = re.compile(r"'([^']*+)'?|\$'((?:\\.|[^\\'])*)'?", re.DOTALL)

_COMPOUNDS = {"{": "}", "if": "fi", "case": "esac"} | dict.fromkeys(("for", "while", "until"), "done")
"""The word that closes each."""
_BEFORE_A_COMMAND = frozenset({"{", "if", "then", "elif", "else", "while", "until", "do", "!", "time"})

_IN_SINGLE = replacing({"'": "'\\''"})
_IN_ANSI = backslashed("\\'")
_IN_DOUBLE = backslashed('\\"$`')
_IN_DOCUMENT = _IN_BACKTICKS = backslashed("\\$`")
_IN_COMMENT = forbidding(r"\n", "Take it out of the comment.")
_IN_EXPANSION = forbidding(r"[^\w@.+ -]", "Assign it to a variable first, and use that in the expansion.")


def _bare(value: str) -> str:
    return value if re.fullmatch(r"[\w@%+=:,./-]+", value) else shlex.quote(value)


@dataclass
class Word:
    """An argument or a here-document, as its program gets it."""

    text: str = ""
    slots: list[int] = field(default_factory=list)
    """The number, within the whole line, of each slot in `text`."""


@dataclass
class Command:
    """A simple command."""

    words: list[Word] = field(default_factory=list)
    input: list[Word] = field(default_factory=list)
    """Its here-documents and here-strings."""
    output: str = ""
    """The file that it writes to."""
    piped_to: "Command | None" = None
    group: "Command | None" = None
    """The end of the braces, loop or the like around it, which has their redirection or pipe."""


class _Groups:
    """The compound commands that are open, which give each command inside them its `group`."""

    def __init__(self) -> None:
        self._open: list[tuple[str, list[Command]]] = []

    @property
    def awaited(self) -> str:
        """What closes the innermost."""
        return self._open[-1][0] if self._open else ""

    def note_member(self, command: Command) -> None:
        if self._open and command.group is None:
            self._open[-1][1].append(command)

    def note_word(self, command: Command) -> None:
        if all(word.text in _BEFORE_A_COMMAND for word in command.words[-8:-1]):
            self._note(command.words[-1].text, _COMPOUNDS.get(command.words[-1].text), command)

    def note_operator(self, operator: str, following: Command) -> None:
        self._note(operator, ")" if operator == "(" else None, following)

    def _note(self, text: str, closer: str | None, command: Command) -> None:
        if closer:
            self._open.append((closer, []))
        elif text and text == self.awaited:
            for member in self._open.pop()[1]:
                member.group = None if member is command else command


class ShellLine:
    """The commands of a line, those in substitutions too, and each slot's escapes."""

    def __init__(self, text: str) -> None:
        self.commands: list[Command] = []
        self.quoting: list[tuple[Escape, ...]] = []
        self._text, self._at = text, 0
        self._around: tuple[Escape, ...] = ()
        self._documents: list[tuple[Word, str, bool]] = []
        """Those that begin after this line: each with its delimiter, and whether that is quoted."""
        self._read_commands()

    def _add(self, word: Word, text: str, *escapes: Escape) -> None:
        word.text += text
        for _ in range(text.count(SLOT)):
            word.slots.append(len(self.quoting))
            self.quoting.append((*escapes, *self._around))

    def _take(self, pattern: re.Pattern[str], end: int | None = None) -> re.Match[str] | None:
        match = pattern.match(self._text, self._at, len(self._text) if end is None else end)
        self._at = match.end() if match else self._at
        return match

    def _read_commands(self, closing: str = "") -> None:
        self.commands.append(command := Command())
        groups, role = _Groups(), None
        while self._at < len(self._text):
            if closing and not (closing == ")" and groups.awaited) and self._text[self._at] == closing:
                self._at += 1
                return
            start, operator = self._at, self._take(_OPERATOR)
            if operator is None:
                word = self._read_word(closing)
                self._assign(command, role, word, quoted=word.text != self._text[start : self._at])
                if role is None:
                    groups.note_word(command)
                role = None
            elif operator.lastgroup == "comment":
                self._add(Word(), operator[0], _IN_COMMENT)
            elif operator.lastgroup in ("pipe", "end"):
                groups.note_member(command)
                if operator[0] == "\n":
                    self._read_documents()
                awaits_command = not command.words and any(c.piped_to is command for c in self.commands[-2:])
                if not (awaits_command and operator[0] == "\n"):
                    previous, command = command, Command()
                    previous.piped_to = command if operator.lastgroup == "pipe" else None
                    self.commands.append(command)
                groups.note_operator(operator[0], command)
            elif operator.lastgroup != "space":
                role = operator.lastgroup

    def _assign(self, command: Command, role: str | None, word: Word, quoted: bool) -> None:
        if role is None:
            command.words.append(word)
        elif role == "output":
            command.output = word.text
        elif role == "string":
            command.input.append(word)
        elif role == "document":
            command.input.append(Word())
            self._documents.append((command.input[-1], word.text, quoted))

    def _read_word(self, closing: str) -> Word:
        word, start = Word(), self._at
        while self._at < len(self._text) and (character := self._text[self._at]) != closing:
            if match := self._take(_BARE):
                word.text += match[0]
            elif match := self._take(_SINGLE):
                self._add(word, match[1] or match[2] or "", _IN_SINGLE if character == "'" else _IN_ANSI)
            elif character == '"':
                self._at += 1
                self._read_expanding(word, len(self._text), in_quotes=True)
            elif character in f"\\$`{SLOT}" or self._text.startswith(("<(", ">("), self._at):
                self._read_special(word, _bare, "''", escapable=None)
            else:
                break
        self._at = max(self._at, start + 1)
        return word

    def _read_expanding(self, word: Word, end: int, *, in_quotes: bool) -> None:
        """Inside double quotes, or a here-document whose delimiter is not quoted."""
        while self._at < end:
            if match := self._take(_EXPANDING, end):
                word.text += match[0]
            elif self._text[self._at] != '"':
                escape, gap = (_IN_DOUBLE, '""') if in_quotes else (_IN_DOCUMENT, "${_:0:0}")
                self._read_special(word, escape, gap, escapable="\\$`\n" + '"' * in_quotes)
            else:
                self._at += 1
                if in_quotes:
                    return
                word.text += '"'

    def _read_special(self, word: Word, escape: Escape, gap: str, escapable: str | None) -> None:
        """`gap` ends a variable's name and adds nothing."""
        character, following = self._text[self._at], self._text[self._at + 1 : self._at + 2]
        if match := self._take(_EXPANSION):
            self._add(word, match[0], _IN_EXPANSION)
            if match[0][-1] not in ")}" and self._text.startswith(SLOT, self._at):
                self._at += 1
                self._add(word, SLOT, escape, gap.__add__)
        elif character == "`":
            around, self._around = self._around, (_IN_BACKTICKS, *self._around)
            self._at += 1
            self._read_commands("`")
            self._around = around
        elif character in "$<>" and following == "(":
            self._at += 2
            self._read_commands(")")
        elif character == "\\" and following != SLOT and (escapable is None or following in escapable):
            self._at += 2
            word.text += following.strip("\n")
        elif character == "$" and following == SLOT:
            self._at += 2
            self._add(word, f"${SLOT}", forbidding("", "Write `\\$` or use single quotes before it."))
        else:
            self._at += 1
            self._add(word, character, escape)

    def _read_documents(self) -> None:
        documents, self._documents = self._documents, []
        for word, delimiter, quoted in documents:
            ending = re.compile(rf"^\t*{re.escape(delimiter)}\r?$|\Z", re.MULTILINE)
            end, after = next(ending.finditer(self._text, min(self._at, len(self._text)))).span()
            if quoted:
                self._add(word, self._text[self._at : end])
            else:
                self._read_expanding(word, end, in_quotes=False)
            self._add(Word(), self._text[max(end, self._at) : after])
            self._at = max(self._at, after)
