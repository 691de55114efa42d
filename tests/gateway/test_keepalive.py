import asyncio
import json
import shutil

import pytest

from agentctl.detect.spans import Overloaded
from agentctl.gateway import keepalive
from agentctl.redact import detector_calls
from tests.support.gateways import MIRA, P1

# Node's own `fetch`, with its wait for headers cut from 300 s to 1.5 s.
NODE_CLIENT = """
await fetch("data:,");
const Agent = globalThis[Symbol.for("undici.globalDispatcher.1")].constructor;
const [url, key, body] = process.argv.slice(1);
const options = {method: "POST", headers: {"x-api-key": key}, body};
await fetch(url, {...options, dispatcher: new Agent({headersTimeout: 1500})}).then(
    (reply) => console.log(reply.status), (error) => console.log(error.cause.code));
"""


@pytest.fixture
def slow_scan(detector, monkeypatch):
    def hold(seconds, interval, then=None):
        monkeypatch.setattr(keepalive, "INTERVAL_SECONDS", interval)
        detect = detector.detect

        async def slowly(text):
            await asyncio.sleep(seconds)
            if then:
                raise then
            return await detect(text)

        detector.detect = slowly

    return hold


async def test_each_sdk_waits_through_interim_replies(sdk, provider, slow_scan):
    slow_scan(0.1, interval=0.02)
    assert MIRA in (await sdk.ask(f"I am {MIRA}")).text
    assert provider.seen[0].last_text == f"I am {P1}"


@pytest.mark.parametrize("api", ["anthropic-messages"])
async def test_a_refusal_after_interim_replies_keeps_its_status(post, slow_scan):
    slow_scan(0.1, interval=0.02, then=Overloaded("busy"))
    assert (await post({"system": "Be brief", "messages": []}))[0] == 503


@pytest.mark.parametrize("api", ["anthropic-messages"])
@pytest.mark.parametrize(("long_scan", "calls"), [(0, 1), (60, 2)])
async def test_a_retry_takes_over_a_long_scan_but_a_short_one_is_cancelled(
    post, provider, detector, monkeypatch, long_scan, calls
):
    monkeypatch.setattr(detector_calls, "LONG_SCAN_SECONDS", long_scan)
    detector.faults[MIRA] = done = asyncio.Event()
    body = {"messages": [{"role": "user", "content": MIRA}]}
    first = asyncio.create_task(post(body))
    while not detector.asked:
        await asyncio.sleep(0.01)
    first.cancel()
    await asyncio.sleep(0.2)
    retry = asyncio.create_task(post(body))
    await asyncio.sleep(0.2)
    done.set()
    assert (await retry)[0] == 200 and detector.asked.count(MIRA) == calls
    assert [seen.last_text for seen in provider.seen] == [P1]


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
@pytest.mark.parametrize("api", ["anthropic-messages"])
@pytest.mark.parametrize(("interval", "outcome"), [(0.3, "200"), (60, "UND_ERR_HEADERS_TIMEOUT")])
async def test_node_outwaits_its_limit_on_headers(run, slow_scan, interval, outcome):
    slow_scan(4, interval)
    body = json.dumps({"model": "m", "messages": [{"role": "user", "content": "Hello"}]})
    arguments = ("--input-type=module", "-e", NODE_CLIENT, f"{run.url}/v1/messages", run.token, body)
    node = await asyncio.create_subprocess_exec("node", *arguments, stdout=asyncio.subprocess.PIPE)
    assert (await node.communicate())[0].decode().strip() == outcome
