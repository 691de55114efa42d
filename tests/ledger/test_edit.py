import difflib
import random
import signal
import string
import subprocess

import pytest

from agentctl.ledger.reading.load import load
from tests.support.places import AGENTCTL
from tests.support.scratch import wait_until

COMMENTED = """\
# The fleet.
version: 1

hosts:
    desk:   # under the stairs
    web1: {ssh: admin@web1.example}

agents:
    # Reviews pull requests.
    ada:
        runtime:  pi
        provider: 'anthropic'
        model:    m
        host:     desk    # for now

pii_filter:
    local: true
    # Our own domain.
    allow: [acme.example]
"""
ADD_BOB = ("agent", "add", "bob", "--runtime", "pi", "--provider", "openai", "--model", "m")


def changed_lines(before, after):
    lines = difflib.ndiff(before.splitlines(keepends=True), after.splitlines(keepends=True))
    return [line for line in lines if line[0] in "+-"]


def test_each_edit_is_one_commit_on_a_machine_with_no_git_identity(desk):
    desk.ok("init")
    desk.ok("provider", "add", "p", "--base-url", "http://localhost:1", "--api", "anthropic-messages")
    desk.ok("agent", "add", "ada", "--runtime", "pi", "--provider", "p", "--model", "m", "--env", "A=b=c")
    desk.ok("pii-filter", "set", "--local")
    assert "nothing has changed" in desk.ok("pii-filter", "set", "--local")
    subjects = ["Set the PII filter: local", "Add agent ada", "Add provider p", "Start the ledger"]
    assert desk.git("log", "--format=%s").splitlines() == subjects
    assert desk.git("status", "--porcelain", "--ignored") == ""
    assert load(desk.folder).agents_on("desk")[0].env == {"A": "b=c"}


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")], ids=["unix", "windows"])
def test_setting_one_field_of_a_commented_file_changes_only_its_line(desk, mark, newline):
    before = mark + COMMENTED.replace("\n", newline)
    desk.commit(before)
    assert "will stay on desk" in desk.ok("agent", "move", "ada", "web1")
    assert changed_lines(before, desk.text) == [
        f"-         host:     desk    # for now{newline}",
        f"+         host:     web1    # for now{newline}",
    ]


def test_an_edit_and_its_opposite_restore_the_file(desk):
    desk.commit(COMMENTED)
    desk.ok(*ADD_BOB)
    assert "    bob:\n        runtime: pi\n" in desk.text
    desk.ok("host", "add", "web2", "--ssh", "root@[::1]:2222")
    desk.ok("agent", "remove", "bob")
    desk.ok("host", "remove", "web2")
    assert desk.text == COMMENTED


def test_setting_one_mode_clears_the_others_and_keeps_the_rules(desk):
    desk.commit(COMMENTED)
    desk.ok("pii-filter", "set", "--local", "other", "--attachments", "pass")
    assert load(desk.folder).pii_filter.infer_url.endswith("/other/infer")
    desk.ok("pii-filter", "set", "--local-js")
    assert (load(desk.folder).pii_filter.mode, load(desk.folder).pii_filter.model) == ("local-js", None)
    assert "the filter is turned off" in desk.run("pii-filter", "clear").err
    assert changed_lines(COMMENTED, desk.text) == ["-     local: true\n"]


def test_a_proxy_is_set_for_this_host_another_or_the_fleet(desk):
    desk.commit(COMMENTED)
    desk.ok("host", "proxy", "set", "http://fleet.example:3128", "--all")
    desk.ok("host", "proxy", "set", "socks5://me@own.example:1080", "--password-secret", "PW")
    desk.ok("host", "proxy", "no-proxy", "add", "a.example", "b.example", "--host", "web1")
    desk.ok("host", "proxy", "no-proxy", "remove", "a.example", "--host", "web1")
    assert load(desk.folder).proxy_of("desk").password_secret == "PW"
    assert load(desk.folder).proxy_of("web1").no_proxy == ("b.example",)
    desk.ok("host", "proxy", "clear")
    assert load(desk.folder).proxy_of("desk").url == "http://fleet.example:3128"
    assert "--all" in desk.run("host", "proxy", "clear").err


def test_a_second_host_leaves_agents_on_the_first(desk):
    desk.commit("version: 1\nhosts: {desk: {}}\nagents: {ada: {runtime: pi, provider: openai, model: m}}\n")
    desk.ok("host", "add", "web1")
    assert load(desk.folder).placement == {"desk": ["ada"], "web1": []}


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        ("init", 1, "already a ledger"),
        ("agent add ada --runtime pi --provider openai --model m", 1, "already has the agent"),
        ("agent add a/b --runtime pi --provider openai --model m", 1, "not safe"),
        ("agent add bob --runtime pi --provider nope --model m", 1, "no provider 'nope'"),
        ("agent add bob --runtime pi --provider openai", 1, "no `model`"),
        ("agent add bob --runtime pi --provider openai --model m --folder gone", 1, "no folder gone"),
        ("agent add bob --runtime pi --provider openai --model m --min-tier local", 1, "local is required"),
        ("agent add bob --runtime codex", 2, "claude"),
        ("agent move ada web9", 1, "no host 'web9'"),
        ("agent move ada", 2, "name the new host"),
        ("agent remove bob", 1, "no agent 'bob'"),
        ("host remove desk", 1, "still has agents: ada"),
        ("host proxy set http://me:pw@a.example", 1, "no password"),
        ("host proxy no-proxy remove a.example", 1, "has no a.example"),
        ("provider add openai --exempt", 1, "can be exempt"),
        ("provider add p --base-url ftp://a.example --api openai-responses", 1, "not a usable URL"),
        ("pii-filter set", 2, "no mode"),
        ("pii-filter set --local --local-js", 2, "exclude each other"),
        ("pii-filter set --local http://a.example", 2, "exclude each other"),
        ("pii-filter set --local-js m", 2, "takes no model"),
    ],
)
def test_a_refused_edit_changes_nothing(desk, words, code, said):
    commit = desk.commit(COMMENTED)
    ran = desk.run(*words.split())
    assert (ran.code, ran.out) == (code, "")
    assert said in ran.err
    assert (desk.text, desk.git("rev-parse", "HEAD")) == (COMMENTED, commit)


def test_an_edit_that_would_reach_others_through_an_anchor_is_refused(desk):
    desk.commit(COMMENTED.replace("    ada:", "    ada: &ada").replace("\npii_", "    bob: *ada\npii_"))
    assert "by hand" in desk.run("agent", "move", "ada", "web1").err
    assert load(desk.folder).placement["web1"] == []


def test_commands_at_once_lose_no_edit(desk):
    desk.ok("init", "--no-host")
    names = [f"web{n}" for n in range(4)]
    running = [subprocess.Popen([AGENTCTL, "--root", desk.root, "host", "add", name]) for name in names]
    assert [process.wait() for process in running] == [0] * len(names)
    assert sorted(load(desk.folder).hosts) == names
    assert desk.git("rev-list", "--count", "HEAD") == "5"


def test_uncommitted_work_stays_out_of_the_commit(desk):
    desk.commit(COMMENTED)
    (desk.folder / "staged.md").write_text("draft")
    desk.git("add", "staged.md")
    desk.ok(*ADD_BOB)
    assert desk.git("show", "--name-only", "--format=") == "agents.yaml"
    assert desk.git("status", "--porcelain") == "A  staged.md"

    desk.file.write_text(draft := desk.text + "# unfinished\n")
    assert "uncommitted edits" in desk.run("agent", "remove", "bob").err
    assert desk.text == draft


def test_a_commit_that_git_refuses_leaves_the_file_as_it_was(desk):
    desk.commit(COMMENTED)
    hook = desk.folder / ".git/hooks/pre-commit"
    hook.write_text("#!/bin/sh\necho frozen until Monday >&2; exit 1\n")
    hook.chmod(0o755)
    assert "cause: frozen until Monday\n" in desk.run(*ADD_BOB).err
    assert (desk.text, desk.git("status", "--porcelain")) == (COMMENTED, "")


@pytest.mark.parametrize(
    ("words", "stop"), [(ADD_BOB, signal.SIGTERM), (("rollback", "--to", "HEAD~"), signal.SIGHUP)]
)
def test_an_edit_that_is_told_to_stop_changes_nothing_and_blocks_no_later_one(desk, words, stop):
    desk.commit(COMMENTED + "# older\n")
    head = desk.commit(COMMENTED)
    hook, reached = desk.folder / ".git/hooks/pre-commit", desk.root / "reached"
    hook.write_text(f"#!/bin/sh\ntouch {reached}; while [ -e {reached} ]; do sleep 0.1; done\n")
    hook.chmod(0o755)
    with subprocess.Popen([AGENTCTL, "--root", desk.root, "--host", "desk", *words]) as editing:
        wait_until(reached.exists, 60)
        editing.send_signal(stop)
    reached.unlink()
    hook.unlink()
    assert editing.returncode == 128 + stop
    assert (desk.text, desk.git("rev-parse", "HEAD"), desk.git("status", "--porcelain")) == (
        COMMENTED,
        head,
        "",
    )
    desk.ok(*ADD_BOB)


@pytest.mark.parametrize(("marker", "said"), [(".snapshot.json", "is a snapshot"), ("other", "git init")])
def test_a_snapshot_or_a_loose_copy_refuses_edits(desk, marker, said):
    desk.folder.mkdir(parents=True)
    desk.file.write_text(COMMENTED)
    (desk.folder / marker).touch()
    assert said in desk.run(*ADD_BOB).err
    assert desk.text == COMMENTED


def test_an_external_detector_is_set_while_it_is_unreachable(netns, desk):
    desk.commit(COMMENTED)
    ran = desk.run("pii-filter", "set", "http://127.0.0.1:8000", "pii")
    assert (ran.code, "is unreachable" in ran.err) == (0, True)
    assert load(desk.folder).pii_filter.infer_url == "http://127.0.0.1:8000/v2/models/pii/infer"


def test_a_removed_agent_leaves_the_cockpits_lists(desk):
    text = COMMENTED + "cockpit:\n    operators:\n        support: {agents: [ada]}\n"
    desk.commit(text.replace("[ada]", "[ada, bob]"))
    assert "there is no agent 'bob'" in desk.run("validate").err
    desk.commit(text)
    desk.ok("agent", "remove", "ada")
    assert load(desk.folder).cockpit.operators["support"].agents == ()


@pytest.mark.parametrize(
    "words",
    [
        ("provider", "add", "openai", "--key-secret", "gsk_{}"),
        ("provider", "add", "openai", "--base-url", "https://{}@llm.example"),
        ("host", "proxy", "set", "http://me@proxy.example:1", "--password-secret", "p{}"),
        (*ADD_BOB, "--secret", "ghp_{}"),
        (*ADD_BOB, "--env", "GH_TOKEN=ghp_{}"),
    ],
)
def test_a_key_in_the_wrong_place_is_neither_committed_nor_shown(desk, words):
    key = "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=36))
    head = desk.commit(COMMENTED)
    ran = desk.run(*(word.format(key) for word in words))
    assert ran.code != 0
    assert key not in ran.out + ran.err
    assert (desk.git("rev-parse", "HEAD"), desk.text) == (head, COMMENTED)


def test_long_names_and_plain_values_are_no_keys(desk):
    desk.commit(COMMENTED)
    names = ("--secret", "productionS3BucketAccessKey", "--secret", "S3_EU1_ACCESS_KEY_2027")
    desk.ok(*ADD_BOB, *names, "--env", "MAX_TOKENS=4096", "--env", "TOKEN_FILE=/srv/token")


@pytest.mark.parametrize("words", [ADD_BOB, ("rollback",)])
def test_a_user_who_cannot_write_to_the_ledger_is_told_to_use_sudo(desk, monkeypatch, words):
    desk.commit(COMMENTED)
    monkeypatch.setattr("os.access", lambda path, mode: path != desk.folder)  # Root may write anywhere.
    ran = desk.run(*words)
    assert (ran.code, desk.text) == (1, COMMENTED)
    assert "sudo" in ran.err


@pytest.mark.parametrize("scope", [(), ("--all",)])
def test_a_providers_key_cannot_be_a_proxys_password(desk, scope):
    desk.commit(COMMENTED)
    words = ("http://me@proxy.example:1", "--password-secret", "OPENAI_API_KEY", *scope)
    assert "is a provider's key" in desk.run("host", "proxy", "set", *words).err
    assert desk.text == COMMENTED
