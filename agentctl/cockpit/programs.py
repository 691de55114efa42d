"""The programs that the relay starts: agentctl's commands as itself, and readers as an agent's user."""

import asyncio
import os
import pwd
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from agentctl.base.errors import AgentctlError
from agentctl.base.paths import Paths
from agentctl.cockpit.protocol import MAX_ANSWER, MAX_RECORDS, Log
from agentctl.host import layout
from agentctl.redact.session_files import checked_session

AT_ONCE = 3
"""Programs of one kind. Further ones wait, so that a slow overview does not hold up a chat."""
SECONDS = 120
_ERROR_BYTES = 4000


class TooMuch(AgentctlError):
    def __init__(self) -> None:
        super().__init__(f"the answer is larger than {MAX_ANSWER >> 20} MB")


class Programs:
    def __init__(self, paths: Paths, host: str) -> None:
        self.paths, self.host = paths, host
        self._slots: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(AT_ONCE))

    async def start(
        self, *arguments: str, env: Mapping[str, str] | None = None, stdin: int = DEVNULL
    ) -> Process:
        """An agentctl command, with the relay's own rights."""
        places = [f"--root={self.paths.root}", f"--ledger={self.paths.ledger}", f"--host={self.host}"]
        command = [sys.executable, "-I", "-m", "agentctl", *places, *arguments]
        return await _spawn(command, stdin=stdin, env={**os.environ, **(env or {})})

    async def report(self, *arguments: str) -> Any:
        """What such a command prints with `--json`."""
        async with self._slots[arguments[0]]:
            return await _output(await self.start(*arguments, "--json"), Any)

    async def log(self, request: Log) -> list[msgspec.Raw]:
        """The newest records that fit in an answer."""
        command = ["agentctl", f"--root={self.paths.root}", "pii-filter", "log", "--json"]
        command += [f"--agent={request.agent}"]
        command += [f"--session={checked_session(request.session)}"] if request.session else []
        limit = min(request.limit, MAX_RECORDS)
        async with self._slots["log"]:
            while limit:
                with suppress(TooMuch):
                    child = await self._start_as(request.agent, *command, f"--limit={limit}")
                    return list(await _output(child, list[msgspec.Raw]))
                limit //= 4
        raise TooMuch

    async def read(self, agent: str, reader: str, *arguments: str, shape: Any) -> Any:
        """See `reader`. An agent could make it print anything, so the answer must have `shape`."""
        command = ["agentctl.cockpit.reader", str(self.paths.root), agent, reader, *arguments]
        async with self._slots[reader]:
            return await _output(await self._start_as(agent, *command), shape)

    async def _start_as(self, agent: str, module: str, *arguments: str) -> Process:
        python, account = sys.executable, {}
        if not self.paths.rooted:
            # The relay's own Python may lie where only root can read it.
            python = str(layout.current_link(self.paths) / "venv/bin/python")
            user = pwd.getpwnam(layout.agent_user(agent))
            account = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        return await _spawn([python, "-I", "-m", module, *arguments], stdin=DEVNULL, env={}, **account)


async def _spawn(command: Sequence[str], **options: Any) -> Process:
    return await asyncio.create_subprocess_exec(
        *command, stdout=PIPE, stderr=PIPE, cwd="/", limit=MAX_ANSWER, start_new_session=True, **options
    )


async def end(child: Process) -> None:
    if child.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
    await child.wait()


async def failure(child: Process) -> AgentctlError:
    """What a child that gave no answer said."""
    assert child.stderr
    said = (await child.stderr.read())[-_ERROR_BYTES:].decode(errors="replace")
    return AgentctlError(said.rpartition("error: ")[2].strip() or "the command gave no answer")


async def _output(child: Process, shape: Any) -> Any:
    assert child.stdout
    try:
        async with asyncio.timeout(SECONDS):
            try:
                await child.stdout.readexactly(MAX_ANSWER)
            except asyncio.IncompleteReadError as whole:
                if not whole.partial:
                    raise await failure(child) from None
                return msgspec.json.decode(whole.partial, type=shape)
        raise TooMuch
    except TimeoutError:
        raise AgentctlError(f"there was no answer in {SECONDS} s") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise AgentctlError("the answer cannot be read", cause=str(error)) from None
    finally:
        await end(child)
