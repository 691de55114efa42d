"""Admission, deadlines and keys, around a network that can be held up."""

import asyncio
import gzip
import json

import pytest
from aiohttp.test_utils import TestClient, TestServer

from agentctl.detect.decoder.inference import MAX_TOKENS
from agentctl.detect.models.runner import Runner
from agentctl.detect.spans import Span
from agentctl.detector_server.app import make_app
from agentctl.detector_server.engine import Engine
from agentctl.detector_server.settings import MAX_BODY_BYTES, ServerSettings
from tests.support.detector import INFER, request_for
from tests.support.networks import Neighbours

LONG = request_for("Mira " * 300)


@pytest.fixture
def network():
    return Neighbours()


@pytest.fixture
async def start(network, monkeypatch):
    monkeypatch.setattr(
        "agentctl.detect.decoder.inference.decode", lambda scores, recall: [Span(0, 1, f"recall_{recall}")]
    )
    clients = []

    async def started(key=None, **settings):
        app = make_app(Engine(Runner(network), ServerSettings(**settings)), "privacy-filter", key)
        clients.append(TestClient(TestServer(app)))
        await clients[-1].start_server()
        return clients[-1]

    yield started
    network.long_passes_may_end.set()
    for client in clients:
        await client.close()


async def outcome(client, message=None, **options):
    response = await client.post(INFER, json=message, **options)
    return response.status, (await response.json()).get("error")


async def test_the_reply_echoes_the_id_and_recall_reaches_the_decoder(start):
    response = await (await start()).post(
        INFER, json=request_for("Mira") | {"id": "7", "parameters": {"recall": 2}}
    )
    data = ['[{"start": 0, "end": 1, "label": "recall_2"}]']
    outputs = [{"name": "spans", "datatype": "BYTES", "shape": [1], "data": data}]
    assert await response.json() == {"model_name": "privacy-filter", "id": "7", "outputs": outputs}


async def test_a_full_queue_refuses_at_once_and_size_is_judged_first(start, network):
    client = await start(max_queue=1)
    network.long_passes_may_end.clear()
    running = asyncio.create_task(outcome(client, LONG))
    while not network.passes:
        await asyncio.sleep(0.01)
    assert await outcome(client, request_for("a")) == (503, "queue full")
    assert await outcome(client, request_for("a " * (MAX_TOKENS + 1))) == (413, "text too large to vet")
    assert "agentctl_detector_queue_depth 1.0" in await (await client.get("/metrics")).text()
    network.long_passes_may_end.set()
    assert [await running, await outcome(client, request_for("a"))] == [(200, None)] * 2


async def test_with_long_texts_only_what_is_read_counts_towards_the_limit(start):
    client, long_texts = await start(), {"parameters": {"long_texts": True}}
    plain, repeated = "a " * (MAX_TOKENS + 1), "ask Mira now\n" * (MAX_TOKENS // 3 + 1)
    assert await outcome(client, request_for(plain) | long_texts) == (200, None)
    assert await outcome(client, request_for(repeated) | long_texts) == (413, "text too large to vet")


async def test_the_deadline_ends_a_call(start, network):
    network.long_passes_may_end.clear()
    assert await outcome(await start(deadline_s=0.05), LONG) == (503, "deadline exceeded")


async def test_a_body_is_limited_before_and_after_decompression(start):
    client, body = await start(), json.dumps(request_for(" " * MAX_BODY_BYTES))
    zipped = {"Content-Encoding": "gzip"}
    assert await outcome(client, data=body) == (413, "text too large to vet")
    assert await outcome(client, data=gzip.compress(body.encode()), headers=zipped) == (
        413,
        "text too large to vet",
    )
    assert (await outcome(client, data=b"not gzip", headers=zipped))[0] == 400


async def test_bodies_share_one_bound(start, network, monkeypatch):
    monkeypatch.setattr("agentctl.detector_server.bodies.MAX_BODIES_BYTES", 2500)
    client = await start()
    network.long_passes_may_end.clear()
    running = asyncio.create_task(outcome(client, LONG))
    while not network.passes:
        await asyncio.sleep(0.01)
    assert await outcome(client, LONG) == (503, "queue full")
    network.long_passes_may_end.set()
    assert [await running, await outcome(client, LONG)] == [(200, None)] * 2


async def test_errors_are_json_and_the_service_lives_on(start):
    client = await start()
    assert await outcome(client, data="{") == (400, "the body is not valid JSON")
    for path in ("/v2/models/other/ready", "/nowhere"):
        response = await client.get(path)
        assert (response.status, list(await response.json())) == (404, ["error"])
    assert await outcome(client, request_for()) == (200, None)


async def test_a_failure_quotes_no_text(start, network, monkeypatch, caplog):
    monkeypatch.setattr(network, "tokenize", lambda text, limit: int(text))
    client = await start()
    assert await outcome(client, request_for("Tolland")) == (500, "the detector failed")
    metrics = await (await client.get("/metrics")).text()
    assert 'agentctl_detector_requests_total{outcome="failed"} 1.0' in metrics
    assert "Tolland" not in caplog.text + metrics


@pytest.mark.parametrize(
    ("offered", "status"), [("", 401), ("Bearer wrøng", 401), ("k1", 401), ("Bearer k1", 200)]
)
async def test_a_key_guards_inference_but_not_health(start, offered, status):
    client = await start(key="k1")
    assert (await outcome(client, request_for("a"), headers={"Authorization": offered}))[0] == status
    assert (await client.get("/v2/health/ready")).status == 200
