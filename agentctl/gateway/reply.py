"""Carries a provider's reply to the client, restoring it on the way."""

import logging

import aiohttp
import msgspec
from aiohttp import web

from agentctl.base.http import read_capped
from agentctl.gateway import sse
from agentctl.gateway.codecs.codec import Codec
from agentctl.gateway.refusal import MAX_BODY, Refusal
from agentctl.gateway.reply_streams import ReplyStreams
from agentctl.gateway.walk import Node, words

_OF_ONE_HOP = words(
    "connection keep-alive transfer-encoding content-length content-encoding content-md5 content-digest "
    "etag trailer upgrade alt-svc set-cookie proxy-authenticate"
)
_decoder = msgspec.json.Decoder(Node)
_log = logging.getLogger(__name__)


def headers_of(reply: aiohttp.ClientResponse) -> list[tuple[str, str]]:
    return [(name, value) for name, value in reply.headers.items() if name.lower() not in _OF_ONE_HOP]


async def read_reply(reply: aiohttp.ClientResponse) -> bytes:
    if (body := await read_capped(reply.content, MAX_BODY)) is None:
        raise Refusal(502, f"the provider's reply is larger than {MAX_BODY:,} bytes")
    return body


def restore_whole(codec: Codec, lanes: ReplyStreams, body: bytes) -> bytes:
    try:
        return msgspec.json.encode(codec.restore(_decoder.decode(body), lanes))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise Refusal(502, "the provider's reply is not a JSON object") from None


class StreamRestorer:
    """The bytes of a provider's event stream in, those of the client's out."""

    def __init__(self, codec: Codec, lanes: ReplyStreams) -> None:
        self._codec = codec
        self._lanes = lanes
        self._reader = sse.EventReader()
        self._named = False

    def feed(self, chunk: bytes) -> bytes:
        return b"".join(map(self._restore, self._reader.feed(chunk)))

    def close(self) -> bytes:
        return b"".join(map(self._restore, self._reader.close())) + self.release()

    def release(self) -> bytes:
        """The text that is still held."""
        return b"".join(map(self._added, self._codec.close(self._lanes)))

    def _restore(self, event: sse.Event) -> bytes:
        if event.data is None:
            return event.encode()
        try:
            fields = _decoder.decode(event.data)
        except (msgspec.DecodeError, UnicodeDecodeError):
            return (self.release() if event.data.strip() == b"[DONE]" else b"") + event.encode()
        self._named = any(line.startswith(b"event:") for line in event.other_lines)
        if not (events := self._codec.restore_event(fields, self._lanes)):
            return b""
        *added, last = events
        return (
            b"".join(map(self._added, added))
            + sse.Event(msgspec.json.encode(last), event.other_lines).encode()
        )

    def _added(self, fields: Node) -> bytes:
        name = [f"event: {fields['type']}".encode()] if self._named and "type" in fields else []
        return sse.Event(msgspec.json.encode(fields), name).encode()


async def relay_stream(
    request: web.BaseRequest, reply: aiohttp.ClientResponse, restorer: StreamRestorer | None
) -> web.StreamResponse:
    response = web.StreamResponse(status=reply.status, headers=headers_of(reply))
    await response.prepare(request)
    try:
        async for chunk in reply.content.iter_any():
            await response.write(restorer.feed(chunk) if restorer else chunk)
        await response.write_eof(restorer.close() if restorer else b"")
    except Exception as error:
        _log.warning("a reply broke off with %s", type(error).__name__)
        if request.transport and not request.transport.is_closing():
            await response.write(restorer.release() if restorer else b"")
            # With no closing chunk the client sees a broken stream, as it would without the gateway.
            request.transport.close()
    finally:
        if restorer:  # a cancelled reply is logged as far as it got
            restorer.release()
    return response
