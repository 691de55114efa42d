"""A look at the connection that is about to carry a request, before any of the request is written."""

import asyncio
import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import aiohttp
from aiohttp.connector import Connection

from agentctl.base.http import session_for

CONNECT_SECONDS = 30
Inspector = Callable[[asyncio.Transport], None]


class NotInspected(aiohttp.ClientError):
    """aiohttp was about to write a request whose connection had not been checked."""


@dataclass
class _Inspection:
    inspector: Inspector
    passed: bool = False


class _InspectedRequest(aiohttp.ClientRequest):
    inspection: _Inspection | None = None

    # aiohttp's own fingerprint check covers whole certificates, and only when a connection is made.
    # `send` is the one step that new, pooled and proxied connections all pass.
    async def send(self, conn: Connection) -> aiohttp.ClientResponse:
        if self.inspection:
            if conn.transport is None:
                raise aiohttp.ServerDisconnectedError
            self.inspection.inspector(conn.transport)
            self.inspection.passed = True
        return await super().send(conn)


async def _require_inspection(_session: object, trace: SimpleNamespace, _headers: object) -> None:
    """Called just before headers are written. It stops the request if aiohttp no longer calls `send`."""
    if trace.trace_request_ctx and not trace.trace_request_ctx.passed:
        raise NotInspected


def open_session(url: str, env: Mapping[str, str]) -> aiohttp.ClientSession:
    """A session whose requests take `inspecting`. A reply may stream for as long as it likes."""
    timeout = aiohttp.ClientTimeout(total=None, connect=CONNECT_SECONDS)
    trace = aiohttp.TraceConfig()
    trace.on_request_headers_sent.append(_require_inspection)
    return session_for(url, env, request_class=_InspectedRequest, timeout=timeout, trace_configs=[trace])


def inspecting(inspector: Inspector) -> dict[str, Any]:
    """Options for one request. If `inspector` raises or is not called, nothing is sent."""
    inspection = _Inspection(inspector)

    async def attach(
        request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        assert isinstance(request, _InspectedRequest)
        request.inspection, inspection.passed = inspection, False  # a retry has another connection
        return await handler(request)

    return {"middlewares": (attach,), "trace_request_ctx": inspection}


def tls_key_of(transport: asyncio.Transport) -> str | None:
    tls = transport.get_extra_info("ssl_object")
    return key_hash(tls.getpeercert(binary_form=True)) if tls else None


def key_hash(certificate: bytes) -> str:
    """SHA-256 of a DER certificate's SubjectPublicKeyInfo, in hex."""
    from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
    from cryptography.x509 import load_der_x509_certificate

    key = load_der_x509_certificate(certificate).public_key()
    return hashlib.sha256(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).hexdigest()
