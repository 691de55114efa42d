"""`wrap`, `scan` and the API on macOS. On Linux the same tests run with Linux's own calls taken away."""

import subprocess
import sys
from contextlib import nullcontext

import pytest

from tests.support.netns import loopback_only
from tests.support.places import CHECKOUT
from tests.support.provider import StandIn
from tests.support.scratch import KEY, Scratch

pytestmark = pytest.mark.model

MESSAGE = "Write to Mira Tolland at mira@tolland-post.ch"
WIRE = "Write to [PII_PRIVATE_PERSON_1] at [PII_PRIVATE_EMAIL_1]"
SDK = """
import sys, openai
print(openai.OpenAI().responses.create(model="m", input=sys.argv[1]).output_text)
"""
API = """
import asyncio, sys
from agentctl import api
async def main():
    async with api.open_session() as session:
        print(await session.redact(sys.argv[1]))
asyncio.run(main())
"""
SOCKETS = """
import os, pathlib, socket
from agentctl.base import kernel, sockets
(deep := pathlib.Path("d" * 200)).mkdir()
with sockets.short_address(deep / "s") as address, socket.socket(socket.AF_UNIX) as server:
    server.bind(address), server.listen()
    (client := socket.socket(socket.AF_UNIX)).connect(address)
    assert kernel.peer_of(server.accept()[0])[:2] == (os.getpid(), os.getuid())
print(address.startswith("/proc"), (deep / "s").is_socket(), os.path.lexists(os.path.dirname(address)))
"""


@pytest.fixture(scope="module")
def mac(tmp_path_factory):
    """With no ledger and no settings, so the default model runs in a process of the user's own."""
    linux = sys.platform == "linux"
    with loopback_only() if linux else nullcontext(), Scratch(tmp_path_factory.mktemp("mac")) as scratch:
        if linux:
            scratch.env["PYTHONPATH"] = str(CHECKOUT / "tests/support/as_macos")
        yield scratch


def python(mac, *arguments):
    return subprocess.check_output([sys.executable, "-c", *arguments], env=mac.env, cwd=mac.work, text=True)


def test_a_socket_at_a_long_path_knows_its_peer(mac):
    assert python(mac, SOCKETS) == "False True False\n"


def test_wrap(mac):
    with StandIn() as provider:
        env = {"OPENAI_BASE_URL": f"{provider.url}/v1", "OPENAI_API_KEY": KEY}
        done = mac.run("wrap", "--", sys.executable, "-c", SDK, MESSAGE, env=env)
    assert (done.stdout, done.stderr) == (f"You said: {MESSAGE}\n", "")
    assert [seen.last_text for seen in provider.seen] == [WIRE]
    assert WIRE in mac.run("pii-filter", "log").stdout


def test_the_api(mac):
    assert python(mac, API, MESSAGE) == f"{WIRE}\n"


def test_scan(mac):
    mac.run("pii-filter", "set", "--local")
    assert mac.run("pii-filter", "scan", stdin=MESSAGE).stdout.splitlines()[0] == WIRE
