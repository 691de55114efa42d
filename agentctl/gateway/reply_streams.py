"""The texts of a reply. A stream can interleave several, and each is restored on its own."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from agentctl.gateway.walk import Node
from agentctl.redact.inbound import Restoration
from agentctl.redact.restore import Restorer

Key = tuple[Any, ...]
Carrier = Callable[[str], Node]
"""Makes the event, or the part of one, that delivers a lane's held text."""


@dataclass
class _Stream:
    restorer: Restorer
    json: bool
    carrier: Carrier
    wire: list[str] = field(default_factory=list)


class ReplyStreams:
    def __init__(self, restoration: Restoration, json_reply: bool) -> None:
        """With `json_reply` the client asked for JSON, so values go into the reply's prose escaped."""
        self.json_reply = json_reply
        self.added = 0
        """How many events have been put into the stream."""
        self._restoration = restoration
        self._open: dict[Key, _Stream] = {}

    def feed(self, key: Key, piece: str, carrier: Carrier, *, json: bool = False) -> str:
        if key not in self._open:
            self._open[key] = _Stream(self._restoration.restorer(json=json), json, carrier)
        lane = self._open[key]
        lane.wire.append(piece)
        return lane.restorer.feed(piece)

    def end(self, *prefix: Any) -> list[Node]:
        """Close the lanes whose keys begin so, and return what carries the text that they held."""
        carried = []
        for key in [key for key in self._open if key[: len(prefix)] == prefix]:
            lane = self._open.pop(key)
            self._restoration.record("".join(lane.wire), json=lane.json)
            if held := lane.restorer.close():
                carried.append(lane.carrier(held))
        return carried

    def whole(
        self, node: Any, *, signed: Callable[[Node], bool] = lambda _: False, record: bool = True
    ) -> Any:
        """`node` with every string restored, but for the objects that are `signed`."""

        def restored(node: Any, key: str = "") -> Any:
            if isinstance(node, str):
                is_json = key == "arguments" or (self.json_reply and key in ("text", "content"))
                return self._restoration.whole(node, json=is_json, record=record)
            if isinstance(node, list):
                return [restored(item) for item in node]
            if not isinstance(node, dict) or signed(node):
                return node
            return {
                restored(name): data(value) if name in _DATA else restored(value, name)
                for name, value in node.items()
            }

        def data(node: Any) -> Any:
            if isinstance(node, dict):
                return {data(name): data(value) for name, value in node.items()}
            if isinstance(node, list):
                return [data(item) for item in node]
            return self._restoration.whole(node, record=record) if isinstance(node, str) else node

        return restored(node)


_DATA = frozenset({"input", "args"})
"""Keys over a tool's own arguments, in which `type` or `arguments` mean nothing to the wire format."""
