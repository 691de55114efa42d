"""A switch of model, from its verdict to an outcome."""

import asyncio
from dataclasses import replace

from agentctl.guards import downgrade
from agentctl.guards.findings import Finding, of_spans
from agentctl.guards.live.session import GuardSession
from agentctl.guards.verdicts import Verdict
from agentctl.ledger.schema.fields import Tier

STAY, SWITCH, REDACT = "Stay on the previous model", "Switch anyway", "Switch, redacting from now on"
_UNCHANGED = Verdict("allow", "The history becomes no more exposed.")


async def decide(
    watch: GuardSession, tier: Tier, model: str, history: bytes, *, redacted: bool = False
) -> Verdict:
    """Allow or block. With `redacted` and nobody to ask, a credential is hidden, so the switch stands."""
    verdict = _UNCHANGED
    if watch.tier and watch.settings.downgrade != "off" and downgrade.is_downgrade(watch.tier, tier):
        async with watch.asking:
            found = await _held(watch, history.decode(errors="replace"))
            verdict = downgrade.judge(watch.tier, tier, model, found, watch.settings)
            if verdict.verdict != "allow":
                verdict = await _outcome(watch, replace(verdict, unattended="allow") if redacted else verdict)
    if verdict.verdict == "allow":
        watch.tier = tier
    return verdict


async def _held(watch: GuardSession, history: str) -> list[Finding]:
    by_rule = await asyncio.to_thread(watch.setup.scanner.scan, history)
    hidden = watch.session.values_in(history)
    return [*of_spans(history, by_rule.spans), *(Finding(value.real, value.label) for value in hidden)]


async def _outcome(watch: GuardSession, verdict: Verdict) -> Verdict:
    allowed, by = False, "policy"
    if verdict.verdict == "ask":
        # With no filter mode, personal data cannot be redacted.
        can_redact = watch.setup.preferences.policy.pii_filter.mode != "off"
        answer = await watch.ask(verdict.reason, (STAY, SWITCH, REDACT) if can_redact else (STAY, SWITCH))
        watch.answers.always_redact |= answer == REDACT
        allowed, by = (
            (answer != STAY, "answer") if answer else (verdict.unattended == "allow", "nobody to ask")
        )
    watch.record(downgrade.GUARD, "allowed" if allowed else "blocked", by=by, reason=verdict.reason)
    if by != "answer":
        watch.tell(verdict.reason if allowed else f"{verdict.reason} The switch was refused.")
    return replace(verdict, verdict="allow" if allowed else "block")
