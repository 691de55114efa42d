"""Restores one reply, and records what was filled in."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from agentctl.redact import tokens
from agentctl.redact.restore import JsonRestorer, Restorer, real_value
from agentctl.redact.session import Session
from agentctl.redact.sidelog import ORPHAN
from agentctl.redact.substitute import Swap


def _strings(node: Any) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, dict):
        yield from _strings([*node, *node.values()])
    elif isinstance(node, list):
        for item in node:
            yield from _strings(item)


class RestoredCall(NamedTuple):
    """A tool call as it would run."""

    name: str
    input: Any
    """Parsed JSON, or a string for a tool that takes free text and for JSON that was cut short."""
    fault: str | None = None
    """Why it cannot be restored exactly, in words for the model. Such a call must not run."""


class Restoration:
    """Restores the texts and calls of one reply."""

    def __init__(self, session: Session, index: int = 0) -> None:
        self._session = session
        self._index = index
        self._recorded: set[str] = set()  # some streams repeat each text whole, more than once

    def restorer(self, *, json: bool = False) -> Restorer:
        """For a text that arrives in pieces. Hand the whole of it to `record` afterwards."""
        return (JsonRestorer if json else Restorer)(self._session.map.values)

    def whole(self, wire: str, *, json: bool = False, record: bool = True) -> str:
        if not json and not tokens.may_hold_token(wire):
            return wire
        if record:
            self.record(wire, json=json)
        restorer = self.restorer(json=json)
        return restorer.feed(wire) + restorer.close()

    def call(self, name: str, arguments: Any, *, encoded: bool = False) -> tuple[RestoredCall, Any]:
        """The call, and its restored arguments in the form that they came in."""
        source = arguments if encoded else msgspec.json.encode(arguments).decode()
        restored = self.whole(source, json=True)
        try:
            parsed = msgspec.json.decode(restored or "{}")
        except msgspec.DecodeError:
            parsed = restored
        return RestoredCall(name, parsed), restored if encoded else parsed

    def record(self, wire: str, *, json: bool = False) -> None:
        """Log the text, and remember its spans, so that it goes back to the provider as it came."""
        texts = [wire]
        if json:
            try:
                texts = list(_strings(msgspec.json.decode(wire)))
            except (msgspec.DecodeError, RecursionError):
                texts = [wire]
        for text in texts:
            if tokens.may_hold_token(text) and text not in self._recorded:
                self._recorded.add(text)
                with self._session.editing():
                    self._record(text)

    def _record(self, wire: str) -> None:
        identities = self._session.map
        pieces: list[str] = []
        swaps, done, length = [], 0, 0
        for match in tokens.spellings_in(wire):
            real = real_value(identities.values, match[0])
            if real is not None:
                pieces += wire[done : match.start()], real
                length += match.start() - done
                swaps.append(Swap(length, identities.identities[real].label, real, match[0]))
                done, length = match.end(), length + len(real)
        text = "".join([*pieces, wire[done:]])
        if swaps:
            self._session.note_restored(text, swaps)
            self._session.log("assistant", self._index, text, swaps)
        identities.reserve(wire, invented=True)
        for orphan in dict.fromkeys(self._session.unresolved_in(wire)):
            self._session.log(ORPHAN, self._index, orphan)
