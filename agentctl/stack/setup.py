"""Sets up the gateway and the guards that both an agent's bridge and `wrap` put in front of their child."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from agentctl.audit.recorder import Recorder, recorder_for_person
from agentctl.base.errors import AgentctlError
from agentctl.base.paths import Paths
from agentctl.detect.spans import Detector
from agentctl.gateway.hooks import GatewayHooks
from agentctl.gateway.meter import Meter
from agentctl.gateway.redactor import Redactor
from agentctl.gateway.server import Gateway
from agentctl.gateway.upstream import Upstreams
from agentctl.guards.credential_detector import CredentialDetector
from agentctl.guards.live.session import Audience, GuardContext
from agentctl.guards.pi_settings.preferences import Preferences
from agentctl.images.client import ImageService
from agentctl.ledger.applied import Policy
from agentctl.ledger.schema.agents import Limits
from agentctl.ledger.schema.audit import Retention
from agentctl.ledger.schema.fields import Tier
from agentctl.ledger.schema.pii_filter import DETECTOR_KEY, PiiFilter
from agentctl.posture import coverage
from agentctl.redact import records_lock
from agentctl.redact.session import Session
from agentctl.redact.sessions import Sessions
from agentctl.redact.span_cache import CachedModel, SpanCache
from agentctl.stack.guard_hooks import GuardHooks
from agentctl.stack.scanner import own_model
from agentctl.stack.settings_files import SettingsFiles

_FIRST_SWEEP_SECONDS = 15 * 60
_SWEEP_SECONDS = 6 * 3600
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunContext:
    """Where a run takes place."""

    preferences: Preferences
    paths: Paths
    env: Mapping[str, str]
    """The bridge's own variables, keys included."""
    records: Path
    own_paths: Sequence[str]
    """The home and the working folder, which the model must be able to read."""
    min_tier: Tier | None = None
    reread: Callable[[], Preferences] | None = None
    """Reads a person's settings again."""
    audit: Recorder | None = None
    """An agent's. Without it, the run is recorded as the calling user's."""
    limits: Limits | None = None

    @property
    def policy(self) -> Policy:
        return self.preferences.policy


class GatewayStack(NamedTuple):
    """A running gateway, and its guards unless they are off."""

    gateway: Gateway
    guards: GuardHooks | None


def _expire(sessions: Sessions, audit: Recorder, retention: Retention) -> None:
    try:
        sessions.expire(retention.records_days)
        audit.expire(retention.audit_days)
    except OSError as error:
        _log.warning("old records could not be deleted: %s", error)


async def _sweep(expire: Callable[[], None]) -> None:
    """Not at the start: only its first request tells which session a client resumes."""
    await asyncio.sleep(_FIRST_SWEEP_SECONDS)
    while True:
        expire()
        await asyncio.sleep(_SWEEP_SECONDS)


def _detector(
    context: RunContext, policy: Policy, model: Detector | None, verdicts: SpanCache
) -> Detector | None:
    if coverage.of_policy(policy).hides == "nothing":
        return None
    if not policy.pii_filter.enabled:
        return CredentialDetector(policy.pii_filter)
    # An agent with no filter does not pay for this import.
    from agentctl.detect.pipeline import open_detector, open_pipeline

    model = CachedModel(model or open_detector(policy.pii_filter, context.paths, context.env), verdicts)
    return open_pipeline(policy, context.paths, context.env, model=model, own_paths=context.own_paths)


def _filter_name(policy: Policy) -> str:
    return "credentials-only" if coverage.of_policy(policy).hides == "credentials" else policy.pii_filter.mode


def _model_settings(settings: PiiFilter) -> tuple[object, ...]:
    return settings.mode, settings.infer_url, settings.recall


@asynccontextmanager
async def open_stack(
    context: RunContext,
    upstreams: Upstreams,
    hooks: GatewayHooks,
    audience: Audience,
    model: Detector | None = None,
) -> AsyncIterator[GatewayStack]:
    """`model` stands in for the one that the mode names. Settings that can be reread need it."""
    keys = [context.env.get(DETECTOR_KEY), *(upstream.key for upstream in upstreams.named.values())]
    sessions, rules = Sessions(context.records, filter(None, keys)), context.policy.pii_filter
    files, refreshing = SettingsFiles(context.paths), asyncio.Lock()

    def reread() -> Preferences:
        preferences = context.reread() if context.reread else context.preferences
        if redactor and model:
            redactor.detector = (
                _detector(context, preferences.policy, model, sessions.verdicts) or redactor.detector
            )
            redactor.attachments = preferences.policy.pii_filter.attachments
        return preferences

    async def refresh(session: Session) -> None:
        """Settings that cannot be read leave the earlier ones in force."""
        nonlocal model, rules
        async with refreshing:
            if not (context.reread and files.have_changed()):
                return
            try:
                wanted = context.reread().policy.pii_filter
                if _model_settings(wanted) != _model_settings(rules):
                    model, rules = await own_model(wanted, context.paths, context.env), wanted
                    exits.push_async_callback(model.aclose)
                notes = (guards.context.reload() if guards else reread()).notes
            except (AgentctlError, OSError) as error:
                notes = [f"Your changed settings are not in use. {error}"]
            for note in notes:
                audience.tell(session.name, note)

    guards, audit = None, context.audit or recorder_for_person(context.paths)
    if context.policy.guarded:
        hooks = guards = GuardHooks(
            GuardContext(context.preferences, audience, context.records, reread, audit), hooks
        )
    async with AsyncExitStack() as exits:
        exits.callback(sessions.close)
        exits.enter_context(await asyncio.to_thread(records_lock.share, context.records))
        exits.callback(audit.close)
        exits.callback(expire := partial(_expire, sessions, audit, context.policy.retention))
        exits.callback(asyncio.create_task(_sweep(expire)).cancel)
        redactor = None
        if detector := _detector(context, context.policy, model, sessions.verdicts):
            exits.push_async_callback(detector.aclose)
            attachments = rules.attachments if rules.enabled else "pass"
            images = ImageService(context.paths.images_socket, context.records)
            exits.callback(images.close)
            redactor = Redactor(detector, sessions.verdicts, attachments, hooks, images)
        meter = Meter(audit, context.limits)
        meter.filter = lambda: _filter_name(guards.context.preferences.policy if guards else context.policy)
        gateway = Gateway(upstreams, sessions, redactor, hooks, meter, context.min_tier)
        gateway.before_request = refresh
        await gateway.start()
        exits.push_async_callback(gateway.aclose)
        yield GatewayStack(gateway, guards)


async def warn_if_unreachable(context: RunContext) -> None:
    from agentctl.detect.kserve.probe import probe

    url = context.policy.pii_filter.infer_url
    if url and (
        reason := await asyncio.to_thread(probe, url, key=context.env.get(DETECTOR_KEY), env=context.env)
    ):
        _log.warning("the detector is unreachable (%s); nothing unchecked is sent until it answers", reason)
