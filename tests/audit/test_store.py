from datetime import UTC, datetime, timedelta

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentctl.audit.events import Apply, Completion, FailedTurn, Request, TokenUsage
from agentctl.audit.reader import AuditReader, Query
from agentctl.audit.recorder import AuditUnavailable, FolderRecorder
from agentctl.audit.store import Store, decode_lines, hour_of
from agentctl.audit.usage import spent_by_agent
from agentctl.base.errors import UsageError

NOON = datetime(2026, 3, 4, 12, tzinfo=UTC)


def put(store, event, time):
    event.time, event.id = time, f"{hour_of(time)}-{time:%M%S}{event.agent}"
    with store.file(hour_of(time)).open("ab") as file:
        file.write(msgspec.json.encode(event) + b"\n")
    return event


def test_a_completion_is_folded_into_its_request_once_and_only_by_its_sender(tmp_path):
    ada, bob = FolderRecorder(tmp_path, "ada"), FolderRecorder(tmp_path, "bob")
    first, second = ada.record(Request(provider="p")), ada.record(Request(provider="q"))
    ada.record(Completion(of=first, outcome="done", status=200, tokens=TokenUsage(7, 3)))
    ada.record(Completion(of=first, outcome="done", status=200, tokens=TokenUsage(0, 0)))
    bob.record(Completion(of=second, outcome="done", tokens=TokenUsage(1, 1)))
    events = list(AuditReader([Store(tmp_path)]).read(Query()))
    assert [(e.agent, e.provider, e.outcome, e.tokens.total) for e in events] == [
        ("ada", "p", "done", 10),
        ("ada", "q", "unfinished", 0),
    ]


def test_a_torn_line_costs_no_other_event(tmp_path):
    recorder = FolderRecorder(tmp_path)
    first = recorder.record(Apply(actor="a"))
    with recorder.store.file(first[:13]).open("ab") as file:
        file.write(b'{"event":"requ')
    recorder.record(Apply(actor="b"))
    assert [e.actor for e in AuditReader([recorder.store]).read(Query())] == ["a", "b"]


def test_a_folder_that_cannot_be_written_is_an_error_that_names_it(tmp_path):
    (tmp_path / "audit").touch()
    with pytest.raises(AuditUnavailable, match="Not a directory"):
        FolderRecorder(tmp_path / "audit").record(Apply(actor="a"))


def test_filters_and_pages_cover_every_event_once(tmp_path):
    store = Store(tmp_path)
    events = [
        put(store, Request(provider="pq"[n % 2], agent="abc"[n % 3]), NOON + timedelta(minutes=17 * n))
        for n in range(40)
    ]
    turn = put(store, FailedTurn(cause="timeout", agent="a"), NOON + timedelta(seconds=1))
    reader = AuditReader([store])
    assert list(reader.read(Query(since=events[3].time, until=events[9].time))) == events[3:9]
    assert list(reader.read(Query(kinds=["failed_turn"]))) == [turn]
    assert list(reader.read(Query(agents=[]))) == []
    query = Query(agents=["a", "b"], providers=["p"])
    page = reader.page(query, 3)
    seen = list(page.events)
    while page.next:
        store.append(Request(provider="p"), "a")
        page = reader.page(query, 3, page.next)
        seen += page.events
    assert seen[::-1] == [e for e in events if e.agent != "c" and e.provider == "p"]
    with pytest.raises(UsageError):
        reader.page(query, 3, "../x")


def test_spending_counts_the_utc_day_and_the_last_minute(tmp_path):
    store, midnight = Store(tmp_path), NOON.replace(hour=0)
    for seconds in (-100, -10, 5):
        put(
            store,
            Request(provider="p", agent="a", tokens=TokenUsage(10, 1)),
            midnight + timedelta(0, seconds),
        )
    spent = spent_by_agent(AuditReader([store]), midnight + timedelta(seconds=20))["a"]
    assert (len(spent.recent), spent.requests, spent.tokens) == (2, 1, 11)


def test_only_old_hours_expire(tmp_path):
    store, now = Store(tmp_path), datetime.now(UTC)
    kept = [put(store, Apply(actor="a"), now - timedelta(days=days)) for days in (9, 6, 0)][1:]
    store.expire(7)
    assert list(AuditReader([store]).read(Query())) == kept


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.binary(max_size=60), st.integers(0, 150))
def test_damage_on_one_line_leaves_the_next(junk, cut):
    line = msgspec.json.encode(Apply(actor="a"))
    assert decode_lines(line[:cut] + junk + b"\n" + line + b"\n")[-1] == Apply(actor="a")
