"""What the gateway needs to know of a wire format."""

import re
from abc import ABC, abstractmethod
from typing import Any

from agentctl.gateway.reply_streams import ReplyStreams
from agentctl.gateway.walk import Grammar, Node


def dig(node: Any, *keys: str) -> Any:
    """The value at a path, or None where the JSON has another shape."""
    for key in keys:
        node = node.get(key) if isinstance(node, dict) else None
    return node


def objects(node: Any) -> list[Node]:
    return [item for item in node if isinstance(item, dict)] if isinstance(node, list) else []


def with_guidance(content: Any, guidance: str) -> Any:
    """A system prompt, as a string or as text parts, with the guidance at its end."""
    if isinstance(content, list):
        return [*content, {"type": "text", "text": guidance}]
    return f"{content}\n\n{guidance}" if content else guidance


class Codec(ABC):
    routes: re.Pattern[str]
    """The paths below the base URL that take a conversation."""
    listings: re.Pattern[str]
    """The paths that list models."""
    messages: str
    """The body's key for the conversation."""
    needs_list = True
    grammar: Grammar

    @abstractmethod
    def key_header(self, key: str) -> dict[str, str]: ...

    @abstractmethod
    def error(self, status: int, message: str) -> Node: ...

    @abstractmethod
    def guide(self, body: Node, guidance: str) -> None:
        """Add the guidance to a body whose messages are still encoded, in one place every time."""

    @abstractmethod
    def wants_json(self, body: Node) -> bool:
        """Whether the reply's prose will be JSON."""

    @abstractmethod
    def restore(self, reply: Node, lanes: ReplyStreams) -> Node:
        """A reply that came whole."""

    @abstractmethod
    def restore_event(self, event: Node, lanes: ReplyStreams) -> list[Node]:
        """The events that go in place of one."""

    def close(self, lanes: ReplyStreams) -> list[Node]:
        """The events that release what is held when a stream ends."""
        return lanes.end()

    def model(self, path: str, body: Node) -> str:
        return str(body.get("model", ""))

    def continues_thread(self, body: Node) -> bool:
        """Whether the provider keeps the history, so that every message here is new."""
        return False

    def compacts(self, path: str, body: Node) -> bool:
        return False
