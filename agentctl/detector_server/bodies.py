"""Reads request bodies. They come before the queue is consulted, so their memory has a bound of its own."""

import asyncio
from contextlib import ExitStack

from aiohttp import web

from agentctl.detect.kserve.client import QUEUE_FULL
from agentctl.detect.spans import Overloaded, TooLarge
from agentctl.detector_server.protocol import BadRequest
from agentctl.detector_server.settings import MAX_BODIES_BYTES, MAX_BODY_BYTES

_READ_SECONDS = 30


class Bodies:
    """The request bodies that are in memory, kept within one bound on their total size."""

    def __init__(self) -> None:
        self._room = MAX_BODIES_BYTES

    async def read(self, request: web.Request, held: ExitStack) -> bytes:
        """The body, decompressed. It counts against the bound until `held` is closed."""
        if (request.content_length or 0) > MAX_BODY_BYTES:
            raise TooLarge
        body = bytearray()
        held.callback(self._give_back, body)
        try:
            async with asyncio.timeout(_READ_SECONDS):
                async for part in request.content.iter_any():
                    if len(body) + len(part) > MAX_BODY_BYTES:
                        raise TooLarge
                    if len(part) > self._room:
                        raise Overloaded(QUEUE_FULL)
                    self._room -= len(part)
                    body += part
        except (TimeoutError, web.RequestPayloadError):
            raise BadRequest("the body is incomplete or wrongly encoded") from None
        return bytes(body)

    def _give_back(self, body: bytearray) -> None:
        self._room += len(body)
