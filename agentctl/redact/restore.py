"""Placeholders back into real values, in a text that arrives in pieces."""

import json
import re
from collections.abc import Mapping

from agentctl.redact import tokens

_ESCAPE = re.compile(
    r"\\\\|\\u00(?P<plain>5[bBdDfF]|3[0-9]|[46][1-9a-fA-F]|[57][0-9aA])|(?P<cut>\\(?:u\w{0,3})?\Z)"
)


class Restorer:
    """Whatever the cuts, the pieces that come out join to the same text."""

    _pattern = tokens.IN_TEXT

    def __init__(self, values: Mapping[str, str]) -> None:
        self._values = values
        self._held = ""

    def feed(self, text: str) -> str:
        """Keeps back only an ending that may be the start of a token."""
        text, self._held = self._held + text, ""
        return self._pattern.sub(self._swap, text)

    def close(self) -> str:
        """Releases what is kept."""
        # A line end finishes or spoils any token, and is never part of one.
        return self.feed("\n")[:-1]

    def _swap(self, match: re.Match[str]) -> str:
        if match["unfinished"]:
            self._held = match[0]
            return ""
        value = real_value(self._values, match[0])
        return match[0] if value is None else self._written(value)

    def _written(self, value: str) -> str:
        return value


class JsonRestorer(Restorer):
    """For JSON source, such as a tool call's arguments: values go in escaped."""

    _pattern = tokens.IN_JSON
    _cut_escape = ""

    def feed(self, text: str) -> str:
        text, self._cut_escape = self._cut_escape + text, ""
        return super().feed(_ESCAPE.sub(self._unescape, text) if "\\" in text else text)

    def _unescape(self, match: re.Match[str]) -> str:
        """An encoder may write any character of a token as a `\\u` escape."""
        if match["cut"]:
            self._cut_escape = match[0]
            return ""
        return chr(int(match["plain"], 16)) if match["plain"] else match[0]

    def _written(self, value: str) -> str:
        return json.dumps(value, ensure_ascii=False)[1:-1]


def real_value(values: Mapping[str, str], spelling: str) -> str | None:
    """None for a token that was never issued."""
    return values.get(tokens.canonical(spelling))


def restore(values: Mapping[str, str], text: str) -> str:
    restorer = Restorer(values)
    return restorer.feed(text) + restorer.close()
