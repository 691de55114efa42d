import asyncio
import socket
from contextlib import asynccontextmanager

import pytest

from agentctl.audit import writer as audit_writer
from agentctl.audit.events import Apply, Completion, Request, TokenUsage
from agentctl.audit.reader import AuditReader, Query
from agentctl.audit.recorder import AuditUnavailable, SocketRecorder
from agentctl.audit.senders import Sender
from agentctl.audit.store import Store
from agentctl.base.sockets import short_address


@asynccontextmanager
async def writing(tmp_path, sender):
    async def identify(peer):
        return sender

    listener = socket.socket(socket.AF_UNIX)
    with short_address(tmp_path / "sock") as address:
        listener.bind(address)
    server = await audit_writer.AuditWriter(Store(tmp_path / "audit"), identify, str).start(listener)
    recorder = SocketRecorder(tmp_path / "sock")
    try:
        yield lambda event: asyncio.to_thread(recorder.record, event), recorder
    finally:
        recorder.close()
        server.close()


def stored(tmp_path):
    return list(AuditReader([Store(tmp_path / "audit")]).read(Query()))


async def test_the_writer_names_the_sender_and_the_time(tmp_path):
    async with writing(tmp_path, Sender(agent="ada")) as (record, recorder):
        sent = await record(Request(provider="p", agent="bob", user="root", host="x", id="1"))
        await record(Completion(of=sent, outcome="done", tokens=TokenUsage(5, 2)))
        assert (await asyncio.to_thread(recorder.spent)).tokens == 7
    (event,) = stored(tmp_path)
    assert (event.agent, event.user, event.host, event.id) == ("ada", None, "", sent)
    assert event.time.year > 2000


@pytest.mark.parametrize(
    "event",
    [
        Apply(actor="root"),
        Completion(of="../../etc/passwd", outcome="done"),
        Completion(of="2001-01-01T00-0", outcome="done"),
        Request(provider="p", tokens=TokenUsage(-5, 0)),
        Request(provider="p" * 100_000),
    ],
    ids=["apply", "path", "no such hour", "negative", "long"],
)
async def test_a_bad_record_is_refused_and_the_next_is_taken(tmp_path, event):
    async with writing(tmp_path, Sender(user="eve")) as (record, _):
        with pytest.raises(AuditUnavailable):
            await record(event)
        await record(Request(provider="good"))
    assert [e.provider for e in stored(tmp_path)] == ["good"]


async def test_a_flood_is_stopped_and_its_last_request_still_completes(tmp_path, monkeypatch):
    monkeypatch.setattr(audit_writer, "MAX_BYTES_AN_HOUR", 1000)
    async with writing(tmp_path, Sender(agent="ada")) as (record, _):
        with pytest.raises(AuditUnavailable, match="for this hour"):
            for _ in range(10):
                last = await record(Request(provider="p"))
        await record(Completion(of=last, outcome="done"))
    assert stored(tmp_path)[-1].outcome == "done"


def test_no_writer_is_an_error(tmp_path):
    with pytest.raises(AuditUnavailable, match="does not answer"):
        SocketRecorder(tmp_path / "sock").record(Request(provider="p"))
