"""One ledger on three hosts that have only Python, systemd and SSH, with real pi and the real model."""

import json
import os
import subprocess
from contextlib import ExitStack

import pytest

from agentctl.detect.weights import RAMPART
from tests.support.hosts import booted, ssh_config
from tests.support.ledgers import Desk
from tests.support.places import AGENTCTL, CACHE
from tests.support.scratch import wait_until
from tests.support.weights import compiled

pytestmark = [pytest.mark.systemd, pytest.mark.runtime]

PORT = 9100
ADDRESS = "mira@tolland-post.ch"
LEDGER = """\
version: 1
hosts:
  one: {{ssh: {}}}
  two: {{ssh: {}}}
  three: {{ssh: deploy@{}}}
providers:
  p: {{base_url: "http://127.0.0.1:9100", api: anthropic-messages, key_secret: P_KEY}}
  q: {{base_url: "http://127.0.0.1:9100", api: anthropic-messages, key_secret: Q_KEY}}
defaults: {{runtime: pi, provider: p, model: m}}
agents:
  ada: {{host: one}}
  bob: {{host: two, provider: q}}
  cy: {{host: three}}
pii_filter: {{local_js: true}}
"""
ADD_DEPLOY = """
useradd -m -p '*' deploy; install -D -o deploy /root/.ssh/authorized_keys ~deploy/.ssh/authorized_keys
echo 'deploy ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/deploy
"""


class Fleet:
    def __init__(self, stack, folder):
        self.hosts = {name: stack.enter_context(booted(bare=True)) for name in ("one", "two", "three")}
        self.providers = {name: stack.enter_context(host.provider(PORT)) for name, host in self.hosts.items()}
        self.hosts["three"].sh(ADD_DEPLOY)
        self.desk = Desk(folder)
        self.desk.commit(LEDGER.format(*(host.name for host in self.hosts.values())))
        self.command = [AGENTCTL, "--ledger", self.desk.folder, "--host", "laptop"]
        self.env = os.environ | {
            "AGENTCTL_SSH_CONFIG": str(ssh_config(folder / "ssh_config")),
            "AGENTCTL_CACHE": str(CACHE),
        }

    def start(self, *words, **secrets):
        env = self.env | {f"AGENTCTL_SECRET_{name}": value for name, value in secrets.items()}
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen([*self.command, *words], env=env, text=True, **pipes)

    def run(self, *words, code=0, **secrets):
        process = self.start(*words, **secrets)
        said = process.communicate(timeout=500)[0]
        assert process.returncode == code, said
        assert not any(value in said for value in secrets.values())
        return said

    def assert_answering(self, **placement):
        """Each agent answers from its host, whose provider sees a placeholder."""
        turns = [self.start("agent", "send", agent, f"Tell {agent} of {ADDRESS}") for agent in placement]
        for (agent, host), turn in zip(placement.items(), turns, strict=True):
            assert turn.communicate(timeout=200)[0] == f"You said: Tell {agent} of {ADDRESS}\n"
            assert f"Tell {agent} of [PII_".encode() in self.providers[host].received
            assert ADDRESS.encode() not in self.providers[host].received

    def pid(self, host, agent):
        return self.hosts[host].show(f"pi-agent@{agent}.service", "MainPID")

    def last_key(self, host):
        return self.providers[host].seen[-1].headers["x-api-key"]


def first_apply(fleet):
    assert "Hosts: 3 changed" in fleet.run("apply", "--all", P_KEY="made-up-p1", Q_KEY="made-up-q1")
    one = fleet.hosts["one"]
    assert one.sh("ls /etc/agentctl/secrets/shared") == "P_KEY"
    assert "made-up" not in fleet.hosts["three"].sh("journalctl")
    assert "is a snapshot" in one.run("agentctl", "host", "add", "four", check=False).stderr
    assert "agent ada is ready" in fleet.run("agent", "logs", "ada")
    fleet.assert_answering(ada="one", bob="two", cy="three")


def ask_every_host(fleet):
    log = json.loads(fleet.run("pii-filter", "log", "--all-hosts", "--json"))
    assert {(r["host"], r["agent"]) for r in log} == {("one", "ada"), ("two", "bob"), ("three", "cy")}
    assert "of 1 session" in fleet.run("pii-filter", "forget", "--agent", "cy", "--all-hosts")
    assert json.loads(fleet.run("pii-filter", "stats", "--all-hosts", "--json"))["by_agent"].keys() == {
        "ada",
        "bob",
    }
    assert "two: agent: bob answers" in fleet.run("doctor", "--all")
    fleet.hosts["two"].run("agentctl", "secret", "set", "SPARE", stdin="made-up-spare")
    assert "SPARE is unset on two." in fleet.run("secret", "unset", "SPARE", "--all")


def run_a_schedule_and_stop_its_agent(fleet):
    def last_run():
        return json.loads(one.run("agentctl", "status", "--json").stdout)["schedules"][0]

    one, plain = fleet.hosts["one"], fleet.desk.text
    schedule = f"schedules: {{tick: {{when: '*:*:0/5', session: ticks, prompt: Tick for {ADDRESS}}}}}"
    fleet.desk.commit(plain.replace("{host: one}", f"{{host: one, {schedule}}}"))
    fleet.run("apply", "--limit", "one")
    assert wait_until(lambda: last_run()["result"], 120) == "ok", one.sh("journalctl -n 40")
    assert b"Tick for [PII_" in fleet.providers["one"].received
    assert ADDRESS not in one.sh("journalctl")

    fleet.run("agent", "stop", "ada")
    assert "was stopped by hand" in fleet.run("plan", "--limit", "one", "--check")
    one.reboot()
    assert (fleet.pid("one", "ada"), one.show("agentctl-schedule-ada.tick.timer", "ActiveState")) == (
        "0",
        "active",
    )
    fleet.desk.commit(plain)
    fleet.run("apply", "--limit", "one")
    assert (
        fleet.pid("one", "ada"),
        one.sh("systemctl list-timers --all --no-legend 'agentctl-schedule*'"),
    ) == (
        "0",
        "",
    )
    fleet.run("agent", "start", "ada")
    fleet.assert_answering(ada="one")


def move_an_agent(fleet):
    fleet.run("agent", "move", "ada", "two")
    said = fleet.run("apply", "--limit", "one")
    assert "its home is kept at /var/lib/agentctl/homes/ada" in said
    assert fleet.hosts["one"].sh("ls -A /etc/agentctl/secrets/shared") == ""
    assert "not applied on two" in fleet.run("agent", "send", "ada", "hi", code=1)
    fleet.run("apply", "--all", P_KEY="made-up-p1", Q_KEY="made-up-stale")
    assert fleet.pid("one", "ada") == "0"
    fleet.assert_answering(ada="two", cy="three")
    fleet.assert_answering(bob="two")
    assert fleet.last_key("two") == "made-up-q1"


def rotate_a_secret(fleet):
    others = fleet.pid("two", "ada"), fleet.pid("three", "cy")
    assert "secret Q_KEY" in fleet.run("plan", "--limit", "two", "--check", code=3, Q_KEY="made-up-q2")
    fleet.run("apply", "--all", "--rotate", "Q_KEY", Q_KEY="made-up-q2")
    assert (fleet.pid("two", "ada"), fleet.pid("three", "cy")) == others
    fleet.assert_answering(bob="two")
    assert fleet.last_key("two") == "made-up-q2"


def edit_a_unit_by_hand(fleet):
    unit = "/etc/systemd/system/pi-agent@.service"
    fleet.hosts["three"].sh(f"sed -i s/^Restart=always/Restart=no/ {unit}")
    fleet.hosts["one"].sh(
        "rm /var/lib/agentctl/runtime/current/venv/lib/*/site-packages/agentctl/fleet/task.py"
    )
    drift = fleet.run("plan", "--all", "--check", code=3)
    assert (f"~ change {unit}" in drift, "damaged" in drift) == (True, True)
    fleet.run("apply", "--limit", "one,three")
    assert "Restart=always" in fleet.hosts["three"].sh(f"cat {unit}")
    fleet.assert_answering(cy="three")


def lose_a_host_midway(fleet):
    fleet.desk.commit(fleet.desk.text.replace("model: m", "model: next"))
    with fleet.start("apply", "--all") as applying:
        assert any(line.startswith("three: starting") for line in applying.stdout)
        fleet.hosts["three"].run("systemctl", "poweroff", "--force", "--force", check=False)
        said = applying.stdout.read()
    assert (applying.returncode, "1 failed (three)" in said) == (1, True), said
    fleet.assert_answering(ada="two", bob="two")
    assert fleet.providers["two"].seen[-1].body["model"] == "next"


def roll_back(fleet):
    assert "1 failed (three)" in fleet.run("rollback", "--all", code=1)
    fleet.assert_answering(ada="two", bob="two")
    assert fleet.providers["two"].seen[-1].body["model"] == "m"
    commits = [host["commit"] for host in json.loads(fleet.run("status", "--limit", "one,two", "--json"))]
    assert commits == [fleet.desk.git("rev-parse", "HEAD")] * 2

    fleet.desk.git("switch", "--detach", "HEAD~")
    assert "does not descend" in fleet.run("apply", "--limit", "one", code=1)


def test_a_fleet_is_applied_changed_and_rolled_back(tmp_path):
    compiled(RAMPART)
    with ExitStack() as stack:
        fleet = Fleet(stack, tmp_path)
        first_apply(fleet)
        ask_every_host(fleet)
        run_a_schedule_and_stop_its_agent(fleet)
        move_an_agent(fleet)
        rotate_a_secret(fleet)
        edit_a_unit_by_hand(fleet)
        lose_a_host_midway(fleet)
        roll_back(fleet)
