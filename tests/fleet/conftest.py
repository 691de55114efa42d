import keyring
import pytest
from keyring.backend import KeyringBackend
from keyring.backends import fail

from tests.support.ledgers import Desk

FLEET = """\
version: 1
hosts:
  desk:
providers:
  p: {base_url: "http://127.0.0.1:9100", api: anthropic-messages, key_secret: P_KEY}
defaults: {runtime: pi, provider: p, model: m, host: desk}
agents:
  ada:
"""


class MemoryKeyring(KeyringBackend):
    priority = 0

    def __init__(self):
        self.values = {}

    def get_password(self, service, username):
        return self.values.get((service, username))

    def set_password(self, service, username, password):
        self.values[service, username] = password

    def delete_password(self, service, username):
        del self.values[service, username]


@pytest.fixture(autouse=True)
def _no_keyring(monkeypatch):
    """The developer's own keyring stays out of every test."""
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    keyring.set_keyring(fail.Keyring())


@pytest.fixture
def memory_keyring():
    keyring.set_keyring(backend := MemoryKeyring())
    return backend


@pytest.fixture
def desk(netns, tmp_path, monkeypatch):
    """A ledger whose one host is this machine, under a scratch root. No other can be reached."""
    config = tmp_path / "ssh_config"
    config.touch()
    monkeypatch.setenv("AGENTCTL_SSH_CONFIG", str(config))
    desk = Desk(tmp_path / "root")
    desk.commit(FLEET)
    desk.ok("secret", "set", "P_KEY", "--value", "plum-Otter-71")
    return desk


@pytest.fixture
def with_dead_host(desk):
    """Nothing listens in the test's own network namespace."""
    desk.commit(desk.text.replace("  desk:", '  dead: {ssh: "127.0.0.1:2222"}\n  desk:'))
    return desk
