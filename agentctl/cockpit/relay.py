"""The op-relay: the only part with privileges. It checks who asks, and does only what `protocol` lists."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import msgspec

from agentctl.base.errors import AgentctlError, UsageError
from agentctl.base.paths import Paths
from agentctl.base.sockets import short_address
from agentctl.cockpit import agents, overview
from agentctl.cockpit import protocol as ops
from agentctl.cockpit.access import COOKIE_SECONDS, SignIns, Viewer
from agentctl.cockpit.programs import Programs
from agentctl.cockpit.protocol import Envelope, Head, Refused
from agentctl.cockpit.trial import Trials
from agentctl.ledger.applied import load_agent
from agentctl.redact.session_files import checked_session

_RECHECK_SECONDS = 2


class Relay:
    def __init__(self, paths: Paths, host: str) -> None:
        self._paths, self._access = paths, SignIns(paths)
        self._programs = Programs(paths, host)
        self._trials = Trials(self._programs)

    @asynccontextmanager
    async def serve(self, path: Path) -> AsyncIterator[None]:
        """Whoever can reach `path` can ask, so it must lie below a folder that is closed."""
        path.unlink(missing_ok=True)
        with short_address(path) as address:
            # JSON may spell a request's every byte as six.
            server = await asyncio.start_unix_server(self._connected, address, limit=6 * ops.MAX_REQUEST)
        try:
            path.chmod(0o666)
            yield
        finally:
            server.close()
            await self._trials.close()

    async def _connected(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(ConnectionError, asyncio.CancelledError):
            try:
                await self._handle(await _read_envelope(reader), reader, writer)
            except (AgentctlError, OSError) as error:
                await _write(writer, Head(_status_of(error), str(error)))
            finally:
                writer.close()

    async def _handle(
        self, asked: Envelope, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        request = asked.request
        if isinstance(request, ops.SignIn):
            cookie = self._access.sign_in(asked.token, asked.uid)
            await _write(writer, Head(), {"token": cookie, "seconds": COOKIE_SECONDS})
            return
        viewer = self._access.viewer(asked.token, asked.uid)
        if isinstance(request, ops.Watch):
            await _write(writer, Head())
            await self._watch(viewer, lambda: self._access.viewer(asked.token, asked.uid), reader, writer)
        elif isinstance(request, ops.AgentOp):
            # The same answer whether or not the agent exists.
            if request.agent not in viewer.agents:
                raise Refused(403, f"you have no agent {request.agent!r} on this host")
            await _write(writer, Head(), await self._of_agent(request))
        else:
            await _write(writer, Head(), await self._of_host(asked, viewer))

    async def _of_host(self, asked: Envelope, viewer: Viewer) -> object:
        match asked.request:
            case ops.SignOut():
                self._access.sign_out(asked.token)
            case ops.Agents():
                return await overview.roster(self._programs, viewer)
            case ops.Hosts(fleet):
                return await overview.hosts(self._programs, viewer, fleet=fleet)
            case ops.Activity(period):
                return await overview.activity(self._programs, viewer, period)
            case ops.Try(text):
                return await self._trials.run(text)
        return {}

    async def _of_agent(self, request: ops.AgentOp) -> object:
        match request:
            case ops.Log():
                return await self._programs.log(request)
            case ops.Sessions(agent):
                return await self._transcripts(agent, "sessions")
            case ops.History(agent, session):
                return await self._transcripts(agent, "history", checked_session(session))
            case ops.Send(agent, session, text):
                await agents.ask(self._paths, agent, op="send", session=session, text=text)
            case ops.Abort(agent, session):
                await agents.ask(self._paths, agent, op="abort", session=session)
            case ops.Answer(agent, question, answer):
                await agents.ask(self._paths, agent, op="answer", id=question, answer=answer)
        return {}

    async def _transcripts(self, agent: str, reader: str, *arguments: str) -> object:
        runtime = load_agent(self._paths, agent).runtime
        return await self._programs.read(agent, reader, runtime, *arguments, shape=msgspec.Raw)

    async def _watch(
        self,
        viewer: Viewer,
        recheck: Callable[[], Viewer],
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        """Until the page leaves or its rights change. It then connects again, with those that it has."""
        following = [
            asyncio.create_task(agents.follow(self._paths, name, lambda event: _write(writer, event)))
            for name in viewer.agents
        ]
        gone = asyncio.create_task(reader.read(1))
        try:
            with suppress(Refused):
                while not gone.done() and recheck() == viewer:
                    await asyncio.wait([gone], timeout=_RECHECK_SECONDS)
        finally:
            for task in (gone, *following):
                task.cancel()
            await asyncio.gather(gone, *following, return_exceptions=True)


async def _read_envelope(reader: asyncio.StreamReader) -> Envelope:
    try:
        return msgspec.json.decode(await reader.readline(), type=Envelope)
    except (msgspec.DecodeError, ValueError, RecursionError):
        raise Refused(400, "the relay does not admit this request") from None


def _status_of(error: Exception) -> int:
    return error.status if isinstance(error, Refused) else 400 if isinstance(error, UsageError) else 503


async def _write(writer: asyncio.StreamWriter, *values: object) -> None:
    for value in values:
        writer.write(msgspec.json.encode(value) + b"\n")
    await writer.drain()
