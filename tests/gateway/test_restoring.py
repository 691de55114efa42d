"""Replies, as each vendor's SDK reads them. A row is one of the known faults of similar tools."""

import asyncio
import gzip
import json
import threading

import pytest
from aiohttp import web

from tests.gateway.sdks import ERRORS, SDKS, Result, status_of
from tests.support.gateways import E1, EMAIL, MIRA, P1, S1
from tests.support.provider import frame
from tests.support.replies import FORMS, SIGNATURE, Call, Reply


async def open_stream(request):
    response = web.StreamResponse(headers={"content-type": "text/event-stream"})
    await response.prepare(request)
    return response


async def test_a_token_is_restored_wherever_the_deltas_cut_it(sdk, provider, stream):
    for size in (1, 2, 5, 12, 24) if stream else (1,):
        provider.script = [Reply(f"Hi {P1}", chunk=size)]
        assert (await sdk.ask(f"I am {MIRA}")).text == f"Hi {MIRA}"
    assert provider.seen[0].last_text == f"I am {P1}"


@pytest.mark.parametrize("stream", [True])
async def test_text_arrives_while_the_provider_is_still_silent(sdk, provider, api):
    heard = threading.Event()
    sdk.on_delta = lambda text: text == "Hello " and heard.set()

    async def pausing(request):
        response = await open_stream(request)
        for event in FORMS[api](Reply("Hello world", chunk=6))[1]:
            await response.write(frame(event))
            if b'"Hello "' in frame(event):
                assert await asyncio.to_thread(heard.wait, 20)
        return response

    provider.script = [pausing]
    assert (await sdk.ask("hi")).text == "Hello world"


async def test_tool_arguments_are_restored_per_call_and_masked_on_replay(sdk, provider):
    nested = {"to": [{"name": P1, E1: 1}], "type": "thinking"}
    provider.script = [Reply(calls=[Call("run", nested), Call("run", {"say": f"hi {P1}"})], chunk=3)]
    first = await sdk.ask(question := f"Mail {MIRA}, {EMAIL}")
    assert [arguments for _, arguments in first.calls] == [
        {"to": [{"name": MIRA, EMAIL: 1}], "type": "thinking"},
        {"say": f"hi {MIRA}"},
    ]
    await sdk.ask(question, first, Result(first.calls[0][0], f"sent to {MIRA}"))
    assert b"olland" not in provider.received
    assert provider.seen[1].raw.count(P1.encode()) >= 4


async def test_a_restored_value_does_not_break_json(sdk, provider, detector):
    secret = 'k"7\\q\nz'
    detector.patterns['k"7\\\\q\nz'] = "secret"
    provider.script = [Reply(calls=[Call("run", {"password": S1, "regex": f"\\{S1[:-1]}\\]"})], chunk=2)]
    assert (await sdk.ask(f"use {secret}.")).calls[0][1] == {"password": secret, "regex": secret}


async def test_a_mangled_token_is_restored_and_an_invented_one_is_an_orphan(sdk, provider, run):
    provider.script = [Reply(f"{P1[1:-1]}, {P1.lower()} and [PII_PRIVATE_PERSON_99]", chunk=4)]
    assert (await sdk.ask(MIRA)).text == f"{MIRA}, {MIRA} and [PII_PRIVATE_PERSON_99]"
    assert [record["role"] for record in run.log()] == ["user", "assistant", "orphan"]
    assert run.log()[2]["redacted"] == "[PII_PRIVATE_PERSON_99]"


async def test_a_restored_value_goes_back_as_its_token_with_no_detector_firing(sdk, provider, detector):
    detector.patterns = {"(?<=ask )tolland": "private_person", r"(?<=cvv )\d+": "secret"}
    provider.script = [Reply(f"a{P1}s x{S1}1", [Call("run", {"command": f"grep {P1}-notes"})])]
    first = await sdk.ask(question := "ask tolland, cvv 907")
    assert (first.text, first.calls[0][1]) == ("atollands x9071", {"command": "grep tolland-notes"})
    await sdk.ask(question, first, Result(first.calls[0][0], "none"))
    replayed = provider.seen[1].raw.decode()
    assert f"grep {P1}-notes" in replayed and f"a{P1}s x{S1}1" in replayed and "tolland" not in replayed


async def test_signed_thinking_returns_exactly_as_it_was_issued(sdk, provider, detector):
    detector.patterns |= {SIGNATURE: "secret", "ponder": "private_person"}
    provider.script = [Reply("ok", thinking=f"ponder {P1} and [PII_PRIVATE_PERSON_2]")]
    first = await sdk.ask(MIRA)
    await sdk.ask(MIRA, first, "Oren Vask")
    replayed = provider.seen[1].raw.decode()
    assert f"ponder {P1} and [PII_PRIVATE_PERSON_2]" in replayed and SIGNATURE in replayed
    assert provider.seen[1].last_text == "[PII_PRIVATE_PERSON_3]"


@pytest.mark.parametrize("stream", [True])
async def test_reads_that_end_inside_a_character_and_text_that_ends_in_a_bracket(sdk, provider, api):
    text = f"é🦊 {P1} a["

    async def dribbling(request):
        response = await open_stream(request)
        data = b"".join(map(frame, FORMS[api](Reply(text, chunk=50))[1])).replace(b"\n", b"\r\n")
        cut = data.index("é".encode()) + 1
        for piece in (data[:cut], data[cut : cut + 3], data[cut + 3 :]):
            await response.write(piece)
            await asyncio.sleep(0.01)
        return response

    provider.script = [dribbling]
    assert (await sdk.ask(MIRA)).text == f"é🦊 {MIRA} a["


@pytest.mark.parametrize("stream", [False])
async def test_a_compressed_reply_gets_fresh_headers(sdk, provider, api):
    async def compressed(_):
        body = gzip.compress(json.dumps(FORMS[api](Reply(f"Hi {P1}"))[0]).encode())
        return web.Response(body=body, content_type="application/json", headers={"content-encoding": "gzip"})

    provider.script = [compressed]
    assert (await sdk.ask(MIRA)).text == f"Hi {MIRA}"


async def test_errors_and_rate_limits_pass_and_no_log_holds_a_value(sdk, provider, caplog):
    async def limited(_):
        error = {
            "type": "error",
            "error": {"code": 429, "type": "rate_limit_error", "message": f"slow, {P1}"},
        }
        return web.json_response(
            error, status=429, headers={"retry-after": "7", "x-ratelimit-remaining": "0"}
        )

    caplog.set_level("DEBUG", "agentctl")
    caplog.set_level("DEBUG", "aiohttp")
    provider.script = [limited]
    with pytest.raises(ERRORS) as raised:
        await sdk.ask(MIRA)
    assert status_of(raised.value) == 429 and f"slow, {P1}" in str(raised.value)
    headers = raised.value.response.headers
    assert (headers["retry-after"], headers["x-ratelimit-remaining"]) == ("7", "0")
    assert "Tolland" not in caplog.text


@pytest.mark.parametrize("stream", [True])
async def test_cancelling_closes_the_providers_connection(sdk, provider, api):
    closed, heard = threading.Event(), asyncio.Event()
    sdk.on_delta = lambda _: heard.set()

    async def endless(request):
        response = await open_stream(request)
        await response.write(b"".join(map(frame, FORMS[api](Reply("word " * 9, chunk=5))[1][:7])))
        try:
            await asyncio.sleep(60)
        finally:
            closed.set()

    provider.script = [endless]
    asking = asyncio.create_task(sdk.ask("hi"))
    await heard.wait()
    asking.cancel()
    assert await asyncio.to_thread(closed.wait, 20)


@pytest.mark.parametrize("stream", [True])
async def test_a_stream_that_breaks_is_broken_for_the_client_too(sdk, provider, api):
    async def breaking(request):
        response = await open_stream(request)
        events = FORMS[api](Reply("see a[ and more", chunk=6))[1]
        last = next(n for n, event in enumerate(events) if b'"see a["' in frame(event))
        await response.write(b"".join(map(frame, events[: last + 1])))
        await asyncio.sleep(0.2)
        request.transport.close()
        return response

    provider.script = [breaking]
    with pytest.raises(Exception, match=r"(?i)incomplete|not completed|connection"):
        await sdk.ask("hi")
    assert "".join(sdk.deltas) == "see a["


async def test_a_redirect_is_not_handed_to_the_client(post, provider, api):
    async def moved(_):
        return web.Response(status=307, headers={"location": f"{provider.url}/elsewhere"})

    provider.script = [moved]
    status, reply = await post({"messages": [], "contents": []})
    assert (status, len(provider.seen)) == (502, 1) and "redirect" in reply["error"]["message"]


@pytest.mark.parametrize(
    ("api", "setting"),
    [
        ("anthropic-messages", {"output_config": {"format": {"type": "json_schema", "schema": {}}}}),
        ("openai-completions", {"response_format": {"type": "json_object"}}),
        ("openai-responses", {"text": {"format": {"type": "json_object"}}}),
        ("google-generative-ai", {"generationConfig": {"responseMimeType": "application/json"}}),
    ],
)
async def test_a_reply_that_was_asked_for_as_json_stays_json(post, provider, detector, api, setting):
    detector.patterns = {'Al "Ace" Roy': "secret"}
    provider.script = [Reply(json.dumps({"name": S1}))]
    key = {"openai-responses": "input", "google-generative-ai": "contents"}.get(api, "messages")
    _, reply = await post({key: [SDKS[api]("", "", False).message('Al "Ace" Roy')], **setting})
    assert json.dumps(json.dumps({"name": 'Al "Ace" Roy'})) in json.dumps(reply)
