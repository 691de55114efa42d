"""The web process's end of the op-relay."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import msgspec

from agentctl.base.sockets import short_address
from agentctl.cockpit.protocol import MAX_ANSWER, Envelope, Head, Refused

_DOWN = "the op-relay does not answer; see `journalctl -u agentctl-cockpit-relay`"


@asynccontextmanager
async def opened(relay: Path, envelope: Envelope) -> AsyncIterator[asyncio.StreamReader]:
    """The body of the answer. Raises `Refused` if there is none."""
    try:
        with short_address(relay) as address:
            reader, writer = await asyncio.open_unix_connection(address, limit=2 * MAX_ANSWER)
    except OSError:
        raise Refused(503, _DOWN) from None
    try:
        writer.write(msgspec.json.encode(envelope) + b"\n")
        line = await reader.readline()
        head = msgspec.json.decode(line, type=Head) if line else Head(503, _DOWN)
        if head.status != 200:
            raise Refused(head.status, head.error)
        yield reader
    finally:
        writer.close()


async def chunks(answer: asyncio.StreamReader) -> AsyncIterator[bytes]:
    """A body of any size, each piece after a line with its length. Raises if it is cut short."""
    while size := int(await answer.readline()):
        yield await answer.readexactly(size)


async def call(relay: Path, envelope: Envelope) -> bytes:
    async with opened(relay, envelope) as answer:
        return await answer.read()
