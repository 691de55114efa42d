"""Starts an agent's runtime for one session, with the run's token and no key."""

import asyncio
from collections.abc import Callable, Mapping
from functools import partial

from agentctl.base.paths import Paths
from agentctl.bridge.events import Event, Events
from agentctl.bridge.home import link_settings
from agentctl.gateway.server import Grant
from agentctl.ledger.applied import AgentSpec
from agentctl.runtimes import storage
from agentctl.runtimes.child import Child
from agentctl.runtimes.claude import driver as claude
from agentctl.runtimes.claude import launch as claude_launch
from agentctl.runtimes.pi import driver as pi
from agentctl.runtimes.pi import launch as pi_launch
from agentctl.runtimes.variables import exempting_loopback
from agentctl.stack.setup import GatewayStack

_INHERITED = (
    "PATH",
    "LANG",
    "LC_ALL",
    "TZ",
    "TMPDIR",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
)


class RuntimeStarter:
    def __init__(
        self, spec: AgentSpec, paths: Paths, env: Mapping[str, str], front: GatewayStack, events: Events
    ) -> None:
        self._spec, self._front, self._gateway, self._events = spec, front, front.gateway, events
        self._home, self._files = paths.agent_home(spec.name), paths.agent_files(spec.name)
        self._handshakes = pi_launch.Handshakes(front.gateway)
        account = {"HOME": str(self._home), "USER": spec.user, "LOGNAME": spec.user, "SHELL": "/bin/bash"}
        given = {name: env[name] for name in (*_INHERITED, *spec.tool_env) if name in env}
        self._env = exempting_loopback({"LANG": "C.UTF-8", **account, **given})
        settings = storage.PI_SETTINGS if spec.runtime == "pi" else storage.CLAUDE_SETTINGS
        link_settings(self._files, self._home / settings, spec.runtime)

    async def start(self, session: str, emit: Callable[[Event], None]) -> tuple[Child, Grant]:
        self._gateway.sessions.get(session).touch()  # so that it is listed, with the filter off too
        grant = self._gateway.grant(session)
        try:
            start = self._start_pi if self._spec.runtime == "pi" else self._start_claude
            return await start(grant, emit), grant
        except BaseException:
            self.forget(grant)
            raise

    def forget(self, grant: Grant) -> None:
        self._gateway.revoke(grant)
        self._handshakes.done.pop(grant, None)
        if self._front.pi:
            self._front.pi.forget(grant)

    async def _start_pi(self, grant: Grant, emit: Callable[[Event], None]) -> Child:
        spec = self._spec
        arguments, env = pi_launch.launch(
            self._front, grant, self._gateway.upstreams.named[spec.provider], spec.model
        )
        child = pi.Pi(emit, partial(self._events.ask, grant.session))
        command = [*pi.command(spec, self._home, self._files, grant.session), *arguments]
        await child.start(command, self._env | env, spec.workdir, self._handshakes.done[grant])
        return child

    async def _start_claude(self, grant: Grant, emit: Callable[[Event], None]) -> Child:
        spec = self._spec
        arguments, env = claude_launch.launch(
            self._front, grant, spec.workdir, self._gateway.base_url(spec.provider)
        )
        env |= claude.env(spec, grant.token)
        child = claude.Claude(emit)
        command = [*claude.command(spec, self._home, self._files, grant.session), *arguments]
        await child.start(command, self._env | env, spec.workdir, asyncio.Event())
        return child
