"""Erases values from a runtime's transcript, so that its session can still be resumed."""

import base64
import hashlib
from collections.abc import Collection
from typing import Any

from agentctl.erasure.json_text import JsonEraser
from agentctl.erasure.search import ERASED

_THINKING = ("thinking", "redacted_thinking", "reasoning")
_ATTACHED = ("image", "document")
_SHORTEST_FILE = 64


class TranscriptEraser:
    """Takes one transcript's records in order."""

    def __init__(self, eraser: JsonEraser, attachments: Collection[str]) -> None:
        """`attachments` has the SHA-256 of each picture or document in which the filter read a value."""
        self._eraser, self._attachments = eraser, attachments
        self._has_changed = False

    def record(self, record: Any) -> Any:
        new = self._without_files(record) if self._attachments else record
        new = self._eraser.node(new) if self._eraser.holds_value(new) else new
        self._has_changed = self._has_changed or new != record
        return _without_thinking(new) if self._has_changed else new

    def _without_files(self, node: Any) -> Any:
        """The gateway would read the values out of such a file again, with the session's next request."""
        if isinstance(node, list):
            return [self._without_files(item) for item in node]
        if isinstance(node, dict):
            new = {key: self._without_files(value) for key, value in node.items()}
            is_part = node.get("type") in _ATTACHED and ("data" in node or "source" in node)
            return {"type": "text", "text": ERASED} if is_part and new != node else new
        if isinstance(node, str) and len(node) >= _SHORTEST_FILE and _digest(node) in self._attachments:
            self._eraser.count += 1
            return ""
        return node


def _digest(text: str) -> str | None:
    try:
        return hashlib.sha256(base64.b64decode(text, validate=True)).hexdigest()
    except ValueError:
        return None


def _without_thinking(record: Any) -> Any:
    """A provider refuses signed thinking that has changed, or that follows a change."""
    match record:
        case {"message": {"role": "assistant", "content": list(parts)} as message}:
            kept = [part for part in parts if not (isinstance(part, dict) and part.get("type") in _THINKING)]
            return record | {"message": message | {"content": kept}}
    return record
