"""`pii-filter erase`, `forget` and `expire`, with the real runtimes."""

import json
import os
import time

import pytest

from agentctl.redact import records_lock
from tests.support.replies import Call, Reply

pytestmark = pytest.mark.runtime

MIRA, OREN = "mira@tolland-post.ch", "oren@vask-mail.ch"


def holding(scratch, word):
    files = (path for path in scratch.paths.root.rglob("*") if path.is_file())
    return {path for path in files if word.encode() in path.read_bytes().lower()}


@pytest.mark.parametrize("runtime", ["pi", "claude"])
def test_a_running_agent_forgets_one_person_and_goes_on(scratch, provider, detector, runtime):
    scratch.set_up(provider.url, runtime=runtime, mode=(detector.url,))
    scratch.run("apply")
    bridge, note = scratch.start_agent(), scratch.paths.agent_home("ada") / "work/note.txt"
    command = "echo '[PII_PRIVATE_EMAIL_1]' | tee note.txt | tr a-z A-Z"
    provider.script += [
        Reply(thinking="A note.", calls=[Call("bash" if runtime == "pi" else "Bash", {"command": command})]),
        Reply("Noted [PII_PRIVATE_EMAIL_1].", thinking="Done."),
    ]
    scratch.send(f"Note {MIRA}, and not {OREN}")
    before = holding(scratch, "tolland")

    asked = scratch.run("pii-filter", "erase", stdin=MIRA, check=False)
    assert (asked.returncode, holding(scratch, "tolland")) == (1, before)
    assert all(str(path) in asked.stdout for path in before) and MIRA not in asked.stdout
    scratch.run("pii-filter", "erase", "--yes", stdin=f"\ufeff{MIRA.upper()}\r\n")
    assert holding(scratch, "tolland") == {note}

    for _ in range(2):
        provider.script.append(Reply("[PII_PRIVATE_EMAIL_1], [PII_PRIVATE_EMAIL_2]"))
        assert scratch.send("And new@elm-street.ch?").strip() == f"[PII_PRIVATE_EMAIL_1], {OREN}"
        assert "[PII_PRIVATE_EMAIL_1]" not in provider.seen[-1].last_text
        assert b"Note [erased], and not [PII_PRIVATE_EMAIL_2]" in provider.seen[-1].raw
        assert all(message["content"] for message in provider.seen[-1].messages)
        assert b'"signature"' not in provider.seen[-1].raw
        assert holding(scratch, "tolland") == {note}
        scratch.stop(bridge)
        bridge = scratch.start_agent()
    (event,) = json.loads(scratch.run("audit", "--event", "erasure", "--json").stdout)
    assert (event["values"], event["outcome"]) == (1, "done")
    assert event["removed"].keys() >= {"map", "side-log", "transcript"}


@pytest.fixture
def removed(scratch, provider, detector):
    """Two removed agents named ada: one whose home was set aside, and one whose home is in place."""
    scratch.set_up(provider.url, mode=(detector.url,))
    for is_last in (False, True):
        scratch.run("apply")
        bridge = scratch.start_agent()
        scratch.send(f"Write to {MIRA} and {OREN}")
        scratch.stop(bridge)
        scratch.run("agent", "remove", "ada")
        scratch.run("apply")
        if not is_last:
            scratch.run("agent", "add", "ada", "--runtime", "pi", "--provider", "p", "--model", "m")
    return scratch


def test_removed_agents_are_listed_erased_forgotten_and_expired(removed):
    assert [record["agent"] for record in removed.log("--agent", "ada") if record["role"] == "user"] == [
        "ada"
    ] * 2
    removed.run("pii-filter", "erase", "--yes", stdin=MIRA)
    assert not holding(removed, "tolland")
    removed.run("pii-filter", "forget", "--all", "--maps")
    transcripts = holding(removed, "vask")
    assert [".pi" in path.parts for path in transcripts] == [True, True]

    old, recent = transcripts
    os.utime(old, (time.time() - 8 * 86400,) * 2)
    removed.run("pii-filter", "expire")
    assert holding(removed, "vask") == transcripts
    with removed.paths.ledger_file.open("a") as ledger:
        ledger.write("retention: {transcripts_days: 7}\n")
    removed.run("apply")
    removed.run("pii-filter", "expire")
    assert holding(removed, "vask") == {recent}


def test_a_running_wrap_fails_the_erasure_until_it_ends(laptop):
    records = laptop.paths.under(laptop.home) / ".cache/agentctl"
    laptop.run("wrap", "--", "pi", "-p", "--model", "here/m", f"Write to {MIRA}")
    running = records_lock.share(records)
    refused = laptop.run("pii-filter", "erase", "--yes", stdin=MIRA, check=False)
    assert refused.returncode == 1 and "end it, then erase again" in refused.stderr
    running.close()
    laptop.run("pii-filter", "erase", "--yes", stdin=MIRA)
    files = [path for top in (laptop.home, records) for path in top.rglob("*") if path.is_file()]
    assert any(b"[erased]" in path.read_bytes() for path in files if ".pi" in path.parts)
    assert not any(b"tolland" in path.read_bytes() for path in files)
    assert [event["event"] for event in json.loads(laptop.run("audit", "--json").stdout)][:1] == ["request"]
