"""Values given to a sensitive name, in env, INI, YAML, JSON, code, URLs and log lines."""

import re
import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from agentctl.detect.rules.field_names import ENDINGS, QUALIFIER, Strength, folded, strength_of
from agentctl.detect.rules.rule import ESCAPED_BREAK, Extent, Rule, line_before
from agentctl.detect.rules.values import (
    is_bare_secret,
    is_expression,
    is_quoted_secret,
    is_stand_in,
    looks_generated,
)
from agentctl.detect.vocabulary import JARGON, ORDINARY

CONFIG_FILE = re.compile(r"(?i)(?:^|/)\.env(?:\.[\w.-]+)?$|\.(?:env|ini|properties|cfg)$")
"""Files in which a value runs to the end of its line."""

_TYPE = r"(?:: ?&?(?:str|[sS]tring|bytes|SecretStr|Final(?:\[str\])?|Optional\[str\]|str \| None)| string)?"
_OPERATOR = rf"""(?:\\*["'`])?\]?{_TYPE}[ \t]*(?::=|=>|\?=|[:=])[ \t]*"""
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_.-"
_NAME_AND_OPERATOR = re.compile(rf"(.+?)({QUALIFIER})({_OPERATOR})")

_BLOCK = re.compile(r"[|>][+-]?\r?\n([ \t]++)(\S[^\r\n]*+(?:\r?\n\1[^\r\n]*+)*)")
_QUOTED = re.compile(
    r"""[bru@]?(?:("{3}|'{3})\s*+(?P<long>(?s:.){1,4096}?)\s*\1"""
    r"""|(\\{1,3}["'])(?P<escaped>.{0,4096}?)\3"""
    r"""|(["'`“‘])(?P<plain>(?:\\.|(?!\5)[^\r\n”]|''(?=\w))*))"""
)
_BARE = re.compile(r"""(?:[^\s"'`&,;\\]+|[&,;](?![\w .-]{1,40}[=:]|[\s"'`&]|$)|\\(?![\\"'\s])|'(?=\w))+""")
_CLOSERS = re.compile(r"[)}](?!\w{4})|[\].:]++$")
_PLAIN_WORDS = re.compile(r"[A-Za-z]++(?: [A-Za-z]++)+(?=[ \t]*(?:[\r\n]|$))")
_ENV_VALUE = re.compile(rf"{_PLAIN_WORDS.pattern}|\S*[^\s;]")
_CODE = re.compile(r"""[\w.]+[(\[](?:["'].*|[A-Za-z_]*[)\]])?,?|[A-Za-z_.]+,|#""")
_REST_OF_LINE = re.compile(r"[^\r\n]*\S")
_WITH_ESCAPES = re.compile(r"(?:[\f\v][^ \t\r\n]*)?")
_STRING_ENDS = re.compile(r"\s*(?:[+),;%\]]|\.format|$)")
_LONG = 256
"""A bare value is read this far. One that goes on is a secret, so no text is read twice."""
# What `grep -n`, `cat -n`, a diff, a comment or a list puts before a line's first word.
_LINE_START = re.compile(
    r"(?:(?P<file>[^\s:]+?)[:-](?=\d+[:-]|$))?(?:\s*\d+[\t:→|-])?[-+<>#; \t\ufeff]*+(?:export |ENV )?"
)
_LINE_END = re.compile(r"[ \t]*(?:[\r\n\f]|$|#)")


@dataclass(frozen=True)
class _Assignment:
    text: str
    at: int
    """Where the value starts."""
    prefix: str
    """The line before the name."""
    name: str
    operator: str
    strength: Strength

    def value(self, *, in_config: bool) -> Extent | None:
        if block := _BLOCK.match(self.text, self.at):
            return block.span(2) if self.strength != "weak" or looks_generated(block[2].split()[0]) else None
        if quoted := _QUOTED.match(self.text, self.at):
            return self._quoted(quoted)
        line = _LINE_START.fullmatch(self.prefix.rpartition(ESCAPED_BREAK)[2])
        if line and (in_config or CONFIG_FILE.search(line["file"] or "")):
            return self._setting(_REST_OF_LINE)
        if line and self._is_env and ESCAPED_BREAK not in self.prefix:
            return self._setting(_ENV_VALUE)
        return (line and self._passphrase()) or self._bare(starts_line=line is not None)

    @property
    def _is_env(self) -> bool:
        return self.name.isupper() and self.operator == "="

    def _quoted(self, quoted: re.Match[str]) -> Extent | None:
        group = quoted.lastgroup or "plain"
        # In `"password=" + value` and `input("Password: ")` the quote closes a string.
        in_string = quoted[5] and self.operator[0] not in "\\\"'`" and self.prefix.count(quoted[5]) % 2
        if in_string and _STRING_ENDS.match(quoted[group]):
            return None
        return quoted.span(group) if is_quoted_secret(quoted[group], self.name, self.strength) else None

    def _setting(self, shape: re.Pattern[str]) -> Extent | None:
        """A line of configuration, where any text is a value."""
        found = shape.match(self.text, self.at)
        if found is None or _CODE.fullmatch(found[0]):
            return None
        if self.strength == "weak" and not (
            looks_generated(found[0]) or re.fullmatch(r"[^_. ]{6,}", found[0])
        ):
            return None
        rest = _WITH_ESCAPES.match(self.text, found.end())  # here `\n` is two characters of the value
        return self.at, (rest or found).end()

    def _passphrase(self) -> Extent | None:
        """In YAML, as opposed to the description of a parameter."""
        found = _PLAIN_WORDS.match(self.text, self.at)
        if found is None or self.strength != "password" or not found[0].islower():
            return None
        is_phrase = (
            len(words := found[0].split()) >= 3 and ORDINARY.isdisjoint(words) and JARGON.isdisjoint(words)
        )
        return found.span() if is_phrase and is_quoted_secret(found[0], self.name, self.strength) else None

    def _bare(self, *, starts_line: bool) -> Extent | None:
        found = _BARE.match(self.text, self.at, self.at + _LONG)
        if found is None:
            return None
        value = found[0] if re.match(r"[^)}(\[{]*+[(\[{]", found[0]) else _CLOSERS.split(found[0])[0]
        if len(value) == _LONG and not is_expression(value):
            return (_BARE.match(self.text, self.at) or found).span()
        end = self.at + len(value)
        word_is_value = self._takes_words(value, end, starts_line=starts_line)
        return (self.at, end) if is_bare_secret(value, self.strength, word_is_value=word_is_value) else None

    def _takes_words(self, value: str, end: int, *, starts_line: bool) -> bool:
        """Whether a plain word here is the value itself. In code it would be a variable or a type."""
        is_option = self.name[0] == "-" or self.prefix.endswith(("?", "&", ";"))
        if self.operator == "=" and (self._is_env or is_option):
            return True
        if self.strength != "password" or self.name.startswith(("self.", "this.")) or "_" in value:
            return False
        if starts_line:
            return _LINE_END.match(self.text, end) is not None and value[1:].islower()
        return self.operator == "=" and "(" not in self.prefix and self.text[end : end + 1] not in (",", ")")


def _read(text: str, start: int, end: int, *, fields: frozenset[str], in_config: bool) -> Iterator[Extent]:
    before = line_before(text, start)
    prefix = before.rstrip(_NAME_CHARACTERS)
    parts = _NAME_AND_OPERATOR.fullmatch(text, start, end)
    if parts is None or text.startswith(("=", ":"), end) or prefix.endswith("${"):
        return
    name = before[len(prefix) :] + parts[1]
    listed = fields and {folded(name + parts[2]), folded(name.rpartition(".")[2] + parts[2])} & fields
    if strength := "password" if listed else None if fields else strength_of(name):
        extent = _Assignment(text, end, prefix, name, parts[3], strength).value(in_config=in_config)
        if extent and not is_stand_in(text[extent[0] : extent[1]]):
            yield extent


def field_rule(fields: Sequence[str] = (), *, in_config: bool = False) -> Rule:
    """The rule for the built-in names or, given `fields`, for exactly those."""
    names = frozenset(map(folded, fields))
    spelled = "|".join("[_. -]*".join(name) for name in sorted(names))
    pattern = f"(?i:{spelled}){_OPERATOR}" if names else f"(?:{ENDINGS}){QUALIFIER}{_OPERATOR}"
    locate = partial(_read, fields=names, in_config=in_config)
    return Rule(
        "field.sensitive", "secret", "value of a sensitive name", pattern, locate=locate, layer="credential"
    )
