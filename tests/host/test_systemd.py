"""One host with real systemd, pi, Claude Code and the model. Each test leaves it as the ledger says."""

import json
import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest

from agentctl.detect.weights import PRIVACY_FILTER
from tests.support.hosts import booted
from tests.support.replies import Call, Reply
from tests.support.scratch import wait_until
from tests.support.weights import compiled

pytestmark = [pytest.mark.systemd, pytest.mark.model, pytest.mark.runtime, pytest.mark.xdist_group("host")]

ADA, BOB, DETECTOR = "pi-agent@ada.service", "claude-agent@bob.service", "agentctl-pii-filter.service"
LEDGER = "/opt/agentctl/agents.yaml"
ODD_FOLDER = '/home/team/5%h "x": $y \\z'
ODD_VALUE = "5%h \"x\" $y \\z `w` 'v'\n# two\r\n\tlines\\\n \x1b é\\"
KILL_BEFORE_STEP = """
import itertools, os, sys
from agentctl.cli.main import main
from agentctl.host.applying.execute import Executor

left = itertools.count(int(sys.argv.pop()), -1)
def counted(method):
    return lambda *arguments: method(*arguments) if next(left) else os.kill(os.getpid(), 9)
Executor.run, Executor.finish = counted(Executor.run), counted(Executor.finish)
main()
"""


@pytest.fixture(scope="module")
def site():
    with booted() as host, host.provider() as provider:
        compiled(PRIVACY_FILTER)
        host.agentctl("init")
        api = ("--api", "anthropic-messages", "--key-secret", "P_KEY")
        host.agentctl("provider", "add", "p", "--base-url", provider.url, *api)
        host.agentctl("secret", "set", "P_KEY", "--value", "p-moss-1182")
        host.agentctl("secret", "set", "P_KEY", "--agent", "bob", stdin="bobs-own-1\n")
        host.agentctl("secret", "set", "ODD", stdin=ODD_VALUE)
        model = ("--provider", "p", "--model", "m")
        work = ("--workdir", ODD_FOLDER, "--secret", "ODD")
        host.agentctl("agent", "add", "ada", "--runtime", "pi", *model, *work)
        host.agentctl("agent", "add", "bob", "--runtime", "claude", *model)
        host.agentctl("pii-filter", "set", "--local")
        host.run("sh", "-c", 'umask 077; exec "$@"', "sh", *host.program, "apply")
        yield host, provider


@pytest.fixture
def host(site):
    return site[0]


@pytest.fixture
def provider(site):
    site[1].seen.clear()
    return site[1]


def assert_filtered(host, provider, name):
    reply = host.agentctl("agent", "send", "ada", f"Write to {name} at mira@tolland-post.ch").stdout
    assert name in reply
    assert "[PII_PRIVATE_PERSON_" in provider.seen[-1].last_text
    assert name.encode() not in provider.received


def started(host, *units):
    return [host.show(unit, "InvocationID") for unit in units]


def variable(host, unit, name):
    program = "import os, sys, json; print(json.dumps(os.fsdecode(open(sys.argv[1], 'rb').read())))"
    entries = json.loads(
        host.run("python3", "-c", program, f"/proc/{host.show(unit, 'MainPID')}/environ").stdout
    )
    return dict(entry.partition("=")[::2] for entry in entries.split("\0"))[name]


def test_the_agent_comes_back_after_a_kill_and_a_reboot(host, provider):
    assert_filtered(host, provider, "Mira Tolland")
    assert "Mira Tolland" in host.agentctl("pii-filter", "log").stdout
    host.run("systemctl", "kill", "--signal=KILL", DETECTOR)
    taker = "import socket; socket.create_server(('127.0.0.1', 8737))"
    assert "in use" in host.run("python3", "-c", taker, check=False).stderr
    assert_filtered(host, provider, "Oren Vask")
    host.reboot()
    assert_filtered(host, provider, "Helena Marsh")
    assert host.agentctl("plan", "--check").returncode == 0
    findings = json.loads(host.agentctl("doctor", "--json").stdout)
    assert {"quota", "round trip", "weights"} <= {f["check"] for f in findings if f["level"] == "ok"}


def test_tools_reach_their_own_folder_and_no_key_or_other_agent(host, provider):
    host.sh("runuser -u agent-bob -- sh -c 'echo x > /var/lib/agentctl/homes/bob/diary'")
    bridge = host.show(ADA, "MainPID")
    readable = ["/etc/agentctl/agents/ada/spec.json", "/etc/agentctl/policy.json"]
    closed = [
        *("/var/lib/agentctl/homes/bob/diary", "/etc/agentctl/agents/bob/spec.json", LEDGER),
        *("/etc/agentctl/env/agent-ada.env", "/etc/agentctl/secrets/shared/P_KEY", f"/proc/{bridge}/environ"),
    ]
    host.write(
        f"{ODD_FOLDER}/look.sh",
        "env > env.txt\n"
        f"for f in {' '.join(readable + closed)}; do cat $f >/dev/null && echo $f; done > read.txt\n"
        "find /var/lib/agentctl/runtime /etc/agentctl ! -type l -writable > writable.txt\n",
    )
    provider.script += [Reply(calls=[Call("bash", {"command": "sh look.sh"})]), Reply("Done.")]
    host.agentctl("agent", "send", "ada", "Look around.")
    env, read, writable = (
        host.run("cat", f"{ODD_FOLDER}/{name}.txt").stdout for name in ("env", "read", "writable")
    )
    assert (read.split(), writable) == (readable, "")
    assert "ODD=" in env
    assert "p-moss-1182" not in env + host.sh("journalctl --no-pager")
    assert variable(host, ADA, "ODD") == ODD_VALUE


def test_a_restart_lets_a_running_turn_end(host, provider):
    def slowly(_):
        wait_until(lambda: host.show(ADA, "ActiveState") == "deactivating")
        return Reply("Finished.")

    provider.script.append(slowly)
    before = started(host, ADA)
    with ThreadPoolExecutor() as pool:
        turn = pool.submit(host.agentctl, "agent", "send", "ada", "Take your time.")
        wait_until(lambda: provider.seen)
        host.agentctl("agent", "restart", "ada")
    assert "Finished." in turn.result().stdout
    assert started(host, ADA) != before


def test_a_restart_survives_a_kill_at_every_step(host):
    others = started(host, BOB, DETECTOR)
    drop_in = f"/etc/systemd/system/{ADA}.d/10-agentctl.conf"
    for step in range(1, 6):
        host.agentctl("secret", "set", "ODD", "--value", f"rotated-{step}")
        host.sh(f"echo TasksMax=77{step} >> {drop_in}; systemctl daemon-reload")
        killed = host.run(*host.python, "-c", KILL_BEFORE_STEP, "apply", step, check=False)
        assert killed.returncode, killed.stdout
        host.agentctl("apply")
        assert variable(host, ADA, "ODD") == f"rotated-{step}"
        assert host.show(ADA, "TasksMax") != f"77{step}"
    assert "no changes" in host.agentctl("apply").stdout
    assert started(host, BOB, DETECTOR) == others


def test_a_full_disk_leaves_the_old_file_whole(host, provider):
    env = "/etc/agentctl/env"
    old = host.sh(f"cat {env}/agent-ada.env")
    host.sh(f"cp -a {env} /tmp/env; mount -t tmpfs -o size=64k,mode=700 small {env}; cp -a /tmp/env/* {env}")
    host.sh(f"cat /dev/zero > {env}/filler || true")
    host.agentctl("secret", "set", "P_KEY", "--value", "rotated-full")
    failed = host.agentctl("apply", check=False)
    assert failed.returncode == 1
    assert "No space left" in failed.stderr
    assert "Traceback" not in failed.stderr
    assert host.sh(f"cat {env}/agent-ada.env") == old
    assert host.sh(f"rm {env}/filler; find {env} -type f ! -perm 600 -o -name '*.new'") == ""
    host.agentctl("apply")
    host.agentctl("agent", "send", "ada", "Hello")
    assert provider.seen[-1].headers["x-api-key"] == "rotated-full"


def test_a_stopped_unit_a_new_owner_and_edited_code_are_drift(host):
    code = "/var/lib/agentctl/runtime/current/venv/lib/python*/site-packages/agentctl/__init__.py"
    host.sh(
        f"systemctl stop {BOB}; chown agent-bob /etc/agentctl/env/agent-ada.env; echo '# x' | tee -a {code}"
    )
    planned = host.agentctl("plan", "--check", check=False)
    assert planned.returncode == 3
    assert all(words in planned.stdout for words in ("it is stopped", "agent-bob:root", "damaged"))
    host.agentctl("apply")
    assert host.agentctl("plan", "--check").returncode == 0


def test_an_unhealthy_unit_fails_the_apply_with_its_journal(host):
    override = f"/etc/systemd/system/{BOB}.d/override.conf"
    host.write(
        override, "[Service]\nExecStartPre=/bin/sh -c 'echo out of order with $P_KEY; sleep .2; exit 1'\n"
    )
    host.agentctl("secret", "set", "P_KEY", "--agent", "bob", "--value", "bobs-own-2")
    failed = host.agentctl("apply", check=False)
    assert failed.returncode == 1
    assert "out of order with <P_KEY>" in failed.stderr
    assert "has not finished" in host.agentctl("status").stdout
    assert "out of order" in host.agentctl("agent", "logs", "bob").stdout
    host.sh(f"rm {override}")
    host.agentctl("apply")
    assert host.show(BOB, "ActiveState") == "active"


def test_another_user_gets_a_status_and_a_clear_refusal(host):
    def as_nobody(*words):
        program = "/var/lib/agentctl/runtime/current/bin/agentctl"
        return host.run("runuser", "-u", "nobody", "--", program, *words, check=False)

    assert "running" in as_nobody("status").stdout
    for words in (["apply"], ["plan"], ["secret", "list"], ["secret", "set", "K", "--value", "v"]):
        refused = as_nobody(*words)
        assert (refused.returncode, "sudo" in refused.stderr) == (1, True), refused.stderr


def test_clear_frees_the_port_and_a_reused_name_gets_a_new_user(host):
    uid = host.sh("id -u agent-ada")
    host.agentctl("agent", "remove", "ada")
    host.agentctl("pii-filter", "clear")
    host.agentctl("apply")
    assert (
        host.sh("ss -ltn 'sport = 8737' | tail -n +2; systemctl list-units -q 'agentctl-pii*' 'pi-*'") == ""
    )
    assert host.sh("ls /var/lib/agentctl/pii-filter-local /var/lib/agentctl/homes/ada")
    host.agentctl(
        "agent", "add", "ada", "--runtime", "pi", "--provider", "p", "--model", "m", "--workdir", ODD_FOLDER
    )
    assert "cannot write" in host.agentctl("apply", check=False).stderr
    assert host.sh("id -u agent-ada") != uid
    assert host.sh(f"find /var/lib/agentctl/homes -uid {uid}") == ""
    host.sh(f"chown -R agent-ada: {shlex.quote(ODD_FOLDER)}")
    host.agentctl("apply")
    wait_until(lambda: host.show(ADA, "ActiveState") == "active")
