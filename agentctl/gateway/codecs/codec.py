"""What the gateway needs to know of a wire format."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from agentctl.gateway.restoring.restorer import ReplyRestorer
from agentctl.gateway.walk import Grammar, Node


def with_guidance(content: Any, guidance: str) -> Any:
    """A system prompt, as a string or as text parts, with the guidance at its end."""
    if isinstance(content, list):
        return [*content, {"type": "text", "text": guidance}]
    return f"{content}\n\n{guidance}" if content else guidance


class Codec(ABC):
    """One wire format: its routes, the grammar of its requests and the restorer of its replies."""

    routes: re.Pattern[str]
    """The paths below the base URL that take a conversation."""
    listings: re.Pattern[str]
    """The paths that list models."""
    messages: str
    """The body's key for the conversation."""
    needs_list = True
    converses = True
    """False where a reply holds only numbers, so that there is nothing to restore."""
    grammar: Grammar
    restorer: type[ReplyRestorer]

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

    def check_query(self, path: str, query: Mapping[str, str]) -> None:  # noqa: B027
        """Raise `Refusal` if the reply would come in a form that cannot be restored."""

    def opened(self, raw: bytes) -> bytes:
        """A request's body with its conversation at the top level."""
        return raw

    def sealed(self, path: str, body: Node) -> Node:
        """The inverse of `opened`."""
        return body

    def model(self, path: str, body: Node) -> str:
        return str(body.get("model", ""))

    def continues_thread(self, body: Node) -> bool:
        """Whether the provider keeps the history, so that every message here is new."""
        return False

    def compacts(self, path: str, body: Node) -> bool:
        return False
