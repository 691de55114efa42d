import ssl
from functools import cache, partial

import aiohttp
import pytest

from tests.gateway.sdks import SDKS
from tests.support.gateways import Listed, running
from tests.support.provider import StandIn


@pytest.fixture(autouse=True)
def _one_tls_context(monkeypatch, shared=cache(ssl.create_default_context)):  # noqa: B008
    """Each SDK client would load every root certificate again, for connections that have no TLS."""
    monkeypatch.setattr(ssl, "create_default_context", shared)


@pytest.fixture(params=SDKS)
def api(request):
    return request.param


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def stream(request):
    return request.param


@pytest.fixture
def provider(netns):
    with StandIn() as stand_in:
        yield stand_in


@pytest.fixture
def detector():
    return Listed()


@pytest.fixture
def start(tmp_path, provider, api, detector):
    """Starts a gateway. A second one finds the records of the first."""
    return partial(running, tmp_path, base_url=provider.base_url(api), api=api, detector=detector)


@pytest.fixture
async def run(start):
    async with start() as gateway:
        yield gateway


@pytest.fixture
def sdk(run, api, stream):
    return SDKS[api](run.url, run.token, stream)


@pytest.fixture
async def post(run, api):
    """Sends a body that no SDK would. Gives the status and the reply's JSON."""
    async with aiohttp.ClientSession() as http:

        async def send(body=None, path=SDKS[api].path, headers=None, **options):
            headers = {"x-api-key": run.token} | (headers or {})
            async with http.post(run.url + path, json=body, headers=headers, **options) as reply:
                return reply.status, await reply.json()

        yield send
