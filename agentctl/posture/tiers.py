"""The ladder of privacy tiers. What was proved never looks like what was only promised."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from agentctl.ledger.schema.fields import Tier


class Grade(NamedTuple):
    """How a tier is shown, and how much it exposes."""

    mark: str
    label: str
    evidence: str
    exposure: int
    """0: nobody else can read a request. 3: the provider may read it and keep it."""


# Strongest first. An enclave that is only claimed protects no more than a promise does.
LADDER: dict[Tier, Grade] = {
    "tee-verified": Grade("🛡", "Verified TEE", "cryptographic", 0),
    "local": Grade("🛡", "On-device", "observable", 0),
    "zdr-enforced": Grade("⚠", "ZDR (enforced)", "observable", 1),
    "tee-unverified": Grade("⚠", "TEE (unconfirmed)", "none", 2),
    "zdr-policy": Grade("⚠", "ZDR (by policy)", "policy", 2),
    "standard": Grade("•", "Standard", "none", 3),
}
CHECKING = "⋯ checking privacy"


@dataclass(frozen=True)
class Posture:
    """How private one model of one provider is now."""

    tier: Tier
    reason: str
    checks: tuple[str, ...] = ()
    """The checks of an attestation that passed, in order."""
    report: dict[str, Any] | None = field(default=None, repr=False)
    """The attestation document as the provider sent it."""
    tls_key: str | None = None
    """With `tee-verified`, the attested key: SHA-256 of its SubjectPublicKeyInfo, in hex."""
    model: str = ""
    """The one model that a proof covers; empty where it covers them all."""


def badge(tier: Tier | None) -> str:
    """The badge of a live tier. None stands for a proof that is still running."""
    return f"{LADDER[tier].mark} {LADDER[tier].label}" if tier else CHECKING


def capability_badge(tier: Tier) -> str:
    """The badge of a tier that can be reached, for lists, where nothing has been proved."""
    return "◆ Verifiable TEE" if tier == "tee-verified" else badge(tier)


def rank(tier: Tier) -> int:
    """A sort key that puts the strongest tier first."""
    return list(LADDER).index(tier)


def meets(tier: Tier, least: Tier | None) -> bool:
    """Whether `tier` stands at `least` or above it on the ladder."""
    return least is None or rank(tier) <= rank(least)


def exposure(tier: Tier) -> int:
    """A switch of model is a downgrade when this number rises."""
    return LADDER[tier].exposure
