"""`wrap`: any client behind the gateway. The terminal, signals and exit status are the client's."""

import asyncio
import os
import secrets
import shlex
import shutil
import signal
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from agentctl.base.errors import AgentctlError
from agentctl.base.paths import Paths
from agentctl.bridge import process
from agentctl.bridge.filtering import DETECTOR_KEY, Setting, open_gateway, warn_if_unreachable
from agentctl.bridge.runtimes import claude_forks, claude_launch, pi_launch
from agentctl.bridge.variables import exempting_loopback
from agentctl.bridge.wrap_upstreams import (
    KEY_VARIABLES,
    Chosen,
    child_variables,
    choose_upstreams,
    vendor_of,
    with_claude_credentials,
)
from agentctl.detect.spans import Detector
from agentctl.gateway.hooks import Hooks
from agentctl.gateway.server import Gateway, Grant
from agentctl.gateway.upstream import Upstream, Upstreams
from agentctl.ledger.applied import Policy

_PI_SHIM = """#!/bin/sh
case "${{1-}}" in install | remove | uninstall | update | list | config | auth | mcp) exec {pi} "$@" ;; esac
exec {pi} {arguments} "$@"
"""
"""pi reads no base-URL variable. First on PATH, this brings the extension to a pi that a script starts."""


@dataclass(frozen=True)
class Job:
    command: Sequence[str]
    chosen: list[Chosen]
    session: str | None


def wrap(paths: Paths, policy: Policy, job: Job) -> int:
    """The child's exit status, negative if a signal ended it."""
    env = dict(os.environ)
    if not shutil.which(job.command[0]):
        raise AgentctlError(f"cannot run {job.command[0]}", cause="no such program is on PATH")
    upstreams = choose_upstreams(job.chosen, env)
    process.conceal({DETECTOR_KEY, *KEY_VARIABLES, *(p.key_secret for _, p, _ in job.chosen if p.key_secret)})
    setting = Setting(policy, paths, env, paths.user_records, (str(Path.home()), str(Path.cwd())))
    return asyncio.run(_run(setting, upstreams, job))


async def _model(setting: Setting) -> Detector | None:
    if setting.policy.pii_filter.mode != "local":
        await warn_if_unreachable(setting)
        return None
    from agentctl.detect.pipeline import model_parameters
    from agentctl.service.local import local_detector

    return await local_detector(
        setting.paths, setting.policy.pii_filter, model_parameters(setting.policy.pii_filter)
    )


async def _run(setting: Setting, upstreams: dict[str, Upstream], job: Job) -> int:
    served = Upstreams(upstreams.values(), open_env=setting.env)
    async with open_gateway(setting, served, Hooks(), await _model(setting)) as gateway:
        run = f"wrap-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
        grant = gateway.grant(job.session or run, pinned=job.session is not None)
        pi_launch.Handshakes(gateway)
        gateway.sessions.parent_of = partial(claude_forks.parent_of, setting.env, job.command)
        with tempfile.TemporaryDirectory(dir=setting.records) as shims:
            command, env = _prepare(job, setting.env, upstreams, gateway, grant, Path(shims))
            return await _supervise(command, exempting_loopback(env))


def _prepare(
    job: Job,
    own: Mapping[str, str],
    upstreams: dict[str, Upstream],
    gateway: Gateway,
    grant: Grant,
    shims: Path,
) -> tuple[list[str], dict[str, str]]:
    program, *arguments = job.command
    env = child_variables(own, upstreams, gateway, grant.token)
    env.pop(DETECTOR_KEY, None)
    claude = claude_launch.launch(str(Path.cwd()), env["ANTHROPIC_BASE_URL"])
    env |= claude.env
    if Path(program).name == "claude":
        env = with_claude_credentials(env, own, upstreams["anthropic"], grant.token)
        arguments = [*claude.arguments, *arguments]
    if pi := shutil.which(program if Path(program).name == "pi" else "pi"):
        launch = pi_launch.launch(gateway, grant, *_ledger_model(job, upstreams))
        shim = _PI_SHIM.format(
            pi=shlex.quote(str(Path(pi).absolute())), arguments=shlex.join(launch.arguments)
        )
        (shims / "pi").write_text(shim)
        (shims / "pi").chmod(0o700)
        env |= launch.env | {"PATH": f"{shims}:{env.get('PATH', os.defpath)}"}
        program = str(shims / "pi") if Path(program).name == "pi" else program
    return [program, *arguments], env


def _ledger_model(job: Job, upstreams: dict[str, Upstream]) -> tuple[Upstream | None, str | None]:
    """For `pi --model PROVIDER/MODEL`, where PROVIDER is the ledger's."""
    named = next(
        (value for flag, value in zip(job.command, job.command[1:], strict=False) if flag == "--model"), ""
    )
    name, _, model = named.partition("/")
    provider = next((chosen.provider for chosen in job.chosen if chosen.name == name), None)
    return (upstreams[vendor_of(provider)], model) if provider else (None, None)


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
