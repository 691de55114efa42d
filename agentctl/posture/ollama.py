"""Whether Ollama runs a model here. A copy of a cloud model can have any name, so Ollama is asked."""

import aiohttp
from yarl import URL

from agentctl.ledger.schema.providers import Provider
from agentctl.posture.claims import static_posture
from agentctl.posture.tiers import Posture

_TIMEOUT = aiohttp.ClientTimeout(total=10)


async def locate(session: aiohttp.ClientSession, provider: Provider, model: str) -> Posture:
    url = URL(provider.base_url).with_path("/api/show")
    try:
        async with session.post(url, json={"model": model}, allow_redirects=False, timeout=_TIMEOUT) as reply:
            if reply.status != 200:
                return Posture("standard", f"Ollama does not say where {model} runs (HTTP {reply.status})")
            details = await reply.json()
    except (aiohttp.ClientError, TimeoutError, ValueError):
        return Posture("standard", f"Ollama does not answer at {url.origin()}")
    if not isinstance(details, dict) or details.get("remote_host") or details.get("remote_model"):
        return Posture("standard", f"{model} is not stored on this machine: Ollama passes requests on")
    return static_posture(provider, model)
