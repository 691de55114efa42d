"""The guards' part in each model request, and the state of each session."""

from collections.abc import Collection

from agentctl.gateway.hooks import GatewayHooks, Progress
from agentctl.gateway.refusal import Refusal
from agentctl.gateway.request import Request
from agentctl.guards.findings import Finding
from agentctl.guards.live import requests, switches
from agentctl.guards.live.session import GuardContext, GuardSession
from agentctl.posture.tiers import Posture
from agentctl.redact import outbound
from agentctl.redact.session import Session

_KEPT = 256
"""Past this many sessions the longest idle one is forgotten, and its questions are asked again."""


class GuardHooks(GatewayHooks):
    def __init__(self, setup: GuardContext, others: GatewayHooks) -> None:
        self.setup, self._others = setup, others
        self.has_sent = False
        """Until a model has been asked, no tool can have run."""
        self._watches: dict[str, GuardSession] = {}

    def watch(self, session: Session) -> GuardSession:
        idle = self._watches.pop(session.name) if session.name in self._watches else None
        watch = self._watches[session.name] = idle or GuardSession(self.setup, session)
        if len(self._watches) > _KEPT:
            del self._watches[next(iter(self._watches))]
        watch.session = session
        return watch

    async def admit(self, session: Session, provider: str, posture: Posture, request: Request) -> None:
        watch, self.has_sent = self.watch(session), True
        watch.request = request.raw
        model = f"{provider}/{request.model}"
        verdict = await switches.decide(watch, posture.tier, model, request.raw, redacted=watch.masking)
        if verdict.verdict == "block":
            # An enclave's proof can come back.
            raise Refusal(
                503 if posture.tier == "tee-unverified" else 403, f"{verdict.message} Nothing was sent."
            )
        watch.on_posture(posture)

    def filters(self, session: Session) -> bool:
        return self.watch(session).masking

    async def review(
        self, session: Session, provider: str, findings: list[outbound.FoundValue]
    ) -> Collection[str]:
        found = [Finding(value, span.label) for value, span in findings]
        return await requests.cleared(self.watch(session), provider, found)

    def progress(self, session: Session, state: Progress) -> None:
        self._others.progress(session, state)
