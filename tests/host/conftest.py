import pytest

from tests.support.ledgers import Desk

LEDGER = """\
version: 1
hosts:
  desk: {}
providers:
  p: {base_url: "http://127.0.0.1:9100", api: anthropic-messages, key_secret: P_KEY}
  q: {base_url: "http://127.0.0.1:9101/v1", api: openai-completions, key_secret: Q_KEY}
defaults: {runtime: pi, provider: p, model: m}
agents:
  ada: {}
  bob: {provider: q}
"""


class Operator(Desk):
    """A desk with the agents ada and bob, each on a provider of its own."""

    def edit(self, old, new):
        assert old in self.text
        self.commit(self.text.replace(old, new))

    def add(self, text):
        self.commit(self.text + text)

    def path(self, absolute):
        return self.root / absolute.lstrip("/")

    def units_touched(self, *words):
        """Run `apply`, and say what it did to which unit."""
        lines = [line.split() for line in self.ok("apply", *words).splitlines()]
        verbs = ("start", "restart", "stop")
        return {words[2].rstrip(":"): words[1] for words in lines if words[1:] and words[1] in verbs}

    def snapshot(self):
        """Every file outside the ledger and the audit, with its mode."""
        paths = (path for top in ("etc", "var") for path in (self.root / top).rglob("*"))
        return {
            str(path.relative_to(self.root)): (path.lstat().st_mode, path.is_file() and path.read_bytes())
            for path in paths
            if path.parent.name != "audit"
        }


@pytest.fixture
def unapplied(netns, tmp_path):
    desk = Operator(tmp_path / "root")
    desk.commit(LEDGER)
    desk.ok("secret", "set", "P_KEY", "--value", "p-moss-1182")
    desk.ok("secret", "set", "Q_KEY", "--value", "q-reed-5530")
    return desk


@pytest.fixture
def desk(unapplied):
    unapplied.ok("apply")
    return unapplied
