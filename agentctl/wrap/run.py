"""`wrap`: any client behind the gateway. The terminal, signals and exit status are the client's."""

import asyncio
import logging
import os
import secrets
import shutil
import signal
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from agentctl.base import process
from agentctl.base.errors import AgentctlError
from agentctl.base.paths import Paths
from agentctl.gateway.hooks import GatewayHooks
from agentctl.gateway.upstream import Upstream, Upstreams
from agentctl.ledger.schema.pii_filter import DETECTOR_KEY, Attachments
from agentctl.runtimes.claude import forks
from agentctl.runtimes.pi import launch as pi_launch
from agentctl.runtimes.variables import exempting_loopback
from agentctl.stack.audience import Person
from agentctl.stack.setup import (
    RunContext,
    open_stack,
    own_model,
    own_preferences,
    warn_if_unreachable,
)
from agentctl.wrap.clients import Clients
from agentctl.wrap.upstreams import (
    KEY_VARIABLES,
    ChosenProvider,
    child_variables,
    choose_upstreams,
)

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class WrapOptions:
    command: Sequence[str]
    chosen: list[ChosenProvider]
    session: str | None
    attachments: Attachments | None


def wrap(paths: Paths, job: WrapOptions) -> int:
    """The child's exit status, negative if a signal ended it."""
    env = dict(os.environ)
    if not shutil.which(job.command[0]):
        raise AgentctlError(f"cannot run {job.command[0]}", cause="no such program is on PATH")
    read = partial(
        own_preferences, paths, env, **({"attachments": job.attachments} if job.attachments else {})
    )
    preferences = read()
    for note in preferences.notes:
        _log.warning("%s", note)
    upstreams = {
        name: replace(upstream, provider=preferences.provider(upstream.provider))
        for name, upstream in choose_upstreams(job.chosen, env).items()
    }
    process.conceal({DETECTOR_KEY, *KEY_VARIABLES, *(p.key_secret for _, p, _ in job.chosen if p.key_secret)})
    setting = RunContext(
        preferences, paths, env, paths.user_records, (str(Path.home()), str(Path.cwd())), reread=read
    )
    return asyncio.run(_run(setting, upstreams, job))


async def _run(setting: RunContext, upstreams: dict[str, Upstream], job: WrapOptions) -> int:
    served = Upstreams(upstreams.values(), open_env=setting.env)
    if setting.policy.pii_filter.mode != "local":
        await warn_if_unreachable(setting)
    model = await own_model(setting.policy.pii_filter, setting.paths, setting.env)
    async with open_stack(
        setting, served, GatewayHooks(), Person(_draws_on_terminal(job.command)), model
    ) as front:
        gateway, run = front.gateway, f"wrap-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
        grant = gateway.grant(job.session or run, pinned=job.session is not None)
        pi_launch.Handshakes(gateway)
        gateway.sessions.parent_of = partial(forks.parent_of, setting.env, job.command)
        env = child_variables(setting.env, upstreams, gateway, grant.token)
        env.pop(DETECTOR_KEY, None)
        with tempfile.TemporaryDirectory(dir=setting.records) as shims:
            command, env = Clients(front, grant, upstreams, Path(shims)).prepare(
                job.command, job.chosen, env, setting.env
            )
            return await _supervise(command, exempting_loopback(env))


def _draws_on_terminal(command: Sequence[str]) -> bool:
    batch = {"-p", "--print", "--mode"}.intersection(command)
    return Path(command[0]).name in ("pi", "claude") and not batch and os.isatty(0) and os.isatty(1)


def _in_foreground() -> bool:
    with suppress(OSError), open("/dev/tty") as terminal:  # noqa: PTH123
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False


async def _supervise(command: list[str], env: dict[str, str]) -> int:
    child = await asyncio.create_subprocess_exec(
        *command, env=env, close_fds=False, preexec_fn=process.end_with_parent
    )

    def forward(number: int) -> None:
        # A terminal sends its keys' signals to the whole group, and a client takes two Ctrl-Cs for "quit".
        if not (number in (signal.SIGINT, signal.SIGQUIT) and _in_foreground()):
            with suppress(ProcessLookupError):
                child.send_signal(number)

    for number in (
        signal.SIGINT,
        signal.SIGQUIT,
        signal.SIGTERM,
        signal.SIGHUP,
        signal.SIGUSR1,
        signal.SIGUSR2,
    ):
        asyncio.get_running_loop().add_signal_handler(number, forward, number)
    return await child.wait()
