"""The downgrade guard: a switch of model sends the whole history to whoever serves the new one."""

from collections.abc import Sequence

from agentctl.guards.findings import Finding, summary
from agentctl.guards.verdicts import Verdict
from agentctl.ledger.schema.fields import Tier
from agentctl.ledger.schema.guards import Guards
from agentctl.posture.tiers import LADDER, exposure

GUARD = "downgrade"


def is_downgrade(before: Tier, after: Tier) -> bool:
    return exposure(after) > exposure(before)


def judge(before: Tier, after: Tier, model: str, history: Sequence[Finding], settings: Guards) -> Verdict:
    if settings.downgrade == "off" or not is_downgrade(before, after) or not history:
        return Verdict("allow", "Nothing that was found becomes more exposed.")
    return Verdict(
        "block" if settings.downgrade == "block" else "ask",
        f"Privacy downgrade: {LADDER[before].label} → {LADDER[after].label}. The next turn sends this "
        f"session's history, which holds {summary(history)}, to {model}.",
        GUARD,
        unattended="block" if any(finding.credential for finding in history) else "allow",
        remedy="To use that model, start a new session, or run `agentctl guard set downgrade off`.",
        carries=True,
    )
