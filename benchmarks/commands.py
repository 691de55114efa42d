"""What people wait for at the command line and in the Python API, with `--local` and a running agent."""

import asyncio
import os
import tempfile
import time
from collections.abc import Iterator
from unittest.mock import patch

from agentctl import api
from benchmarks.processes import resident_mb
from benchmarks.report import Row, median_ms, show
from benchmarks.samples import prose
from tests.support.netns import loopback_only
from tests.support.provider import StandIn
from tests.support.scratch import Scratch

SIZES = {"one sentence": 60, "17 KB": 17_000}


def fresh(size: int) -> str:
    return f"Write to Mira Tolland at mira@tolland-post.ch: {prose(size)}"


async def through_python(size: int) -> float:
    async with api.open_session() as session:
        await session.redact(fresh(60))
        start = time.perf_counter()
        for _ in range(3):
            session.restore(await session.redact(fresh(size)))
        return (time.perf_counter() - start) * 1000 / 3


def timings(scratch: Scratch) -> Iterator[Row]:
    bridge = scratch.start_agent()
    scratch.send(fresh(60))
    for what, size in SIZES.items():
        yield Row(f"`agent send` to pi, {what}", median_ms(lambda n=size: scratch.send(fresh(n)), 3), "ms")
        scan = median_ms(lambda n=size: scratch.run("pii-filter", "scan", stdin=fresh(n)), 3)
        yield Row(f"`pii-filter scan`, {what}", scan, "ms")
        with patch.dict(os.environ, scratch.env):
            yield Row(f"Python API, redact and restore, {what}", asyncio.run(through_python(size)), "ms")
    yield Row("bridge memory, after those turns", resident_mb(bridge.pid), "MB")
    for command in ("--help", "status", "pii-filter log", "wrap -- true"):
        yield Row(f"`{command}`", median_ms(lambda words=command: scratch.run(*words.split()), 7), "ms")


def run() -> Iterator[Row]:
    with (
        loopback_only(),
        tempfile.TemporaryDirectory() as folder,
        StandIn() as provider,
        Scratch(folder) as scratch,
    ):
        scratch.set_up(provider.url, mode=["--local"])
        scratch.run("apply")
        scratch.start_detector()
        yield from timings(scratch)


if __name__ == "__main__":
    show(run())
