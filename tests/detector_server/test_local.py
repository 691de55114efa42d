"""The `--local` model as `scan` and `wrap` get it."""

import asyncio
import os
import signal
import socket
from contextlib import aclosing
from pathlib import Path

import pytest

from agentctl.base.paths import Paths
from agentctl.detect.weights import PRIVACY_FILTER
from agentctl.detector_server.local import local_detector
from agentctl.ledger.schema.choices import LOCAL_PORT
from agentctl.ledger.schema.pii_filter import PiiFilter
from tests.support.detector import serving
from tests.support.places import CACHE
from tests.support.weights import compiled

pytestmark = [pytest.mark.model, pytest.mark.usefixtures("netns")]


@pytest.fixture
def paths(tmp_path):
    compiled(PRIVACY_FILTER)
    return Paths(tmp_path / ("deep" * 30), cache=CACHE)


async def opened(paths):
    return aclosing(await local_detector(paths, PiiFilter()))


async def finds_the_name(detector):
    return [span[:2] for span in await detector.detect("ask Mira Tolland now")] == [(4, 16)]


def sockets(paths):
    return list(paths.root.rglob("*.sock"))


def shared_processes(paths):
    def mine(entry):
        try:
            return str(paths.root) in (entry / "cmdline").read_text()
        except OSError:
            return False

    return [int(entry.name) for entry in Path("/proc").glob("[0-9]*") if mine(entry)]


async def test_clients_share_one_copy_which_is_restarted_and_leaves_after_the_last(paths, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    first, second = await asyncio.gather(opened(paths), opened(paths))
    async with first as one, second as two:
        assert await finds_the_name(one) and await finds_the_name(two)
        [pid] = shared_processes(paths)
        assert b"made-up" not in Path(f"/proc/{pid}/environ").read_bytes()
        os.kill(pid, signal.SIGKILL)
        assert await asyncio.gather(finds_the_name(one), finds_the_name(two)) == [True, True]
        assert len(shared_processes(paths)) == 1
    async with asyncio.timeout(60):
        while shared_processes(paths):
            await asyncio.sleep(0.2)
    assert not sockets(paths)


async def test_the_service_is_used_while_it_answers(paths):
    with serving(port=LOCAL_PORT) as service:
        async with await opened(paths) as detector:
            assert await finds_the_name(detector)
            assert not sockets(paths)
            service.process.kill()
            assert await finds_the_name(detector)
            assert sockets(paths)


async def test_another_user_s_port_gets_nothing(paths):
    with socket.socket() as stranger:
        try:
            os.fchown(stranger.fileno(), 4242, 4242)
        except OSError:
            pytest.skip("needs root")
        stranger.bind(("127.0.0.1", LOCAL_PORT))
        stranger.listen()
        stranger.setblocking(False)
        async with await opened(paths) as detector:
            assert await finds_the_name(detector)
        with pytest.raises(BlockingIOError):
            stranger.accept()
