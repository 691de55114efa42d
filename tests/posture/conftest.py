import json
import ssl

import pytest

from agentctl.posture.attest import release
from agentctl.posture.channel import Channel
from tests.support.enclaves import Near, Tinfoil
from tests.support.internet import Internet


@pytest.fixture
async def internet(netns, tmp_path, monkeypatch):
    async with Internet(tmp_path).running() as net:
        # aiohttp reads SSL_CERT_FILE once, when it is imported.
        trusting = ssl.create_default_context(cafile=net.authority_file)
        monkeypatch.setattr("aiohttp.connector._SSL_CONTEXT_VERIFIED", trusting)
        yield net


@pytest.fixture
def tinfoil(internet, monkeypatch):
    monkeypatch.setattr(release, "signed_statement", lambda bundle, *_: json.loads(bundle))
    return Tinfoil(internet)


@pytest.fixture
def near(internet):
    return Near(internet)


@pytest.fixture
async def open_channel(internet):
    opened = []

    def make(provider, trust=None, key=None):
        opened.append(Channel(provider, key, internet.env, trust))
        return opened[-1]

    yield make
    for channel in opened:
        await channel.aclose()
