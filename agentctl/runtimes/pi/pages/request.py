"""One call from pi's extension: its session, its interface and what it sent."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from agentctl.gateway.upstream import Upstream, Upstreams
from agentctl.guards.live.session import GuardSession
from agentctl.ledger.schema.providers import Provider
from agentctl.posture.channel import Channel
from agentctl.posture.result import PostureReport
from agentctl.runtimes.pi.screen import Screen

Model = Mapping[str, str]
"""pi's `provider`, `id` and `baseUrl`."""


def is_usable(upstream: Upstream) -> bool:
    return bool(upstream.key) or not upstream.provider.key_secret


@dataclass
class PiRequest:
    """A call from the extension, with the guards and the screen of its session."""

    guards: GuardSession
    screen: Screen
    upstreams: Upstreams
    body: Mapping[str, Any]

    def provider(self, model: Model) -> Provider:
        """Where the gateway would send this model's requests."""
        if served := self.upstreams.under(model["baseUrl"]):
            return served[0].provider
        # The tier follows from the URL alone, and some of pi's are templates that no ledger would take.
        return Provider.model_construct(base_url=model["baseUrl"], api="openai-completions")

    def has_key(self, model: Model) -> bool:
        served = self.upstreams.under(model["baseUrl"])
        return model["provider"] in self.body["logins"] or not served or is_usable(served[0])

    async def verified(self, model: Model) -> PostureReport:
        provider, served = self.provider(model), self.upstreams.under(model["baseUrl"])
        channel = served[0].channel if served else Channel(provider, None, os.environ)
        try:
            return PostureReport(model["provider"], model["id"], provider, await channel.posture(model["id"]))
        finally:
            if not served:
                await channel.aclose()
