"""Commands that reach every host. `desk` answers through the same encoding as a host over SSH."""

import json

import pytest

from agentctl.base.paths import Paths
from agentctl.guards import log as guard_log
from agentctl.host.secrets import SecretStore
from agentctl.redact.session_files import session_file

SPAN = {
    "start": 0,
    "end": 22,
    "label": "private_person",
    "placeholder": "[PII_PRIVATE_PERSON_1]",
    "real": "Mira",
}
RECORD = {
    "ts": 10**12,
    "index": 0,
    "session": "s",
    "role": "user",
    "ms": 0,
    "redacted": SPAN["placeholder"],
    "spans": [SPAN],
}


@pytest.fixture
def log(with_dead_host):
    with_dead_host.ok("apply")
    file = session_file(Paths(with_dead_host.root).agent_records("ada"), "log", "s")
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps(RECORD) + "\n")
    guard_log.append(file.parent, "s", "exfiltration", "blocked")
    return file


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("pii-filter log", "ada on desk, session s"),
        ("pii-filter log --json --limit 1", '"host":"desk"'),
        ("pii-filter stats", "1 values hidden"),
        ("pii-filter forget --all", "the logs of 1 session."),
        ("secret unset P_KEY", "P_KEY is unset on desk."),
        ("guard log", "desk  ada"),
        ("doctor", "desk: keys: every secret"),
    ],
)
def test_a_host_that_is_not_reached_is_exit_1_and_the_others_answer(desk, log, words, said):
    ran = desk.run(*words.split(), "--all-hosts")
    assert (ran.code, said in ran.out) == (1, True), ran
    assert "dead: error: cannot reach" in ran.err


def test_forget_all_still_means_the_sessions_of_this_host(desk, log):
    assert desk.run("pii-filter", "forget", "--hosts", "desk").code == 2
    assert log.exists()
    assert desk.run("pii-filter", "forget", "--all").code == 0
    assert not log.exists()


def test_the_fleets_answer_is_the_local_one(desk, log):
    assert desk.ok("pii-filter", "stats", "--json", "--hosts", "desk") == desk.ok(
        "pii-filter", "stats", "--json"
    )


def test_what_no_host_has_is_an_error(desk, log):
    ran = desk.run("pii-filter", "log", "--agent", "nobody", "--hosts", "desk")
    assert (ran.code, "no records of an agent 'nobody'" in ran.err) == (1, True)


def test_unset_on_all_hosts_empties_the_keyring_too(desk, memory_keyring):
    desk.ok("host", "add", "web1", "--ssh", "127.0.0.1:2222")
    desk.host = "laptop"
    desk.ok("secret", "set", "P_KEY", "--value", "fern-4410")
    assert desk.run("secret", "unset", "P_KEY", "--limit", "web1").code == 1
    assert "fern-4410" in memory_keyring.values.values()
    assert desk.run("secret", "unset", "P_KEY", "--all").code == 1
    assert "fern-4410" not in memory_keyring.values.values()
    assert SecretStore(Paths(desk.root)).get("P_KEY")
