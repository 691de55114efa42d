"""Carries a provider's reply to the client, restoring it on the way."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass, field

import aiohttp
import msgspec
from aiohttp import web

from agentctl.base.http import read_capped
from agentctl.gateway import sse
from agentctl.gateway.refusal import MAX_BODY, Refusal
from agentctl.gateway.restoring.restorer import ReplyRestorer
from agentctl.gateway.token_count import TokenCounter
from agentctl.gateway.walk import Node, words

_OF_ONE_HOP = words(
    "connection keep-alive transfer-encoding content-length content-encoding content-md5 content-digest "
    "etag trailer upgrade alt-svc set-cookie proxy-authenticate"
)
KEEP_ALIVE_SECONDS = 10.0
_decoder = msgspec.json.Decoder(Node)
_log = logging.getLogger(__name__)


@dataclass
class Delivery:
    """What has come back for one request."""

    counter: TokenCounter = field(default_factory=TokenCounter)
    status: int | None = None
    broke_off: bool = False


def headers_of(reply: aiohttp.ClientResponse) -> list[tuple[str, str]]:
    return [(name, value) for name, value in reply.headers.items() if name.lower() not in _OF_ONE_HOP]


async def read_reply(reply: aiohttp.ClientResponse) -> bytes:
    if (body := await read_capped(reply.content, MAX_BODY)) is None:
        raise Refusal(502, f"the provider's reply is larger than {MAX_BODY:,} bytes")
    return body


async def restore_whole(restorer: ReplyRestorer, body: bytes) -> bytes:
    try:
        return msgspec.json.encode(await restorer.whole(_decoder.decode(body)))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise Refusal(502, "the provider's reply is not a JSON object") from None


class StreamRestorer:
    """The bytes of a provider's event stream in, those of the client's out."""

    def __init__(self, restorer: ReplyRestorer) -> None:
        self._restorer = restorer
        self._reader = sse.EventReader()
        self._named = False
        self._held_bytes = 0
        self._ready: list[bytes] = []

    async def feed(self, chunk: bytes) -> bytes:
        self._held_bytes = self._held_bytes + len(chunk) if self._restorer.holding else 0
        if self._held_bytes > MAX_BODY:
            raise sse.EventTooLarge
        return await self._restore_all(self._reader.feed(chunk))

    async def close(self) -> bytes:
        return await self._restore_all(self._reader.close()) + self._encoded(await self._restorer.finish())

    def abort(self) -> bytes:
        """The prose that is still held."""
        return self._take() + self._encoded(self._restorer.abort())

    def keep_alive(self) -> bytes:
        """For a client that is waiting for a call."""
        event = self._restorer.keep_alive
        return self._take() + self._encoded([event] if event and self._restorer.holding else [])

    async def _restore_all(self, events: list[sse.Event]) -> bytes:
        for event in events:
            restored = await self._restore(event)
            self._ready.append(restored)
        return self._take()

    def _take(self) -> bytes:
        ready, self._ready = self._ready, []
        return b"".join(ready)

    async def _restore(self, event: sse.Event) -> bytes:
        if event.data is None:
            return event.encode()
        try:
            fields = _decoder.decode(event.data)
        except (msgspec.DecodeError, UnicodeDecodeError):
            held = await self._restorer.finish() if event.data.strip() == b"[DONE]" else []
            return self._encoded(held) + event.encode()
        self._named = any(line.startswith(b"event:") for line in event.other_lines)
        events = await self._restorer.event(fields)
        if not events or events[-1].get("type") != fields.get("type"):
            return self._encoded(events)
        last = sse.Event(msgspec.json.encode(events[-1]), event.other_lines)
        return self._encoded(events[:-1]) + last.encode()

    def _encoded(self, events: list[Node]) -> bytes:
        def name(fields: Node) -> list[bytes]:
            return [f"event: {fields['type']}".encode()] if self._named and "type" in fields else []

        return b"".join(sse.Event(msgspec.json.encode(fields), name(fields)).encode() for fields in events)


async def _keep_alive(response: web.StreamResponse, restorer: StreamRestorer) -> None:
    with suppress(ConnectionError):
        while True:
            await asyncio.sleep(KEEP_ALIVE_SECONDS)
            if event := restorer.keep_alive():
                await response.write(event)


async def relay_stream(
    request: web.BaseRequest,
    reply: aiohttp.ClientResponse,
    restorer: StreamRestorer | None,
    delivery: Delivery,
) -> web.StreamResponse:
    response = web.StreamResponse(status=reply.status, headers=headers_of(reply))
    await response.prepare(request)
    ticking = restorer and asyncio.create_task(_keep_alive(response, restorer))
    try:
        async for chunk in reply.content.iter_any():
            delivery.counter.read_chunk(chunk)
            await response.write(await restorer.feed(chunk) if restorer else chunk)
        await response.write_eof(await restorer.close() if restorer else b"")
    except Exception as error:
        delivery.broke_off = True
        _log.warning("a reply broke off with %s", type(error).__name__)
        if request.transport and not request.transport.is_closing():
            await response.write(restorer.abort() if restorer else b"")
            # With no closing chunk the client sees a broken stream, as it would without the gateway.
            request.transport.close()
    finally:
        if restorer and ticking:
            ticking.cancel()
            restorer.abort()  # a cancelled reply is logged as far as it got
    return response
