"""What the gateway of `wrap` adds to a request, beside the same request sent direct and beside LiteLLM."""

import asyncio
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import aiohttp

from benchmarks import litellm_peer
from benchmarks.processes import prose, resident_mb, start_server, start_wrap
from benchmarks.report import Row, show
from benchmarks.upstream import CHUNKS
from tests.support.netns import loopback_only
from tests.support.scratch import Scratch

UPSTREAM = 9100
SEEN = "Write to Mira Tolland at mira@tolland-post.ch"


class Endpoint(NamedTuple):
    """A base URL to time, and the key that it takes."""

    url: str
    key: str = "none"


class Timing(NamedTuple):
    """How long one reply took."""

    first: float
    last: float
    """Milliseconds to the first word and to the end."""


DIRECT = Endpoint(f"http://127.0.0.1:{UPSTREAM}/v1")


async def timed(http: aiohttp.ClientSession, endpoint: Endpoint, body: bytes) -> Timing:
    headers = {"authorization": f"Bearer {endpoint.key}", "content-type": "application/json"}
    start, first = time.perf_counter(), 0.0
    async with http.post(f"{endpoint.url}/chat/completions", data=body, headers=headers) as reply:
        reply.raise_for_status()
        async for chunk in reply.content.iter_any():
            first = first or (b"word" in chunk and time.perf_counter())
    return Timing((first - start) * 1000, (time.perf_counter() - start) * 1000)


def encoded(texts: list[str], stream: bool) -> bytes:
    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]
    return json.dumps({"model": "m", "stream": stream, "messages": messages}, separators=(",", ":")).encode()


async def streams(endpoint: Endpoint, count: int, message: Callable[[], str]) -> Timing:
    """The median of rounds of `count` streams at once, after a round to warm up."""
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
        timings = []
        for _ in range(21 if count == 1 else 4):
            timings += await asyncio.gather(
                *(timed(http, endpoint, encoded([message()], True)) for _ in range(count))
            )
    return Timing(*map(statistics.median, zip(*timings[count:], strict=True)))


async def long_history(endpoint: Endpoint, size: int) -> tuple[float, float]:
    """Through the gateway and direct, as a history of 2 KB messages grows by one at a time.

    The new message has been checked before, so that the figure is the gateway's and not the model's.
    """
    pool = [f"{prose(2000)} {SEEN}" for _ in range(8)]
    texts, pairs = [pool[n % len(pool)] for n in range(size // 2000)], []
    async with aiohttp.ClientSession() as http:
        for turn in range(22):
            texts.append(pool[turn % len(pool)])
            body = encoded(texts, False)
            pairs.append([(await timed(http, each, body)).last for each in (endpoint, DIRECT)])
    through, direct = map(statistics.median, zip(*pairs[1:], strict=True))
    return through, direct


def overheads(
    what: str, ours: Endpoint, peer: Endpoint, peer_name: str, message: Callable[[], str]
) -> Iterator[Row]:
    for count in (1, 50):
        direct, own, other = (
            asyncio.run(streams(endpoint, count, message)) for endpoint in (DIRECT, ours, peer)
        )
        title = f"{what}, {count} stream{'s' * (count > 1)}"
        yield Row(
            f"{title}: added before the first token",
            own.first - direct.first,
            "ms",
            other.first - direct.first,
            peer_name,
        )
        per_chunk = [(t.last - direct.last) * 1000 / CHUNKS / count for t in (own, other)]
        yield Row(f"{title}: all that is added, per chunk", per_chunk[0], "µs", per_chunk[1], peer_name)


def gateway(scratch: Scratch, mode: str) -> tuple[Endpoint, int]:
    scratch.run("pii-filter", "set", mode)
    scratch.run("apply")
    process, env = start_wrap(scratch, f"http://127.0.0.1:{UPSTREAM}")
    return Endpoint(env["OPENAI_BASE_URL"], env["OPENAI_API_KEY"]), process.pid


def run() -> Iterator[Row]:
    peers = litellm_peer.install()
    with loopback_only(), tempfile.TemporaryDirectory() as folder, Scratch(folder) as scratch:
        start_server(scratch, UPSTREAM, sys.executable, "-m", "benchmarks.upstream", UPSTREAM)
        scratch.run("init")
        endpoint, pid = gateway(scratch, "--local")
        for megabytes in (1, 10):
            through, direct = asyncio.run(long_history(endpoint, megabytes * 1_000_000))
            yield Row(
                f"gateway, {megabytes} MB of history and one new message",
                through,
                "ms",
                direct,
                "sent direct",
            )
            yield Row(f"bridge memory after that, {megabytes} MB", resident_mb(pid), "MB")
        plain, with_presidio = (
            Endpoint(url, litellm_peer.KEY) for url in litellm_peer.start(scratch, peers, DIRECT.url)
        )
        yield from overheads("gateway, text seen before", endpoint, plain, "LiteLLM", lambda: SEEN)
        for mode in ("--local-js", "--local"):
            endpoint, _ = gateway(scratch, mode)
            peer = "LiteLLM with Presidio"
            yield from overheads(
                f"gateway and {mode}, new text", endpoint, with_presidio, peer, lambda: f"{SEEN}: {prose(60)}"
            )


if __name__ == "__main__":
    show(run())
