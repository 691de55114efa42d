"""What a request must say so that the provider keeps none of it."""

import re
from typing import Any

from agentctl.ledger.schema.providers import Provider
from agentctl.posture.claims import vendor_of

_NO_ROUTE = re.compile(rb"data policy|zero data retention|\bzdr\b|no allowed providers", re.IGNORECASE)


def pin_retention(provider: Provider, body: dict[str, Any]) -> None:
    # Any URL gets the pin, since it may be a relay to OpenRouter. Only OpenRouter's earns the tier.
    if provider.enforce_zdr:
        routing = body.get("provider")
        kept = routing if isinstance(routing, dict) else {}
        body["provider"] = {**kept, "zdr": True, "data_collection": "deny"}
    # Fireworks' promise excepts its Responses API, which stores a conversation unless told not to.
    if provider.api == "openai-responses" and vendor_of(provider) == "fireworks":
        body["store"] = False


def explain_refusal(provider: Provider, status: int, body: bytes) -> str | None:
    if not (provider.enforce_zdr and status >= 400 and _NO_ROUTE.search(body)):
        return None
    return (
        "OpenRouter has no zero-retention endpoint for this model and routing, so no model saw the request. "
        "Choose a model that has one, or turn off this provider's `enforce_zdr` in the ledger."
    )
