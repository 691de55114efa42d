"""The relay's calls to `reader`, each in a process of the agent's own user."""

import asyncio
import os
import pwd
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections import defaultdict
from contextlib import suppress
from typing import Any

import msgspec

from agentctl.base.errors import AgentctlError
from agentctl.base.paths import Paths
from agentctl.cockpit.protocol import MAX_ANSWER
from agentctl.host import layout
from agentctl.ledger.applied import load_agent

AT_ONCE = 3
"""Calls of one reader. Further ones wait, so that a slow overview does not hold up a chat."""
SECONDS = 120


class _Answer(msgspec.Struct):
    value: msgspec.Raw = msgspec.Raw(b"null")
    error: str | None = None


class ReaderCalls:
    """Starts readers, a few at a time, and checks what they print."""

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._slots: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(AT_ONCE))

    async def call(self, agent: str, reader: str, *arguments: object, shape: Any = msgspec.Raw) -> Any:
        """An agent could make the reader print anything, so the answer must have `shape`."""
        home = [str(self._paths.root), agent, load_agent(self._paths, agent).runtime]
        async with self._slots[reader]:
            child = await self._start_as(agent)
            try:
                printed = await asyncio.wait_for(_exchange(child, [home, reader, arguments]), SECONDS)
                answer = msgspec.json.decode(printed, type=_Answer)
                if answer.error is not None:
                    raise AgentctlError(answer.error)
                return msgspec.json.decode(answer.value, type=shape)
            except TimeoutError:
                raise AgentctlError(f"there was no answer in {SECONDS} s") from None
            except (msgspec.DecodeError, RecursionError) as error:
                raise AgentctlError("the answer cannot be read", cause=str(error)) from None
            finally:
                if child.returncode is None:
                    with suppress(ProcessLookupError):
                        os.killpg(child.pid, signal.SIGKILL)
                await child.wait()

    async def _start_as(self, agent: str) -> Process:
        python, options = sys.executable, dict[str, Any](cwd="/", env={}, start_new_session=True)
        if not self._paths.rooted:
            # The relay's own Python may lie where only root can read it.
            python = str(layout.current_link(self._paths) / "venv/bin/python")
            user = pwd.getpwnam(layout.agent_user(agent))
            options |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        return await asyncio.create_subprocess_exec(
            python, "-I", "-m", "agentctl.cockpit.reader", stdin=PIPE, stdout=PIPE, stderr=DEVNULL, **options
        )


async def _exchange(child: Process, request: object) -> bytes:
    assert child.stdin and child.stdout
    child.stdin.write(msgspec.json.encode(request))
    child.stdin.close()
    try:
        await child.stdout.readexactly(MAX_ANSWER)
    except asyncio.IncompleteReadError as whole:
        return whole.partial
    raise AgentctlError(f"the answer is larger than {MAX_ANSWER >> 20} MB")
