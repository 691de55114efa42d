"""NVIDIA's verdict on the GPUs that run a model."""

import asyncio
from datetime import datetime
from typing import Any

import jwt
import msgspec

from agentctl.posture.attest.inquiry import Inquiry
from agentctl.posture.attest.trust import Unproved, require

_SERVICE = "https://nras.attestation.nvidia.com"
# A verdict is issued moments before it is read, so a clock that is slightly slow must not refuse it.
_SKEW_SECONDS = 60


async def attest(inquiry: Inquiry, evidence: str, nonce: bytes) -> None:
    answer = await inquiry.fetch(f"{_SERVICE}/v3/attest/gpu", post=msgspec.json.decode(evidence, type=dict))
    keys = await inquiry.fetch(f"{_SERVICE}/.well-known/jwks.json")
    count = await asyncio.to_thread(verify, answer.body, keys.body, nonce, inquiry.trust.clock())
    inquiry.passed.append(f"NVIDIA passed {count} GPUs for this nonce, with secure boot on and debug off")


def verify(answer: bytes, jwks: bytes, nonce: bytes, now: datetime) -> int:
    """The number of GPUs, every one of which passed."""
    (_, overall), gpus = msgspec.json.decode(answer, type=tuple[tuple[str, str], dict[str, str]])
    keys = jwt.PyJWKSet.from_json(jwks.decode())
    verdict = _claims(overall, keys, nonce, now)
    require(verdict.get("x-nvidia-overall-att-result") is True, "NVIDIA did not pass the GPUs")
    require(gpus and gpus.keys() == set(verdict["submods"]), "NVIDIA's verdict does not cover every GPU")
    for token in gpus.values():
        gpu = _claims(token, keys, nonce, now)
        require(gpu.get("dbgstat") == "disabled", "a GPU allows debugging")
        require(gpu.get("secboot") is True, "a GPU started without secure boot")
    return len(gpus)


def _claims(token: str, keys: jwt.PyJWKSet, nonce: bytes, now: datetime) -> dict[str, Any]:
    try:
        key = keys[jwt.get_unverified_header(token)["kid"]]
        # Only the signature: PyJWT would judge the dates by its own clock.
        payload = jwt.PyJWS().decode(token, key, algorithms=["ES384"])
    except (jwt.PyJWTError, KeyError):
        raise Unproved("NVIDIA did not sign the verdict on the GPUs") from None
    claims = msgspec.json.decode(payload, type=dict[str, Any])
    current = claims["nbf"] - _SKEW_SECONDS <= now.timestamp() <= claims["exp"]
    require(current, f"NVIDIA's verdict is not valid at {now:%Y-%m-%d %H:%M} UTC")
    require(claims.get("eat_nonce") == nonce.hex(), "NVIDIA's verdict is for another nonce")
    return claims
