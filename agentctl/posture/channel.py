"""Sends requests to a provider, and checks each connection against the provider's privacy tier."""

import asyncio
import importlib
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager
from functools import cached_property, partial
from typing import Any, NamedTuple

import aiohttp
from yarl import URL

from agentctl.base.errors import AgentctlError
from agentctl.base.kernel import seconds_since_boot
from agentctl.base.network import is_loopback
from agentctl.ledger.schema.providers import Provider
from agentctl.posture import ollama
from agentctl.posture.attest.inquiry import Inquiry
from agentctl.posture.attest.trust import Trust
from agentctl.posture.claims import static_posture, vendor_of
from agentctl.posture.connection import inspecting, open_session, tls_key_of
from agentctl.posture.retention import explain_refusal, pin_retention
from agentctl.posture.tiers import Posture

PROOF_SECONDS = 15 * 60
RECHECK_SECONDS = 30
"""How long anything but a proof is remembered: a failure, or Ollama's word on a model."""


class ChannelChanged(AgentctlError):
    """The connection is not the one that the posture describes. Nothing was sent on it."""


class _Finding(NamedTuple):
    posture: Posture
    expires: float


class Channel:
    """The connections to one provider, with the current proof of its privacy tier."""

    def __init__(
        self, provider: Provider, key: str | None, env: Mapping[str, str], trust: Trust | None = None
    ) -> None:
        """`key` is used only to fetch an attestation. `env` names the proxy."""
        self.provider = provider
        self._key = key
        self._env = env
        self._trust = trust or Trust()
        self._vendor = vendor_of(provider)
        self._findings: dict[str, _Finding] = {}
        # Load-balanced backends have a key each. Without this, each new connection could cost a proof.
        self._proved_keys: dict[tuple[str, str | None], float] = {}
        self._running: dict[str, asyncio.Task[Posture]] = {}

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        return open_session(self.provider.base_url, self._env)

    async def posture(self, model: str) -> Posture:
        """The posture to send under now. A failed proof is `tee-unverified`, never an exception."""
        subject = self._subject(model)
        if subject is None:
            return static_posture(self.provider, model)
        if (finding := self._findings.get(subject)) and seconds_since_boot() < finding.expires:
            return finding.posture
        if subject not in self._running:
            self._running[subject] = asyncio.create_task(self._renew(subject))
        # A vendor's outage must not stall request after request, so a failure is retried meanwhile.
        if finding and finding.posture.tier == "tee-unverified":
            return finding.posture
        # Callers share one proof, so one that gives up must not cancel it.
        return await asyncio.shield(self._running[subject])

    def peek(self, model: str) -> Posture | None:
        """The last posture, for a badge and never for a request. None before a check or after a lapse."""
        subject = self._subject(model)
        if subject is None:
            return static_posture(self.provider, model)
        finding = self._findings.get(subject)
        if not finding or (
            finding.posture.tier == "tee-verified" and seconds_since_boot() >= finding.expires
        ):
            return None
        return finding.posture

    def prepare(self, body: dict[str, Any]) -> None:
        """Add to a request's body what the provider's tier depends on."""
        pin_retention(self.provider, body)

    def explain(self, status: int, body: bytes) -> str | None:
        """Our words for a reply that refuses zero retention; None for any other reply."""
        return explain_refusal(self.provider, status, body)

    @asynccontextmanager
    async def request(
        self, method: str, url: str | URL, *, headers: Mapping[str, str], data: bytes | None, posture: Posture
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Send, if the connection has the attested key or the loopback address that `posture` claims.

        Raises `ChannelChanged` if it has not.
        """
        check = inspecting(partial(self._hold_to, posture))
        async with self._session.request(
            method, url, headers=headers, data=data, allow_redirects=False, **check
        ) as response:
            yield response

    async def aclose(self) -> None:
        for task in self._running.values():
            task.cancel()
        await asyncio.gather(*self._running.values(), return_exceptions=True)
        await self._session.close()

    def _subject(self, model: str) -> str | None:
        """What a check for `model` is remembered under; None where the URL and the name say it all."""
        if self._vendor == "tinfoil":
            return ""  # One router enclave stands before every model.
        if self._vendor == "ollama" and model and static_posture(self.provider, model).tier == "local":
            return model
        return model if self._vendor == "nearai" else None

    async def _renew(self, subject: str) -> Posture:
        try:
            posture = await self._examine(subject)
        finally:
            del self._running[subject]
        self._remember(subject, posture)
        return posture

    def _remember(self, subject: str, posture: Posture) -> None:
        now = seconds_since_boot()
        self._findings = {name: kept for name, kept in self._findings.items() if now < kept.expires}
        self._proved_keys = {key: expires for key, expires in self._proved_keys.items() if now < expires}
        if posture.tier == "tee-verified":
            self._findings[subject] = _Finding(posture, now + PROOF_SECONDS)
            self._proved_keys[subject, posture.tls_key] = now + PROOF_SECONDS
        else:
            self._findings[subject] = _Finding(posture, now + RECHECK_SECONDS)

    async def _examine(self, model: str) -> Posture:
        if self._vendor == "ollama":
            return await ollama.locate(self._session, self.provider, model)
        # The verifiers' libraries take long enough to import that open streams would stall.
        await asyncio.to_thread(importlib.import_module, "agentctl.posture.attest.prove")
        from agentctl.posture.attest.prove import prove

        return await prove(Inquiry(self._session, self._env, self._trust), self.provider, model, self._key)

    def _hold_to(self, posture: Posture, transport: asyncio.Transport) -> None:
        if posture.tier == "tee-verified":
            if seconds_since_boot() >= self._proved_keys.get((posture.model, tls_key_of(transport)), 0):
                self._findings = {n: f for n, f in self._findings.items() if f.posture is not posture}
                raise ChannelChanged("no current proof covers the provider's TLS key; nothing was sent")
        # A resolver is free to send `name.localhost` to another machine.
        elif posture.tier == "local" and not is_loopback(transport.get_extra_info("peername")[0]):
            raise ChannelChanged("the provider's address is not on this machine; nothing was sent")


async def verify(provider: Provider, model: str, key: str | None, env: Mapping[str, str]) -> Posture:
    """One fresh look at a provider, for callers that send it no requests."""
    async with aclosing(Channel(provider, key, env)) as channel:
        return await channel.posture(model)
