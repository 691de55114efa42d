"""Erases values from JSON and JSON Lines, and leaves the structure that a program needs to read them."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from agentctl.erasure.search import ValueSearch

_STRUCTURE = {
    *("type", "subtype", "role", "timestamp", "cwd", "api", "provider", "model", "stopReason", "stop_reason"),
    *("id", "uuid", "parentId", "parentUuid", "leafUuid", "sessionId", "tool_use_id", "toolCallId"),
    *("toolName", "media_type", "mimeType"),
    *("session", "label", "placeholder", "copy", "key", "guard", "outcome"),
}
"""Fields that a runtime or agentctl reads back, which stay even if a value looks like theirs."""
_PAYLOADS = frozenset({"input", "arguments", "details", "toolUseResult"})
"""Below these a tool chose the keys, so all is data."""


def strings_in(node: Any) -> Iterator[str]:
    pending = [node]
    while pending:
        if isinstance(node := pending.pop(), dict):
            pending += [*node, *node.values()]
        elif isinstance(node, list):
            pending += node
        elif isinstance(node, str) or type(node) is int:
            yield str(node)


class JsonEraser:
    """Counts what it erases."""

    def __init__(self, search: ValueSearch) -> None:
        self.search, self.count = search, 0

    def text(self, text: str) -> str:
        text, count = self.search.erase(text)
        self.count += count
        return text

    def holds_value(self, node: Any) -> bool:
        """One search, where `node` would make one for each string."""
        return bool(self.search.find("\n\n".join(strings_in(node))))

    def node(self, node: Any, *, payload: bool = False) -> Any:
        if isinstance(node, str):
            return self.text(node)
        if isinstance(node, list):
            return [self.node(item, payload=payload) for item in node]
        if isinstance(node, dict):
            return dict(self._field(key, value, payload) for key, value in node.items())
        if payload and type(node) is int and (erased := self.text(str(node))) != str(node):
            return erased
        return node

    def _field(self, key: str, value: Any, payload: bool) -> tuple[str, Any]:
        if not payload and key in _STRUCTURE and isinstance(value, str):
            return key, value
        is_name = key.isidentifier() and not payload
        return key if is_name else self.text(key), self.node(value, payload=payload or key in _PAYLOADS)

    def lines(self, data: bytes, change: Callable[[Any], Any]) -> bytes:
        """Each line through `change`. A line that stays the same keeps its bytes, and None drops one."""
        changed = (self.document(line, change) for line in data.split(b"\n"))
        return b"\n".join(line for line in changed if line is not None)

    def document(self, data: bytes, change: Callable[[Any], Any]) -> bytes | None:
        """What is no JSON, such as a torn line, is erased as plain text."""
        try:
            new = change(old := json.loads(data))
        except (ValueError, RecursionError):
            return self.plain(data)
        if new == old:
            return data
        return None if new is None else _encoded(new)

    def plain(self, data: bytes) -> bytes:
        return self.text(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def _encoded(node: Any) -> bytes:
    # A lone surrogate can only be inside a string, where this handler writes JSON's own escape.
    return json.dumps(node, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")
