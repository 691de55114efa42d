"""Sets up the gateway that both an agent's bridge and `wrap` put in front of their child."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from agentctl.base.paths import Paths
from agentctl.detect.spans import Detector
from agentctl.gateway.hooks import Hooks
from agentctl.gateway.redactor import Redactor
from agentctl.gateway.server import Gateway
from agentctl.gateway.upstream import Upstreams
from agentctl.ledger.applied import Policy
from agentctl.ledger.fields import Tier
from agentctl.redact.sessions import Sessions

DETECTOR_KEY = "AGENTCTL_PII_API_KEY"
_SWEEP_SECONDS = 6 * 3600
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Setting:
    """Where a run takes place."""

    policy: Policy
    paths: Paths
    env: Mapping[str, str]
    """The bridge's own variables, keys included."""
    records: Path
    own_paths: Sequence[str]
    """The home and the working folder, which the model must be able to read."""
    min_tier: Tier | None = None


async def _sweep(sessions: Sessions) -> None:
    while True:
        try:
            sessions.expire()
        except OSError as error:
            _log.warning("old records could not be deleted: %s", error)
        await asyncio.sleep(_SWEEP_SECONDS)


@asynccontextmanager
async def open_gateway(
    setting: Setting, upstreams: Upstreams, hooks: Hooks, model: Detector | None = None
) -> AsyncIterator[Gateway]:
    """`model` stands in for the one that the mode names."""
    keys = [setting.env.get(DETECTOR_KEY), *(upstream.key for upstream in upstreams.named.values())]
    sessions = Sessions(setting.records, filter(None, keys))
    async with AsyncExitStack() as stack:
        stack.callback(sessions.close)
        stack.callback(asyncio.create_task(_sweep(sessions)).cancel)
        redactor = None
        if setting.policy.pii_filter.mode != "off":
            from agentctl.detect.pipeline import open_pipeline  # an agent with no filter does not pay for it

            detector = open_pipeline(
                setting.policy, setting.paths, setting.env, model=model, own_paths=setting.own_paths
            )
            stack.push_async_callback(detector.aclose)
            redactor = Redactor(detector, sessions.verdicts, setting.policy.pii_filter.attachments, hooks)
        gateway = Gateway(upstreams, sessions, redactor, hooks, setting.min_tier)
        await gateway.start()
        stack.push_async_callback(gateway.aclose)
        yield gateway


async def warn_if_unreachable(setting: Setting) -> None:
    from agentctl.detect.probe import probe

    url = setting.policy.pii_filter.infer_url
    if url and (
        reason := await asyncio.to_thread(probe, url, key=setting.env.get(DETECTOR_KEY), env=setting.env)
    ):
        _log.warning("the detector is unreachable (%s); nothing unchecked is sent until it answers", reason)
