import json
import os

import pytest

from agentctl.base import envfile
from agentctl.base.paths import Paths
from agentctl.fleet.secret_sources import SecretSources
from agentctl.fleet.task import Task
from agentctl.host.secrets import Secret
from agentctl.ledger.reading.load import load


@pytest.fixture
def laptop(desk):
    """No host of the ledger. Only bob, on web1, uses GH_TOKEN."""
    desk.ok("host", "add", "web1")
    desk.ok("agent", "add", "bob", "--host", "web1", "--secret", "GH_TOKEN")
    desk.host = "laptop"
    return desk


def sent(laptop, verb, variables):
    supplies = SecretSources(Paths(laptop.root), laptop.host, load(laptop.folder), variables)
    return {
        host: dict(task.secrets) for host, task in supplies.tasks(Task(verb=verb), ["desk", "web1"]).items()
    }


def test_a_workstation_keeps_secrets_in_its_keyring(laptop, memory_keyring):
    assert "keyring" in laptop.ok("secret", "set", "GH_TOKEN", "--value", "fern-4410")
    laptop.ok("secret", "set", "P_KEY", "--agent", "bob", "--value", "own")
    assert "fern-4410" in memory_keyring.values.values()
    assert not any(b"fern-4410" in path.read_bytes() for path in laptop.root.rglob("*") if path.is_file())
    laptop.ok("secret", "unset", "GH_TOKEN")
    assert json.loads(laptop.ok("secret", "list", "--json")) == [{"name": "P_KEY", "agent": "bob"}]
    assert "fern-4410" not in memory_keyring.values.values()


def test_another_ledger_does_not_see_them(laptop, memory_keyring):
    laptop.ok("secret", "set", "P_KEY", "--value", "fern-4410")
    laptop.git("clone", "--quiet", ".", laptop.root / "clone")
    laptop.ok("--ledger", laptop.root / "other", "init", "--no-host")
    assert "P_KEY" in laptop.ok("--ledger", laptop.root / "clone", "secret", "list")
    assert "P_KEY" not in laptop.ok("--ledger", laptop.root / "other", "secret", "list")


def test_with_no_keyring_the_other_ways_are_named(laptop):
    ran = laptop.run("secret", "set", "P_KEY", "--value", "fern-4410")
    assert ran.code == 1
    assert "AGENTCTL_SECRET_P_KEY" in ran.err
    assert "on each host" in ran.err


def test_each_host_is_sent_only_what_its_agents_use(laptop, memory_keyring):
    for name in ("P_KEY", "GH_TOKEN", "UNUSED"):
        laptop.ok("secret", "set", name, "--value", f"kept-{name}")
    variables = {
        "AGENTCTL_SECRET_P_KEY__BOB": "own",
        "AGENTCTL_SECRET_GH_TOKEN": "from-ci",
        "AGENTCTL_SECRET_P_KEY": "",
    }
    assert sent(laptop, "apply", variables) == {
        "desk": {Secret("P_KEY"): "kept-P_KEY"},
        "web1": {Secret("P_KEY", "bob"): "own", Secret("GH_TOKEN"): "from-ci"},
    }
    assert sent(laptop, "plan", variables)["desk"] == {Secret("P_KEY"): "<P_KEY>"}
    assert sent(laptop, "call", variables) == {"desk": {}, "web1": {}}


def test_a_stale_value_replaces_a_hosts_only_when_it_is_rotated(desk, monkeypatch):
    def apply(*words):
        monkeypatch.setenv("AGENTCTL_SECRET_P_KEY", "fern-4410")
        out = desk.ok("apply", "--all", *words)
        assert "AGENTCTL_SECRET_P_KEY" not in os.environ
        assert "fern-4410" not in out
        return out, envfile.read(Paths(desk.root).agent_env("ada"))["P_KEY"]

    out, value = apply()
    assert (value, "`--rotate P_KEY` replaces it" in out) == ("plum-Otter-71", True)
    assert apply("--rotate", "P_KEY")[1] == "fern-4410"


@pytest.mark.parametrize(
    ("name", "said"), [("GH_TOKEN", "no value of GH_TOKEN"), ("NOPE", "no agent there uses")]
)
def test_a_rotation_that_would_do_nothing_is_refused(laptop, name, said):
    ran = laptop.run("apply", "--all", "--rotate", name)
    assert (ran.code, said in ran.err) == (1, True)


def test_a_host_that_missed_a_rotation_is_drift(desk, monkeypatch):
    def run(*words):
        monkeypatch.setenv("AGENTCTL_SECRET_P_KEY", "fern-4410")
        return desk.run(*words)

    desk.ok("apply")
    ran = run("plan", "--all", "--check")
    assert (ran.code, "`--rotate P_KEY` replaces it" in ran.out, "fern-4410" in ran.out) == (3, True, False)
    assert run("apply", "--all", "--rotate", "P_KEY").code == 0
    assert run("plan", "--all", "--check").code == 0
    assert run("plan", "--all", "--check", "--rotate", "P_KEY").code == 0


def test_a_secret_that_was_sent_leaves_after_its_last_use_and_one_set_on_the_host_stays(desk, monkeypatch):
    desk.ok("secret", "set", "LOCAL", "--value", "set-on-the-host")
    desk.ok("agent", "add", "bob", "--secret", "SHARED", "--secret", "OWN", "--secret", "LOCAL")
    desk.ok("agent", "add", "cy", "--secret", "SHARED")
    monkeypatch.setenv("AGENTCTL_SECRET_SHARED", "fern-4410")
    monkeypatch.setenv("AGENTCTL_SECRET_OWN__BOB", "fern-4411")
    desk.ok("apply", "--all")
    for agent, left in (("bob", ["LOCAL", "P_KEY", "SHARED"]), ("cy", ["LOCAL", "P_KEY"])):
        desk.ok("agent", "remove", agent)
        assert "- remove secret" in desk.ok("apply", "--all")
        assert [secret["name"] for secret in json.loads(desk.ok("secret", "list", "--json"))] == left
    assert not any(b"fern-441" in path.read_bytes() for path in desk.root.rglob("*") if path.is_file())
