"""How pi is put behind the gateway: by our extension, which then shakes hands."""

import asyncio
import json
from collections import defaultdict
from pathlib import Path

from agentctl.gateway.codecs import CODECS
from agentctl.gateway.server import EndpointCall, Gateway, Grant
from agentctl.gateway.upstream import Upstream
from agentctl.redact.session_files import session_for_client
from agentctl.runtimes.child import Launch
from agentctl.stack.setup import GatewayStack

EXTENSION = Path(__file__).parent / "extension/index.ts"


def launch(
    front: GatewayStack, grant: Grant, upstream: Upstream | None = None, model: str | None = None
) -> Launch:
    """With `upstream` and `model`, pi is told of that model."""
    gateway = front.gateway
    known = gateway.upstreams.named.values()
    settings: dict[str, object] = {
        "gateway": gateway.url,
        "token": grant.token,
        "routes": "|".join(
            dict.fromkeys(codec.routes.pattern for codecs in CODECS.values() for codec in codecs)
        ),
        "bases": [base for each in known for base in (each.provider.base_url, *each.stands_for)],
    }
    if upstream and model:
        provider = upstream.provider
        base_url = provider.base_url.rstrip("/")
        settings["model"] = {"provider": upstream.name, "id": model, "api": provider.api, "baseUrl": base_url}
    if front.pi:
        settings["guards"] = front.pi.expect(grant)
    return Launch(["-e", str(EXTENSION)], {"AGENTCTL_BRIDGE": json.dumps(settings)})


class Handshakes:
    def __init__(self, gateway: Gateway) -> None:
        self.done: dict[Grant, asyncio.Event] = defaultdict(asyncio.Event)
        self._sessions = gateway.sessions
        gateway.endpoints["hello"] = self._hello

    async def _hello(self, call: EndpointCall) -> dict[str, str]:
        if (parent := call.body.get("parent_file")) and not call.grant.pinned:
            # pi names a session's file TIME_ID.jsonl.
            self._sessions.fork(session_for_client(Path(parent).stem.partition("_")[2]), call.session.name)
        self.done[call.grant].set()
        return {"session": call.session.name}
