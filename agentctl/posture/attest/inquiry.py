"""One attempt at a proof: what it fetches, and what it has established so far."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import aiohttp
import msgspec
from yarl import URL

from agentctl.base.http import read_capped, session_for
from agentctl.posture.attest.trust import Trust, Unproved, require
from agentctl.posture.connection import inspecting, tls_key_of

MAX_BYTES = 16 << 20


class Reply(NamedTuple):
    """A fetched document."""

    body: bytes
    headers: Mapping[str, str]


@dataclass
class Inquiry:
    """One attempt at a proof, with the checks that have passed so far."""

    session: aiohttp.ClientSession
    """The session of the provider's requests, so that they can reuse the attested connection."""
    env: Mapping[str, str]
    trust: Trust
    passed: list[str] = field(default_factory=list)
    report: dict[str, Any] | None = None
    tls_key: str | None = None
    """The key of the connection that carried `report`."""

    async def ask_provider(self, url: URL, headers: Mapping[str, str]) -> dict[str, Any]:
        def note_key(transport: asyncio.Transport) -> None:
            self.tls_key = tls_key_of(transport)

        reply = await _exchange(
            self.session, "GET", url, headers=headers, allow_redirects=False, **inspecting(note_key)
        )
        self.report = msgspec.json.decode(reply.body, type=dict[str, Any])
        return self.report

    async def fetch(self, url: str, post: object = None) -> Reply:
        """A hardware vendor's or a publisher's document. No key of ours goes with the request."""
        async with session_for(url, self.env) as session:
            return await _exchange(session, "GET" if post is None else "POST", URL(url), json=post)

    def bind(self, attested_key: bytes) -> None:
        """Tie the signed evidence to the connection that it came over."""
        require(
            attested_key.hex() == self.tls_key, "the live TLS key is not the key that the enclave attests"
        )
        self.passed.append(f"the live TLS key is the attested one ({self.tls_key})")


async def _exchange(session: aiohttp.ClientSession, method: str, url: URL, **options: Any) -> Reply:
    try:
        async with session.request(method, url, **options) as response:
            require(response.status != 401, f"{url.host} wants a valid API key (HTTP 401)")
            require(response.status == 200, f"{url.host} answered HTTP {response.status} for {url.path}")
            if (body := await read_capped(response.content, MAX_BYTES)) is None:
                raise Unproved(f"{url.host} sent more than {MAX_BYTES >> 20} MiB")
            return Reply(body, response.headers)
    except aiohttp.ClientConnectorCertificateError:
        raise Unproved(f"the TLS certificate of {url.host} is not trusted") from None
    except (aiohttp.ClientError, OSError) as error:
        # Only its kind: the error's own text can hold the proxy's password.
        raise Unproved(f"cannot reach {url.host} ({type(error).__name__})") from None
