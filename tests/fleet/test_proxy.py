"""`host proxy set` reaches a real agent. The stand-in provider is its own proxy, and the only way out."""

import base64

import pytest

from tests.support.provider import StandIn
from tests.support.scratch import Scratch

PASSWORD = "p@ss/w:rd 71"


@pytest.mark.runtime
def test_an_agent_reaches_its_provider_through_the_proxy(netns, tmp_path):
    with StandIn() as proxy, Scratch(tmp_path) as scratch:
        scratch.set_up("http://provider.example", mode=())
        scratch.run("host", "proxy", "set", f"http://me@127.0.0.1:{proxy.port}", "--password-secret", "PW")
        scratch.run("secret", "set", "PW", stdin=PASSWORD)
        said = scratch.run("plan").stdout + scratch.run("apply").stdout
        scratch.start_agent()
        assert scratch.send("Hello") == "You said: Hello\n"
    headers = proxy.seen[-1].headers
    assert headers["host"] == "provider.example"
    assert base64.b64decode(headers["proxy-authorization"].split()[1]).decode() == f"me:{PASSWORD}"
    assert "HTTPS_PROXY" in said
    assert "p@ss" not in said and "p%40ss" not in said
