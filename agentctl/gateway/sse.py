"""Server-sent events: bytes in, events out, wherever the reads happen to end."""

import re
from typing import NamedTuple

from agentctl.gateway.refusal import MAX_BODY

_BLANK_LINE = re.compile(rb"(?:\r\n|\r(?!\n)|\n){2}")


class Event(NamedTuple):
    """One server-sent event."""

    data: bytes | None
    other_lines: list[bytes]
    """Its `event:`, `id:` and comment lines."""

    def encode(self) -> bytes:
        data = [] if self.data is None else [b"data: " + line for line in self.data.split(b"\n")]
        return b"\n".join([*self.other_lines, *data, b"", b""])


class EventTooLarge(Exception):
    """An event, or a tool call that is being held, is past the limit for a body."""


def _parse(block: bytes) -> Event:
    data, other = [], []
    for line in block.removeprefix(b"\xef\xbb\xbf").splitlines():
        if line.startswith(b"data:"):
            data.append(line[5:].removeprefix(b" "))
        elif line:
            other.append(line)
    return Event(b"\n".join(data) if data else None, other)


class EventReader:
    """Splits a stream of bytes into events."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, chunk: bytes) -> list[Event]:
        # The old bytes hold no blank line, so a long event is searched once.
        searched = max(len(self._buffer) - 3, 0)
        self._buffer += chunk
        blocks, start = [], 0
        for blank in _BLANK_LINE.finditer(self._buffer, searched):
            blocks.append(bytes(self._buffer[start : blank.start()]))
            start = blank.end()
        self._buffer = self._buffer[start:] if start else self._buffer
        if len(self._buffer) > MAX_BODY:
            raise EventTooLarge
        return [_parse(block) for block in blocks if block.strip()]

    def close(self) -> list[Event]:
        """A last event that lacks its blank line."""
        return self.feed(b"\n\n")
