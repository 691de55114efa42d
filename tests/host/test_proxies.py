"""Downloads go to the ledger's proxy, with its password. The proxy here notes that, and hangs up."""

import base64
import os
import socketserver
import subprocess
import threading

import pytest

from agentctl.base.errors import AgentctlError
from agentctl.host.staging.bootstrap import Target
from agentctl.host.staging.node import node_part, runtime_part
from agentctl.host.staging.store import ArtifactStore
from agentctl.host.staging.supply import download_environment
from agentctl.ledger.schema.hosts import Proxy
from agentctl.ledger.schema.ledger import Versions
from tests.support.places import AGENTCTL, CACHE

PASSWORD = "p@ss/word-1"


class Doorman(socketserver.BaseRequestHandler):
    def handle(self):
        heard = self.request.recv(4096)
        if heard.startswith(b"\x05"):  # SOCKS5: ask for the password, accept it, hear the destination.
            for answer in (b"\x05\x02", b"\x01\x00"):
                self.request.sendall(answer)
                heard += self.request.recv(4096)
        self.server.heard.append(heard)


@pytest.fixture(params=["http", "socks5"])
def proxy(request, netns):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Doorman) as server:
        server.heard, server.url = [], f"{request.param}://me@127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def assert_went_through(proxy, destination, error):
    logins = (PASSWORD.encode(), base64.b64encode(f"me:{PASSWORD}".encode()))
    assert any(destination in heard and any(login in heard for login in logins) for heard in proxy.heard), (
        error
    )
    assert "word-1" not in error


def test_weights(proxy, desk):
    desk.ok("secret", "set", "PROXY_PASSWORD", "--value", PASSWORD)
    desk.add("pii_filter: {local_js: true}\n")
    desk.add(f"host_proxy: {{url: '{proxy.url}', password_secret: PROXY_PASSWORD}}\n")
    env = {"HF_ENDPOINT": "https://hub.example", "HOME": str(desk.root), "PATH": os.environ["PATH"]}
    command = [AGENTCTL, "--root", desk.root, "--host", "desk", "apply"]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    assert_went_through(proxy, b"hub.example", done.stderr)


def failed_download(proxy, part, store_folder, settings):
    variables = Proxy(url=proxy.url, password_secret="P").environment({"P": PASSWORD})
    with pytest.raises(AgentctlError, match="cannot download") as raised:
        ArtifactStore(None, store_folder, download_environment(variables) | settings).archive(part)
    return str(raised.value)


def test_node(proxy, tmp_path):
    settings = {
        "PIP_INDEX_URL": "https://index.example/simple",
        "PIP_RETRIES": "0",
        "PIP_CONFIG_FILE": os.devnull,
    }
    error = failed_download(proxy, node_part(Versions(node="1.2.3"), Target.here()), tmp_path, settings)
    assert_went_through(proxy, b"index.example", error)


@pytest.mark.runtime
def test_pi(proxy, tmp_path):
    node = f"runtimes/{Target.here().machine}/node-{Versions().node}.tar"
    if not (CACHE / node).exists():
        pytest.skip("needs the staged Node of `python -m tests.support.hosts`")
    (tmp_path / node).parent.mkdir(parents=True)
    (tmp_path / node).symlink_to(CACHE / node)
    settings = {
        "npm_config_registry": "https://packages.example",
        "npm_config_fetch_retries": "0",
        "HOME": str(tmp_path),
    }
    error = failed_download(proxy, runtime_part("pi", Versions(), Target.here()), tmp_path, settings)
    assert_went_through(proxy, b"packages.example", error)
