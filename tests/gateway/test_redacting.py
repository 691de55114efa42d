"""What goes upstream, from each vendor's SDK."""

import asyncio
import json

import pytest

from agentctl.detect.spans import Overloaded, TooLarge
from agentctl.gateway.hooks import GatewayHooks
from agentctl.redact.tokens import GUIDANCE
from tests.gateway.sdks import ERRORS, SDKS, Result, status_of
from tests.support.gateways import E1, EMAIL, MIRA, OREN, P1, P2, S1
from tests.support.replies import Call, Reply
from tests.support.scratch import KEY

WITHHELD = "[pii-filter: content withheld"


async def test_tokens_hold_across_turns_conversations_and_a_restart(start, provider, api, stream):
    async with start() as run:
        sdk = SDKS[api](run.url, run.token, stream)
        await sdk.ask(MIRA, session="a")
        assert (await sdk.ask(OREN, session="b")).text == f"You said: {OREN}"
        assert provider.seen[1].last_text == P1
    async with start() as run:
        answer = await SDKS[api](run.url, run.token, stream).ask(f"{OREN} and {MIRA}", session="a")
    assert (provider.seen[2].last_text, answer.text) == (f"{P2} and {P1}", f"You said: {OREN} and {MIRA}")


async def test_no_part_of_a_request_goes_unscanned(sdk, provider):
    schema = {"type": "object", "properties": {"to": {"type": "string", "default": EMAIL, "enum": [EMAIL]}}}
    await sdk.ask(
        Result("call", f"to {EMAIL}"), "go", system=f"Mail {EMAIL}", tool=(f"Mails {EMAIL}", schema)
    )
    await sdk.count(f"count {EMAIL}")
    assert EMAIL.encode() not in provider.received
    assert [seen.raw.count(E1.encode()) for seen in provider.seen] == [5, 1]


async def test_the_provider_gets_its_key_and_never_the_token(sdk, provider, run):
    await sdk.ask("hi")
    await sdk.list_models()
    assert all(KEY in str(seen.headers) for seen in provider.seen) and len(provider.seen) == 2
    assert run.token.encode() not in provider.received


async def test_a_known_value_is_hidden_where_no_detector_fires(sdk, provider, detector):
    detector.patterns[r"(?<=password=)\S+"] = "secret"
    await sdk.ask("tried plum-Otter-71 once", "password=plum-Otter-71")
    await sdk.ask("tried plum-Otter-71 twice")
    assert b"Otter" not in provider.received and provider.seen[1].last_text == f"tried {S1} twice"


async def test_offsets_after_astral_characters(sdk, provider, run):
    assert (await sdk.ask(f"🦊🦊 ask {MIRA} now")).text == f"You said: 🦊🦊 ask {MIRA} now"
    assert provider.seen[0].last_text == f"🦊🦊 ask {P1} now"
    assert [(r["role"], r["spans"][0]["start"]) for r in run.log()] == [("user", 9), ("assistant", 19)]


async def test_sent_history_keeps_its_bytes_until_the_provider_changes(
    start, provider, api, stream, detector
):
    detector.patterns = {"(?<=Dr )Quell": "private_person"}
    async with start() as run:
        first = await SDKS[api](run.url, run.token, stream).ask("Quell called", system="Be brief.")
    turns = ("Quell called", first, "Dr Quell", "Quell called")
    async with start() as run:
        await SDKS[api](run.url, run.token, stream).ask(*turns, system="Be brief.")
    before, after = provider.seen
    assert after.raw.startswith(before.raw.removesuffix(b"]}")) and before.raw.count(GUIDANCE.encode()) == 1
    assert after.last_text == f"{P1} called"
    async with start(base_url=provider.base_url(api).replace("127.0.0.1", "localhost")) as run:
        await SDKS[api](run.url, run.token, stream).ask(*turns, system="Be brief.")
    assert b"Quell" not in provider.seen[2].raw


@pytest.mark.parametrize("api", ["anthropic-messages"])
async def test_cache_markers_stay_where_they_are(post, provider):
    marker = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
    part = {"type": "text", "text": MIRA, **marker}
    await post({"model": "m", "system": [part], "messages": [{"role": "user", "content": [part]}]})
    body = provider.seen[0].body
    assert body["system"][0] == body["messages"][0]["content"][0] == {"type": "text", "text": P1, **marker}


@pytest.mark.parametrize("stream", [False])
async def test_only_new_text_reaches_the_detector(sdk, detector):
    history = [f"message {n} from {MIRA}" for n in range(300)]
    await sdk.ask(*history)
    detector.asked.clear()
    await sdk.ask(*history, "one more")
    await sdk.ask(*history[5:], session="another")
    assert detector.asked == ["one more"]


@pytest.mark.parametrize("stream", [False])
async def test_a_slow_text_stalls_no_other_conversation(sdk, detector):
    detector.faults["slow"] = gate = asyncio.Event()
    stalled = asyncio.create_task(sdk.ask(*(f"slow {n}" for n in range(9)), session="a"))
    while not detector.asked:
        await asyncio.sleep(0.01)
    assert (await sdk.ask(MIRA, session="b")).text == f"You said: {MIRA}"
    assert not stalled.done() and sum("slow" in text for text in detector.asked) == 3
    gate.set()
    await stalled


async def test_a_literal_token_round_trips_and_a_token_shaped_password_is_masked(sdk, provider, detector):
    detector.patterns |= {r"(?<=password=)\S+": "secret", "PRIVATE_PERSON": "private_person"}
    await sdk.ask(MIRA)
    text = f"{P1} {P2} {OREN} password=[PII_SECRET_7]"
    assert (await sdk.ask(text)).text == f"You said: {text}"
    assert provider.seen[1].last_text == f"[PII_LITERAL_1] {P2} [PII_PRIVATE_PERSON_3] password={S1}"


async def test_the_gateways_own_keys_and_maps_are_masked(sdk, provider, run, detector, tmp_path):
    await sdk.ask(MIRA, session="other")
    detector.patterns = {}
    await sdk.ask(Result("call", f"{run.token} {KEY}\n{(tmp_path / 'pii-map-other.jsonl').read_text()}"))
    assert not [value for value in (run.token, KEY, MIRA) if value in provider.seen[1].raw.decode()]


@pytest.mark.parametrize(
    ("fault", "word"), [(Overloaded(), "retry"), (TooLarge(), "too large"), (RuntimeError(MIRA), "retry")]
)
@pytest.mark.parametrize("stream", [False])
async def test_a_withheld_copy_stays_withheld_and_a_fresh_one_is_checked(
    start, provider, api, stream, detector, fault, word, caplog
):
    detector.faults[MIRA] = fault
    turns = ["read it", Result("call", MIRA)]
    async with start() as run:
        answer = await SDKS[api](run.url, run.token, stream).ask(*turns)
    sentinel = provider.seen[0].last_text
    assert sentinel.startswith(WITHHELD) and word in sentinel and b"read it" in provider.seen[0].raw
    detector.faults.clear()
    async with start() as run:
        await SDKS[api](run.url, run.token, stream).ask(*turns, answer, Result("call", MIRA))
    assert provider.seen[1].raw.startswith(provider.seen[0].raw.removesuffix(b"]}"))
    assert provider.seen[1].last_text == P1 and MIRA not in caplog.text


@pytest.mark.parametrize("api", ["openai-completions"])
async def test_a_switch_of_model_starts_the_withheld_records_clean(post, provider, detector):
    detector.faults[OREN] = Overloaded()
    messages = [{"role": "user", "content": MIRA}, {"role": "user", "content": OREN}]
    await post({"model": "a", "messages": messages})
    detector.faults.clear()
    messages += [{"role": "assistant", "content": "Sorry?"}, {"role": "user", "content": "Never mind."}]
    await post({"model": "a", "messages": messages})
    await post({"model": "b", "messages": messages})
    assert [seen.messages[2]["content"][:29] for seen in provider.seen] == [WITHHELD, WITHHELD, P2]


@pytest.mark.parametrize(
    "parts",
    [
        {"system": f"Serve {OREN}"},
        {"tool": (f"Calls {OREN}", {"type": "object"})},
        {"system": "You are a context summarization assistant. Summarise."},
    ],
)
async def test_what_cannot_be_withheld_gets_a_retryable_error(sdk, provider, detector, tmp_path, parts):
    detector.faults[OREN] = Overloaded("queue full")
    with pytest.raises(ERRORS, match="queue full") as raised:
        await sdk.ask(MIRA, OREN, **parts)
    assert status_of(raised.value) == 503 and not provider.seen and not list(tmp_path.glob("pii-*"))
    detector.faults.clear()
    assert (await sdk.ask(MIRA, OREN, **parts)).text == f"You said: {OREN}"


@pytest.mark.parametrize("api", ["openai-responses"])
async def test_a_compaction_input_that_is_too_large_is_checked_in_parts(post, provider, detector):
    whole = detector.detect

    async def small_only(text):
        if len(text) > 6000:
            raise TooLarge
        return await whole(text)

    detector.detect = small_only
    status, _ = await post({"model": "m", "input": f"{MIRA}. " * 2000}, "/responses/compact")
    assert (status, provider.seen[0].last_text) == (200, f"{P1}. " * 2000)


@pytest.mark.parametrize("api", ["openai-responses"])
async def test_a_thread_that_the_provider_keeps_has_only_fresh_copies(post, provider, detector):
    detector.faults[MIRA] = Overloaded()
    await post({"input": MIRA, "conversation": "conv_1"})
    detector.faults.clear()
    await post({"input": MIRA, "conversation": "conv_1"})
    assert [seen.last_text[:29] for seen in provider.seen] == [WITHHELD, P1]


async def test_unknown_fields_keys_and_numbers_are_scanned(post, provider, detector):
    detector.patterns |= {"Tolland": "private_person", "41795550142": "private_phone"}
    odd = {"name": "Tolland", "id": "Tolland", EMAIL: [{"type": "Tolland", "phone": 41795550142}]}
    message = {
        "role": "user",
        "name": "Tolland",
        "content": [{"type": "future", "name": "Tolland", "x": odd}],
        "id": EMAIL,
    }
    body = {key: [message] for key in ("messages", "input", "contents")} | {
        "metadata": odd | {"id": 1, "user_id": EMAIL}
    }
    provider.default = Reply("ok")
    status, _ = await post(body | {"x": odd, "user": "Tolland", MIRA: 1}, headers={"x-note": MIRA})
    assert status == 200 and b"olland" not in provider.received and b"41795550142" not in provider.received


@pytest.mark.parametrize("stream", [False])
async def test_a_field_name_is_context_for_its_value(sdk, provider, detector):
    detector.patterns = {r"(?<=password: )\S+": "secret"}
    provider.script = [Reply(calls=[Call("run", {"password": "plum-Otter-71"})])]
    await sdk.ask("go", await sdk.ask("go", session="another"), Result("call", "done"))
    assert b"Otter" not in provider.seen[1].raw and S1.encode() in provider.seen[1].raw


@pytest.mark.parametrize(
    ("settings", "model", "sent"),
    [
        ({}, "m", P1),
        ({"exempt": True}, "m", MIRA),
        ({"exempt": True}, "m-cloud", P1),
        ({"detector": None}, "m", MIRA),
    ],
)
@pytest.mark.parametrize("api", ["openai-completions"])
async def test_only_an_exempt_provider_on_this_machine_sees_real_values(
    start, provider, api, settings, model, sent
):
    async with start(**settings) as run, SDKS[api](run.url, run.token, False).client() as client:
        await client.chat.completions.create(model=model, messages=[{"role": "user", "content": MIRA}])
    assert provider.seen[0].last_text == sent


async def test_a_provider_below_the_least_tier_gets_nothing(start, provider, api):
    async with start(min_tier="tee-verified") as run:
        with pytest.raises(ERRORS, match="needs tier tee-verified") as raised:
            await SDKS[api](run.url, run.token, False).ask("hi")
    assert status_of(raised.value) == 403 and not provider.seen


@pytest.mark.parametrize("api", ["anthropic-messages"])
async def test_progress_is_one_burst_for_each_request_that_needs_the_detector(start, api, detector):
    class Watching(GatewayHooks):
        def progress(self, session, state):
            states.append(state)

    states, detector.faults[OREN] = [], Overloaded()
    async with start(hooks=Watching()) as run:
        sdk = SDKS[api](run.url, run.token, False)
        for turns, session in ((("a", MIRA), "a"), (("a", MIRA), "b"), ((OREN,), "c")):
            await sdk.ask(*turns, session=session)
        assert run.log("a")[0]["ms"] > 0 and run.log("b")[0]["ms"] == 0
        assert json.dumps(run.log("c")).count('"withheld": "overload"') == 1
    assert states == ["start", "done", "start", "withheld"]


@pytest.mark.parametrize("stream", [False])
async def test_a_second_compaction_is_still_known_for_one(sdk, provider, detector):
    prompt = "You are a context summarization assistant."
    await sdk.ask(MIRA, system=prompt)
    detector.faults[OREN] = Overloaded()
    with pytest.raises(ERRORS, match="to be summarised"):
        await sdk.ask(OREN, system=prompt)
    assert len(provider.seen) == 1


@pytest.mark.parametrize("api", ["google-generative-ai"])
async def test_a_results_keys_and_known_numbers_are_hidden(post, provider, detector):
    detector.patterns = {"mira_tolland": "private_person", r"(?<=account )\d+": "account_number"}
    result = {"name": "run", "response": {"mira_tolland": 48291736, "rows": 2000}}
    provider.default = Reply("ok")
    await post({"contents": [{"parts": [{"text": "account 48291736"}, {"functionResponse": result}]}]})
    sent = provider.seen[0].messages[-1]["parts"][1]["functionResponse"]["response"]
    assert sent == {P1: "[PII_ACCOUNT_NUMBER_1]", "rows": 2000}


@pytest.mark.parametrize("api", ["openai-completions"])
async def test_a_participants_name_stays_an_identifier(post, provider, detector):
    detector.patterns, detector.faults["Vask"] = {"Tolland": "private_person"}, Overloaded()
    await post(
        {"messages": [{"role": "user", "name": name, "content": "hi"} for name in ("Tolland", "Vask")]}
    )
    assert [message["name"] for message in provider.seen[0].messages[1:]] == [P1[1:-1], "withheld"]
