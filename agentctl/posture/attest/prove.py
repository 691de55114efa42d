"""From a provider to a posture. Whatever goes wrong on the way, the answer is `tee-unverified`."""

import asyncio
import secrets

from yarl import URL

from agentctl.ledger.schema.providers import Provider
from agentctl.posture.attest import nearai, tinfoil
from agentctl.posture.attest.inquiry import Inquiry
from agentctl.posture.attest.trust import Unproved
from agentctl.posture.claims import vendor_of
from agentctl.posture.tiers import Posture

DEADLINE_SECONDS = 30
_MAX_REASON = 300


async def prove(inquiry: Inquiry, provider: Provider, model: str, key: str | None) -> Posture:
    url, nonce = URL(provider.base_url), secrets.token_bytes(32)
    try:
        async with asyncio.timeout(DEADLINE_SECONDS):
            if vendor_of(provider) == "tinfoil":
                await tinfoil.prove(inquiry, url, nonce)
            else:
                await nearai.prove(inquiry, url, nonce, model, key)
    except Unproved as failure:
        reason = str(failure)
    except TimeoutError:
        reason = f"the attestation took more than {DEADLINE_SECONDS} seconds"
    except Exception as error:  # Several libraries parse the evidence, each with errors of its own.
        reason = f"the attestation cannot be read ({type(error).__name__}: {error})"
    else:
        reason = "the hardware's signatures and the live TLS key have been checked"
        return Posture("tee-verified", reason, tuple(inquiry.passed), inquiry.report, inquiry.tls_key, model)
    return Posture("tee-unverified", _one_line(reason), tuple(inquiry.passed), inquiry.report)


def _one_line(reason: str) -> str:
    """A reason can quote the provider, and it is shown in terminals."""
    return " ".join("".join(c if c.isprintable() else " " for c in reason[:_MAX_REASON]).split())
