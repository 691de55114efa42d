import asyncio
import gzip
import subprocess
import sys

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from agentctl.ledger.schema.providers import BUILT_IN, Provider
from agentctl.posture import channel as channels
from agentctl.posture import connection
from agentctl.posture.channel import PROOF_SECONDS, RECHECK_SECONDS, ChannelChanged, verify
from agentctl.posture.claims import exempt
from agentctl.posture.tiers import Posture
from tests.support.enclaves import TINFOIL_REPORT

CHAT = "inference.tinfoil.sh/v1/chat/completions"


@pytest.fixture
def channel(internet, tinfoil, open_channel):
    internet.pages[CHAT] = b"hello"
    return open_channel(BUILT_IN["tinfoil"].model_copy(update={"exempt": True}), tinfoil.trust)


@pytest.fixture
def wait(monkeypatch):
    def skip(seconds):
        before = channels.seconds_since_boot
        monkeypatch.setattr(channels, "seconds_since_boot", lambda: before() + seconds)

    return skip


async def send(channel, posture, url=f"https://{CHAT}"):
    async with channel.request(
        "POST", url, headers={"X-Key": "made-up"}, data=b"Mira", posture=posture
    ) as reply:
        return reply.status, await reply.read()


async def test_a_request_travels_on_the_attested_connection(internet, channel):
    assert channel.peek("a") is None
    posture = await channel.posture("a")
    assert channel.peek("a") is posture and exempt(channel.provider, posture)
    assert await send(channel, posture) == (200, b"hello")
    assert internet.seen(CHAT)[0].protocol is internet.seen(TINFOIL_REPORT)[0].protocol


async def test_nothing_is_sent_if_the_check_of_the_key_did_not_run(internet, channel, monkeypatch):
    posture = await channel.posture("a")
    monkeypatch.delattr(connection._InspectedRequest, "send")  # as if aiohttp had renamed it
    with pytest.raises(connection.NotInspected):
        await send(channel, posture)
    assert not internet.seen(CHAT)


async def test_one_proof_serves_every_caller_until_it_lapses(internet, channel, wait):
    impatient = asyncio.create_task(channel.posture("a"))
    await asyncio.sleep(0)
    impatient.cancel()
    found = await asyncio.gather(*(channel.posture(model) for model in "abc"))
    assert {posture.tier for posture in found} == {"tee-verified"}
    wait(PROOF_SECONDS - 60)
    await channel.posture("a")
    assert len(internet.seen(TINFOIL_REPORT)) == 1
    wait(60)
    with pytest.raises(ChannelChanged):
        await send(channel, found[0])
    await channel.posture("a")
    assert len({request.query["nonce"] for request in internet.seen(TINFOIL_REPORT)}) == 2


async def test_a_lapsed_proof_gives_no_badge(channel, wait):
    await channel.posture("a")
    assert channel.peek("a").tier == "tee-verified"
    wait(PROOF_SECONDS)
    assert channel.peek("a") is None


async def test_an_exemption_ends_with_its_proof(tinfoil, channel, wait):
    assert exempt(channel.provider, await channel.posture("a"))
    tinfoil.measurement = b"x" * 48
    wait(PROOF_SECONDS)
    assert not exempt(channel.provider, await channel.posture("a"))


async def test_a_failure_is_remembered_briefly_and_retried_without_a_wait(internet, tinfoil, channel, wait):
    tinfoil.tls_key = b"k" * 32
    failure = await channel.posture("a")
    assert await send(channel, failure) == (200, b"hello")
    tinfoil.tls_key = None
    assert await channel.posture("a") is failure
    assert len(internet.seen(TINFOIL_REPORT)) == 1
    wait(RECHECK_SECONDS)
    assert await channel.posture("a") is failure
    async with asyncio.timeout(30):
        while channel.peek("a") is failure:
            await asyncio.sleep(0.01)
    assert (await channel.posture("a")).tier == "tee-verified"


@pytest.mark.parametrize("proxy", ["http", "socks5"])
async def test_a_new_connection_with_another_key_is_sent_nothing(internet, channel, proxy):
    internet.env["HTTPS_PROXY"] = internet.env["HTTPS_PROXY"].replace("http", proxy)
    posture = await channel.posture("a")
    internet.rotate_key()
    await internet.hang_up()
    with pytest.raises(ChannelChanged):
        await send(channel, posture)
    assert channel.peek("a") is None
    renewed = await channel.posture("a")
    assert not internet.seen(CHAT)
    assert renewed.tls_key == internet.key_hash.hex() != posture.tls_key
    assert await send(channel, renewed) == (200, b"hello")


async def test_a_pooled_connection_with_another_key_is_sent_nothing(internet, channel):
    posture, attested = await channel.posture("a"), internet.key
    internet.rotate_key()
    await internet.hang_up()
    await send(channel, Posture("tee-unverified", "leaves a connection in the pool"))
    internet.rotate_key(attested)
    with pytest.raises(ChannelChanged):
        await send(channel, posture)
    assert len(internet.seen(CHAT)) == 1


async def test_each_backend_is_proved_once(internet, channel):
    first, first_key = await channel.posture("a"), internet.key
    internet.rotate_key()
    await internet.hang_up()
    with pytest.raises(ChannelChanged):
        await send(channel, first)
    second = await channel.posture("a")
    internet.rotate_key(first_key)
    await internet.hang_up()
    assert await send(channel, second) == (200, b"hello")


async def test_a_proof_does_not_cover_plain_http(channel):
    async def hello(_request):
        return web.Response()

    async with RawTestServer(hello) as server:
        with pytest.raises(ChannelChanged):
            await send(channel, await channel.posture("a"), server.make_url("/"))


async def test_replies_are_decompressed_and_redirects_are_not_followed(internet, channel):
    posture = await channel.posture("a")
    internet.pages[CHAT] = web.Response(body=gzip.compress(b"hello"), headers={"Content-Encoding": "gzip"})
    assert await send(channel, posture) == (200, b"hello")
    internet.pages[CHAT] = web.Response(status=307, headers={"Location": "/elsewhere"})
    assert (await send(channel, posture))[0] == 307


async def test_closing_ends_a_running_proof(internet, channel):
    internet.pages[TINFOIL_REPORT] = lambda _: asyncio.sleep(60)
    waiting = asyncio.create_task(channel.posture("a"))
    await asyncio.sleep(0.05)
    await channel.aclose()
    with pytest.raises(asyncio.CancelledError):
        await waiting


async def test_an_ordinary_provider_costs_no_request(internet, open_channel):
    channel = open_channel(BUILT_IN["anthropic"])
    assert (await channel.posture("a")).tier == channel.peek("a").tier == "standard"
    assert not internet.requests


async def test_on_device_needs_a_loopback_peer(internet, open_channel, monkeypatch):
    async def hello(_request):
        return web.Response(body=b"hello")

    async with RawTestServer(hello) as server:
        channel = open_channel(Provider(base_url=str(server.make_url("/v1")), api="openai-completions"))
        posture = await channel.posture("a")
        assert posture.tier == "local"
        assert await send(channel, posture, server.make_url("/")) == (200, b"hello")
        monkeypatch.setattr(channels, "is_loopback", lambda address: address != "127.0.0.1")
        with pytest.raises(ChannelChanged):
            await send(channel, posture, server.make_url("/"))


async def test_ollama_is_asked_where_a_model_runs(netns):
    models = {"llama3": {"details": {}}, "mine": {"remote_host": "https://ollama.example"}}

    async def show(request):
        details = models.get((await request.json())["model"])
        return web.json_response(details, status=200 if details and request.path == "/api/show" else 404)

    async def tier(model):
        return (await verify(BUILT_IN["ollama"], model, None, {})).tier

    async with RawTestServer(show, port=11434):
        assert await tier("llama3") == "local"
        assert await tier("mine") == await tier("absent") == await tier("llama3-cloud") == "standard"
    assert await tier("llama3") == "standard"


def test_importing_the_channel_loads_no_verifier():
    code = "import sys, agentctl.posture.channel; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"cryptography", "dcap_qvl", "sigstore", "jwt"} & set(loaded.split())
