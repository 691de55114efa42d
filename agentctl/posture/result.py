"""A provider's posture in the forms that people and scripts read."""

import json
from dataclasses import dataclass

from agentctl.base.errors import AgentctlError
from agentctl.ledger.schema.providers import Provider
from agentctl.posture.claims import capability, exempt
from agentctl.posture.tiers import LADDER, Posture, badge


@dataclass(frozen=True)
class PostureReport:
    """One provider's verified posture, as commands and the Python API report it."""

    name: str
    model: str
    provider: Provider
    posture: Posture

    @property
    def label(self) -> str:
        return f"{self.name} {self.model}".strip()

    @property
    def falls_short(self) -> bool:
        return self.posture.tier != capability(self.provider, self.model)

    def text(self) -> str:
        posture = self.posture
        lines = [f"{self.label}: {badge(posture.tier)}", f"evidence: {LADDER[posture.tier].evidence}"]
        lines += [*(f"passed: {check}" for check in posture.checks), f"reason: {posture.reason}"]
        if self.provider.exempt:
            holds = exempt(self.provider, posture)
            lines.append("exempt: " + ("yes, it gets real values" if holds else "no, not at this tier"))
        return "\n  ".join(lines)

    def report(self) -> str:
        if self.posture.report is None:
            raise AgentctlError(f"{self.label} has no attestation report", cause=self.posture.reason)
        return json.dumps(self.posture.report, indent=2)

    def fields(self) -> dict[str, object]:
        own = {"provider": self.name, "model": self.model, "exempt": exempt(self.provider, self.posture)}
        names = ("tier", "reason", "checks", "tls_key", "report")
        return own | {name: getattr(self.posture, name) for name in names}
