"""What was sent stays as it was, and a placeholder never comes to mean someone else."""

import errno
import json
import os
import time

import pytest

from agentctl.detect.spans import Overloaded
from agentctl.redact.journal import Journal
from agentctl.redact.session_files import DAY, KEEP_DAYS, forget
from agentctl.redact.sessions import Sessions
from tests.gateway.sdks import SDKS, Result
from tests.redact.test_stored import FIRST_RELEASE
from tests.support.gateways import MIRA, OREN, P1, P2, S1
from tests.support.replies import SIGNATURE, Call, Reply

responses_only = pytest.mark.parametrize("api", ["openai-responses"])
whole_only = pytest.mark.parametrize("stream", [False])


async def test_a_providers_reply_goes_back_as_it_wrote_it_even_in_an_outage(sdk, provider, detector):
    detector.patterns["it's"] = "secret"
    prose, command = f"{P1[1:-1]} and {OREN}, or {P1[:-1]}:first]", f"echo '{S1}'"
    provider.script = [Reply(prose, [Call("bash", {"command": command})])]
    first = await sdk.ask(question := f"{MIRA}: it's")
    assert (first.text, first.calls[0][1]) == (f"{MIRA} and {OREN}, or Mira", {"command": "echo 'it'\\''s'"})
    detector.faults[""] = Overloaded()
    await sdk.ask(question, first, Result(first.calls[0][0], "done"))
    assert prose in provider.seen[1].raw.decode() and command in provider.seen[1].raw.decode()


async def test_a_number_is_restored_as_one_and_hidden_again(sdk, provider, detector):
    detector.patterns[r"(?<=pin )\d+"] = "secret"
    provider.script = [Reply(calls=[Call("run", {"pin": S1})])]
    tool = ("Pays", {"type": "object", "properties": {"pin": {"type": "integer"}}})
    first = await sdk.ask("pin 739", tool=tool)
    await sdk.ask("pin 739", first, Result(first.calls[0][0], "paid"), tool=tool)
    assert first.calls[0][1] == {"pin": 739} and provider.seen[1].raw.count(S1.encode()) >= 2


async def test_a_call_that_cannot_be_restored_is_stopped_with_the_way_out(sdk, provider):
    provider.script = [Reply(calls=[Call("write", {"path": "a", "content": f"Dear {P1[:-1]}_FIRST_NAME]"})])]
    answer = await sdk.ask(MIRA)
    assert answer.calls == [] and "no such placeholder" in answer.text and ":first" in answer.text


@whole_only
async def test_a_part_that_a_tool_prints_is_hidden(sdk, provider):
    provider.script = [Reply(calls=[Call("bash", {"command": "echo [PII_PRIVATE_EMAIL_1:domain]"})])]
    first = await sdk.ask(question := "mira@tolland-post.ch")
    await sdk.ask(question, first, Result(first.calls[0][0], "tolland-post.ch\n"))
    assert first.calls[0][1] == {"command": "echo tolland-post.ch"} and b"olland" not in provider.received


@whole_only
@pytest.mark.parametrize("api", ["anthropic-messages", "openai-completions"])
async def test_new_rules_change_history_only_to_hide_more_and_later_thinking_is_left_out(
    start, provider, api, stream, detector
):
    async def ask(*turns):
        async with start() as run:
            return await SDKS[api](run.url, run.token, stream).ask(*turns)

    turns = []
    for question in (MIRA, "Quell called"):
        provider.script = [Reply("ok", thinking=f"thought {len(turns)}")]
        turns += [question, await ask(*turns, question)]
        turns[-1].replay = json.loads(json.dumps(turns[-1].replay).replace(SIGNATURE, f"signed{len(turns)}"))

    detector.fingerprint, detector.patterns = "hides less", {}
    await ask(*turns, "on")
    assert all(text in provider.seen[-1].raw.decode() for text in (P1, "thought 0", "thought 2"))
    detector.fingerprint, detector.patterns = "hides more", {"Quell": "private_person"}
    for _ in range(2):
        await ask(*turns, "on")
        sent = provider.seen[-1].raw.decode()
        assert P1 in sent and f"{P2} called" in sent and "thought 0" in sent and "thought 2" not in sent


@whole_only
@pytest.mark.parametrize("api", ["openai-completions"])
async def test_the_log_names_the_layer_that_found_a_value(sdk, run):
    await sdk.ask(f"{MIRA}, or tolland")
    assert [span["rule"] for span in run.log()[0]["spans"]] == ["model", "known"]


@pytest.mark.parametrize("api", ["anthropic-messages"])
async def test_a_disk_that_fills_during_a_reply_does_not_lose_it(sdk, provider, run, monkeypatch):
    def full(_, records):
        if records:
            raise OSError(errno.ENOSPC, "No space left on device")

    def filling(_):
        monkeypatch.setattr(Journal, "append", full)
        return Reply(f"Hi {P1}")

    provider.script = [filling]
    assert (await sdk.ask(MIRA)).text == f"Hi {MIRA}"
    monkeypatch.undo()
    await sdk.ask("again")
    assert f"Hi {P1}" in [record["redacted"] for record in run.log()]


async def continued(post, text, session, **thread):
    status, reply = await post({"input": text, **thread}, headers={"x-agentctl-session": session})
    return reply["output"][0]["content"][0]["text"] if status == 200 else (status, reply["error"]["message"])


@responses_only
@pytest.mark.parametrize(
    ("begun", "thread"),
    [({}, {"previous_response_id": "resp_1"}), ({"conversation": "c"}, {"conversation": "c"})],
)
async def test_a_thread_stays_with_the_session_that_began_it(post, provider, begun, thread):
    await continued(post, MIRA, "one", **begun)
    provider.script = [Reply(f"{P1} meets {P2}")]
    assert await continued(post, OREN, "two", **thread) == f"{MIRA} meets {OREN}"


@responses_only
async def test_a_strangers_thread_shares_no_number_with_ours(post, provider):
    provider.script = [lambda seen: Reply(f"{P1} meets {seen.last_text}")]
    assert await continued(post, OREN, "new", previous_response_id="resp_0") == f"{P1} meets {OREN}"


def expire(folder):
    for path in folder.glob("pii-*"):
        os.utime(path, (time.time() - KEEP_DAYS * DAY - 60,) * 2)
    Sessions(folder).expire()


def damage(folder):
    path = folder / "pii-map-run.jsonl"
    path.write_bytes(b"\0" + path.read_bytes()[1:])


LOSSES = [expire, damage, lambda folder: forget(folder, "run"), lambda f: (f / "pii-map-run.jsonl").unlink()]


@responses_only
@pytest.mark.parametrize("lose", LOSSES)
async def test_where_a_map_is_gone_its_thread_is_refused_and_its_numbers_stay_taken(
    start, provider, api, tmp_path, lose
):
    async with start() as run:
        await SDKS[api](run.url, run.token, False).ask(MIRA)
    lose(tmp_path)
    async with start() as run:
        sdk = SDKS[api](run.url, run.token, False)
        async with sdk.client() as client:
            with pytest.raises(Exception, match=r"410.*identity map.*begin a new thread"):
                await client.responses.create(model="m", input=OREN, previous_response_id="resp_1")
        provider.script = [Reply(f"{P1} {P2} ", [Call("write", {"path": "a", "content": P1})])]
        answer = await sdk.ask(f"{OREN} and {P1}")
    assert answer.text.startswith(f"{P1} {OREN} [agentctl stopped") and "no longer on record" in answer.text


@responses_only
async def test_a_map_that_is_forgotten_beside_a_running_gateway_gives_no_number_again(
    start, api, provider, tmp_path
):
    async with start() as run, start() as other:
        await SDKS[api](run.url, run.token, False).ask(MIRA)
        forget(tmp_path, "run")
        await SDKS[api](other.url, other.token, False).ask(OREN)
    assert [seen.last_text for seen in provider.seen] == [P1, P2]


@whole_only
@pytest.mark.parametrize("api", ["anthropic-messages"])
async def test_a_session_of_the_first_release_keeps_its_tokens_and_sheds_its_thinking(
    sdk, provider, tmp_path
):
    provider.script = [Reply("ok", thinking="under other guidance")]
    earlier = await sdk.ask("Mira", session="elsewhere")
    for kind, content in FIRST_RELEASE.items():
        (tmp_path / f"pii-{kind}-s.jsonl").write_text(content)
    await sdk.ask("Mira", earlier, "Mira again", session="s")
    assert provider.seen[1].last_text == f"{P2} again" and b"other guidance" not in provider.seen[1].raw
