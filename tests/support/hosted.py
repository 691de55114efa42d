"""The stand-in provider under every vendor's own host name, for clients whose login fixes the URL."""

import json
from contextlib import AsyncExitStack

import pytest
from aiohttp import web

from tests.support.internet import Internet
from tests.support.provider import StandIn


class HostedStandIn(StandIn):
    """With `env` in a process's environment, each of its HTTPS requests ends here, on loopback."""

    def __init__(self, folder):
        super().__init__()
        self._internet = Internet(folder)
        self._internet._answer = self._page
        self.pages = {}
        """JSON by path, for what is no conversation."""

    async def _page(self, request):
        if "upgrade" in request.headers:
            return web.Response(status=426)
        answer = await self._answer(request)
        return web.json_response(self.pages[request.path]) if request.path in self.pages else answer

    @property
    def env(self):
        trust = dict.fromkeys(["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"], str(self._internet.authority_file))
        return self._internet.env | trust

    async def _start(self):
        self._runner = AsyncExitStack()
        self._runner.cleanup = self._runner.aclose
        await self._runner.enter_async_context(self._internet.running())


def put(path, content):
    """Write a text, or any other value as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


@pytest.fixture
def hosted(laptop, tmp_path):
    """The providers of `laptop`, with no base URL in its environment."""
    with HostedStandIn(tmp_path) as stand_in:
        del laptop.env["ANTHROPIC_BASE_URL"]
        laptop.env |= stand_in.env
        yield stand_in
