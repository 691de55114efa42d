"""A look at the connection that is about to carry a request, before any of the request is written."""

import asyncio
import hashlib
from collections.abc import Callable, Mapping

import aiohttp
from aiohttp.connector import Connection

from agentctl.base.http import session_for

CONNECT_SECONDS = 30
Inspector = Callable[[asyncio.Transport], None]


class _InspectedRequest(aiohttp.ClientRequest):
    inspector: Inspector | None = None

    # aiohttp's own fingerprint check covers whole certificates, and only when a connection is made.
    # `send` is the one step that new, pooled and proxied connections all pass.
    async def send(self, conn: Connection) -> aiohttp.ClientResponse:
        if self.inspector:
            if conn.transport is None:
                raise aiohttp.ServerDisconnectedError
            self.inspector(conn.transport)
        return await super().send(conn)


def open_session(url: str, env: Mapping[str, str]) -> aiohttp.ClientSession:
    """A session whose requests take `inspecting`. A reply may stream for as long as it likes."""
    timeout = aiohttp.ClientTimeout(total=None, connect=CONNECT_SECONDS)
    return session_for(url, env, request_class=_InspectedRequest, timeout=timeout)


def inspecting(inspector: Inspector) -> tuple[aiohttp.ClientMiddlewareType]:
    """One request's `middlewares`. If `inspector` raises, the connection is closed with nothing sent."""

    async def attach(
        request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        assert isinstance(request, _InspectedRequest)
        request.inspector = inspector
        return await handler(request)

    return (attach,)


def tls_key_of(transport: asyncio.Transport) -> str | None:
    tls = transport.get_extra_info("ssl_object")
    return key_hash(tls.getpeercert(binary_form=True)) if tls else None


def key_hash(certificate: bytes) -> str:
    """SHA-256 of a DER certificate's SubjectPublicKeyInfo, in hex."""
    from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
    from cryptography.x509 import load_der_x509_certificate

    key = load_der_x509_certificate(certificate).public_key()
    return hashlib.sha256(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).hexdigest()
