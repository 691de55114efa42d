"""What the gateway hides from a provider. The gateway acts on this answer, and every report shows it."""

from dataclasses import dataclass
from typing import Literal

from agentctl.ledger.applied import Policy
from agentctl.ledger.schema.providers import Provider
from agentctl.posture.claims import capability, exempt
from agentctl.posture.tiers import Posture

_TURN_ON = "Run `agentctl pii-filter set --local`, then `agentctl apply`."


@dataclass(frozen=True)
class Coverage:
    """How much of a request is hidden and, unless that is everything, why and how to change it."""

    hides: Literal["everything", "unless told", "credentials", "nothing"]
    label: str
    cause: str = ""
    next_step: str = ""


EXEMPT = Coverage(
    "nothing",
    "Exempt from the filter",
    "The provider is exempt from the filter, and sees everything.",
    "To filter it, take `exempt` out of its ledger entry, then run `agentctl apply`.",
)


def of_policy(policy: Policy) -> Coverage:
    """For a provider that is not exempt."""
    personal_data = policy.guards.personal_data if policy.guarded else "redact"
    if not policy.pii_filter.enabled and not policy.guarded:
        return Coverage("nothing", "Filter off", "The filter is off: providers see everything.", _TURN_ON)
    if not policy.pii_filter.enabled:
        cause = "The filter is off: providers see personal data, and only credentials are hidden."
        return Coverage("credentials", "Filter off: only credentials hidden", cause, _TURN_ON)
    step = "Take `guards.personal_data` out of the ledger, then run `agentctl apply`."
    if personal_data == "off":
        cause = "`guards.personal_data` is off: providers see personal data, and only credentials are hidden."
        return Coverage("credentials", "Personal data sent in clear", cause, step)
    if personal_data == "warn":
        cause = "`guards.personal_data` is warn: whoever answers its question can send a value in clear."
        return Coverage("unless told", "Filter on: asks first", cause, step)
    return Coverage("everything", "Filter on")


def of_provider(policy: Policy, provider: Provider, posture: Posture) -> Coverage:
    return EXEMPT if exempt(provider, posture) else of_policy(policy)


def least_of(policy: Policy, provider: Provider, model: str) -> Coverage:
    """For a report, which must not claim a filter that an exemption can lift with the next request."""
    return of_provider(policy, provider, Posture(capability(provider, model), ""))
