"""The client and the probe, against a detector that misbehaves on request."""

import asyncio
import json
from types import SimpleNamespace

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from agentctl.detect.kserve.client import EXTENSIONS, KServeDetector
from agentctl.detect.kserve.probe import probe
from agentctl.detect.spans import Overloaded, Span, TooLarge

PATH = "/v2/models/m/infer"


def answer(*spans, name="spans"):
    data = json.dumps([dict(zip(("start", "end", "label"), span, strict=True)) for span in spans])
    return web.json_response({"outputs": [{"name": name, "datatype": "BYTES", "shape": [1], "data": [data]}]})


def refusal(status, message):
    return web.json_response({"error": message}, status=status)


@pytest.fixture
async def stub():
    state = SimpleNamespace(
        replies=[], calls=[], metadata=None, get_status=200, open=asyncio.Event(), clients=[]
    )
    state.usual = lambda body: answer()
    state.open.set()

    async def handle(request):
        if request.method == "GET":
            return web.json_response(state.metadata, status=state.get_status)
        state.calls.append((request, await request.json()))
        await state.open.wait()
        return state.replies.pop(0) if state.replies else state.usual(await request.json())

    def client(url=None, **options):
        state.clients.append(KServeDetector(url or state.url, **options))
        return state.clients[-1]

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", handle)
    async with TestServer(app) as server:
        state.url, state.origin, state.client = str(server.make_url(PATH)), str(server.make_url("")), client
        yield state
        state.open.set()
        for made in state.clients:
            await made.aclose()


async def test_tensors_are_named_and_shaped_as_in_the_metadata(stub):
    stub.metadata = {"inputs": [{"name": "PROMPT", "datatype": "BYTES", "shape": [-1, 1]}]}
    stub.replies = [answer((0, 4, "person"), name="FOUND")]
    assert await stub.client(key="k1", parameters={"recall": 2}).detect("Mira \ud800") == [
        Span(0, 4, "person")
    ]
    [(request, body)] = stub.calls
    assert body["inputs"] == [{"name": "PROMPT", "datatype": "BYTES", "shape": [1, 1], "data": ["Mira ?"]}]
    assert (request.headers["Authorization"], body["parameters"]["recall"]) == ("Bearer k1", 2)


async def test_without_metadata_the_input_is_text(stub):
    stub.get_status = 404
    await stub.client().detect("hello")
    assert stub.calls[0][1]["inputs"][0]["name"] == "text"
    assert "Authorization" not in stub.calls[0][0].headers


async def test_spans_come_back_ordered_apart_and_with_plain_labels(stub):
    stub.replies = [answer((8, 9, "a] b"), (2, 6, "y"), (0, 4, "x"), (7, 7, "z"))]
    assert await stub.client().detect("0123456789") == [Span(0, 6, "x"), Span(8, 9, "a__b")]


@pytest.mark.parametrize(
    "reply",
    [
        lambda: answer((0, 6, "x")),
        lambda: answer((-1, 2, "x")),
        lambda: answer((3, 2, "x")),
        lambda: answer((0, 1.5, "x")),
        lambda: answer((0, 1, "")),
        lambda: web.Response(text="<html>"),
        lambda: web.Response(text='{"outputs": [], "x": ' + "[" * 100_000),
        lambda: web.json_response({"outputs": []}),
        lambda: web.json_response({"outputs": [{"name": "spans", "data": []}]}),
        lambda: web.json_response({"outputs": [{"name": "spans", "data": ["[]", "[]"]}]}),
        lambda: web.json_response({"outputs": [{"name": "spans", "data": ["{}"]}]}),
        lambda: web.Response(status=307, headers={"Location": "/elsewhere/infer"}),
        lambda: refusal(413, "a proxy's own limit"),
        lambda: refusal(503, "restarting"),
    ],
)
async def test_any_other_answer_leaves_the_text_unchecked(stub, reply):
    stub.replies = [reply()]
    with pytest.raises(Overloaded):
        await stub.client().detect("hello")
    assert len(stub.calls) == 1


async def test_a_size_refusal_is_final(stub):
    stub.replies = [refusal(413, "text too large to vet")]
    with pytest.raises(TooLarge):
        await stub.client().detect("hello")


async def test_a_full_queue_is_tried_once_more(stub):
    stub.replies = [refusal(503, "queue full") for _ in range(3)]
    with pytest.raises(Overloaded):
        await stub.client().detect("hello")
    assert len(stub.calls) == 2
    assert await stub.client().detect("hello") == []


@pytest.mark.parametrize(("length", "at_once"), [(10, 4), (10_000, 3)])
async def test_four_calls_at_once_and_one_is_kept_for_short_texts(stub, length, at_once):
    stub.open.clear()
    client = stub.client()
    calls = asyncio.gather(*(client.detect("x" * length) for _ in range(9)))
    while len(stub.calls) < at_once:
        await asyncio.sleep(0.01)
    await asyncio.sleep(0.1)
    assert len(stub.calls) == at_once
    stub.open.set()
    assert await calls == [[]] * 9


def whole_texts(body):
    """Each text is one doubtful span."""
    spans = [
        [{"start": 0, "end": len(text), "label": "x", "doubtful": True}] for text in body["inputs"][0]["data"]
    ]
    return web.json_response({"outputs": [{"name": "spans", "data": list(map(json.dumps, spans))}]})


@pytest.mark.parametrize(("extensions", "sizes"), [([], [1] * 21), (EXTENSIONS, [1, 20])])
async def test_short_texts_share_a_call_only_with_our_own_service(stub, extensions, sizes):
    stub.metadata, stub.usual = (
        {"inputs": [{"name": "text", "shape": [-1]}], "extensions": extensions},
        whole_texts,
    )
    client, lengths = stub.client(), [*range(1, 21), 9000]
    await client.detect("first")
    found = await asyncio.gather(*(client.detect("x" * length) for length in lengths))
    assert [(span.end, span.is_doubtful) for [span] in found] == [(length, True) for length in lengths]
    assert sorted(body["inputs"][0]["shape"][0] for _, body in stub.calls[1:]) == sizes
    assert all(("long_texts" in body["parameters"]) == bool(extensions) for _, body in stub.calls)


async def test_a_shared_call_outlives_the_caller_that_began_it(stub):
    stub.metadata, stub.usual = {"inputs": [{"name": "text"}], "extensions": EXTENSIONS}, whole_texts
    client = stub.client()
    await client.detect("first")
    stub.open.clear()
    leader, other = (asyncio.create_task(client.detect(text)) for text in ("a", "bb"))
    while len(stub.calls) < 2:
        await asyncio.sleep(0.01)
    leader.cancel()
    stub.open.set()
    assert (await other)[0].end == 2 and len(stub.calls) == 2


async def test_a_hung_detector_costs_one_ceiling_however_many_texts_wait(stub):
    stub.open.clear()
    client = stub.client(ceiling_s=0.3)
    results = await asyncio.gather(*(client.detect("x") for _ in range(40)), return_exceptions=True)
    assert {type(result) for result in results} == {Overloaded}
    assert len(stub.calls) <= 4


async def test_calls_and_probes_go_through_the_proxy_unless_exempt(netns, stub):
    url, env = f"http://detector.invalid{PATH}", {"HTTP_PROXY": stub.origin}
    assert await stub.client(url, env=env).detect("hello") == []
    assert await asyncio.to_thread(probe, url, env=env) is None
    with pytest.raises(Overloaded, match="cannot be reached"):
        await stub.client(url, env={**env, "NO_PROXY": "detector.invalid"}).detect("hello")
    assert len(stub.calls) == 1


@pytest.mark.parametrize(
    ("status", "reason"),
    [
        (200, None),
        (401, "it needs a key in AGENTCTL_PII_API_KEY"),
        (404, "it does not list that model"),
        (503, "it is not ready (status 503)"),
    ],
)
async def test_the_probe_gives_a_reason(stub, status, reason):
    stub.get_status = status
    assert await asyncio.to_thread(probe, stub.url) == reason
    assert stub.calls == []


def test_the_probe_reports_a_closed_port(netns):
    assert probe(f"http://127.0.0.1:8737{PATH}") == "Connection refused"
