import pytest

from agentctl.base.errors import AgentctlError
from agentctl.base.paths import Paths
from agentctl.fleet.rollback import previous
from agentctl.host.record import ApplyRecord, read_record
from agentctl.ledger.reading.load import load


def test_rollback_commits_a_revert_and_applies_it(desk):
    desk.ok("apply")
    good, text, paths = desk.git("rev-parse", "HEAD"), desk.text, Paths(desk.root)
    (paths.agent_home("ada") / "notes").write_text("work")
    desk.commit(text.replace("model: m", "model: n"), **{"new.md": ""})
    desk.ok("agent", "remove", "ada")
    desk.ok("apply")
    desk.git("remote", "add", "origin", desk.root / "origin.git")

    assert "must be pushed" in desk.ok("rollback")
    assert (desk.text, desk.git("diff", good), desk.git("rev-list", "--count", "HEAD")) == (text, "", "4")
    assert read_record(paths).commit == desk.git("rev-parse", "HEAD")
    assert (paths.agent_home("ada") / "notes").read_text() == "work"
    assert desk.run("plan", "--check").code == 0


def test_rollback_goes_to_a_named_revision(desk):
    desk.ok("agent", "add", "bob")
    desk.ok("apply")
    assert "no other ledger was applied" in desk.run("rollback").err
    assert "pushed" not in desk.ok("rollback", "--to", "HEAD~")
    assert not Paths(desk.root).agent_spec("bob").exists()


@pytest.mark.parametrize(
    ("wrong", "said"), [("draft", "uncommitted"), ("target", "cannot be read"), ("host", "no host")]
)
def test_a_rollback_that_cannot_be_applied_commits_nothing(desk, wrong, said):
    text = desk.text
    desk.commit("version: 9\n" if wrong == "target" else text + "# old\n")
    head = desk.commit(text)
    if wrong == "draft":
        (desk.folder / "draft.md").touch()
    desk.host = "laptop" if wrong == "host" else desk.host
    assert said in desk.run("rollback", "--to", "HEAD~").err
    assert (desk.git("rev-parse", "HEAD"), desk.text) == (head, text)


def test_the_previous_ledger_is_read_from_all_hosts_together(desk):
    one, two, three = (desk.commit(f"{desk.text}# {n}\n") for n in range(3))
    desk.git("commit", "--allow-empty", "--message", "Change nothing")
    same = desk.git("rev-parse", "HEAD")
    missed_the_last = ApplyRecord(commit=two, earlier=[one])
    assert previous(desk.folder, [missed_the_last, ApplyRecord(commit=three, finished=False)]) == two
    assert (
        previous(
            desk.folder, [ApplyRecord(commit=two, finished=False), ApplyRecord(commit=three, earlier=[one])]
        )
        == one
    )
    assert previous(desk.folder, [ApplyRecord(commit=same, earlier=[two, three])]) == two
    assert previous(desk.folder, [ApplyRecord(commit=three, dirty=True, earlier=[two, three])]) == three
    with pytest.raises(AgentctlError, match="this ledger lacks"):
        previous(desk.folder, [ApplyRecord(commit="f" * 40, earlier=[one])])


def applied(desk, *words):
    desk.ok(*words)
    desk.ok("apply")
    return desk.git("rev-parse", "HEAD")


def test_a_rollback_over_several_applies_gives_an_agent_everything_back(desk):
    paths = Paths(desk.root)
    first = applied(desk, "secret", "set", "P_KEY", "--agent", "ada", "--value", "adas-own-1")
    (paths.agent_home("ada") / "notes").write_text("work")
    applied(desk, "agent", "add", "bob")
    applied(desk, "agent", "remove", "ada")
    desk.ok("rollback", "--to", first)
    assert (paths.agent_home("ada") / "notes").read_text() == "work"
    assert "adas-own-1" in paths.agent_env("ada").read_text()


@pytest.mark.parametrize("target", [0, 1])
def test_a_rollback_gives_no_agent_the_home_of_another_of_its_name(desk, target):
    notes, commits = Paths(desk.root).agent_home("bob") / "notes", []
    for _ in range(2):
        commits.append(applied(desk, "agent", "add", "bob"))
        notes.touch()
        applied(desk, "agent", "remove", "bob")
    desk.ok("rollback", "--to", commits[target])
    assert notes.exists() == (target == 1)


def test_rollback_undoes_one_step_of_someone_who_commits_after_applying(desk):
    desk.ok("apply")
    for name in ("bob", "cy"):
        desk.file.write_text(f"{desk.text}  {name}:\n")
        desk.ok("apply")
        desk.commit()
    desk.ok("rollback")
    assert desk.text.endswith("  ada:\n  bob:\n")


def test_rollback_names_each_commit_that_it_undoes(desk):
    desk.ok("apply")
    applied(desk, "agent", "add", "bob")
    desk.ok("agent", "add", "unapplied")
    undone = [line.split(maxsplit=2)[2] for line in desk.ok("rollback").splitlines() if "  undoes " in line]
    assert undone == ["Add agent unapplied", "Add agent bob"]


@pytest.fixture
def two_hosts(desk):
    desk.ok("host", "add", "web1")
    applied(desk, "agent", "add", "bob", "--host", "web1", "--model", "old")
    return desk


@pytest.mark.parametrize("scope", [(), ("--limit", "desk")])
def test_a_rollback_of_one_host_leaves_the_settings_of_the_others(two_hosts, scope):
    desk = two_hosts
    desk.commit(desk.text.replace("  ada:\n", "  ada: {model: bad}\n  cy:\n"))
    desk.ok("apply")
    desk.commit(desk.text.replace("model: old", "model: new"))
    applied(desk, "agent", "add", "dee", "--host", "web1")
    assert "a revert of the entries of desk" in desk.ok("rollback", *scope)
    ledger = load(desk.folder)
    assert {name: ledger.agent(name).model for name in ledger.agents} == {
        "ada": "m",
        "bob": "new",
        "dee": "m",
    }
    assert desk.run("plan", "--check").code == 0


def test_a_rollback_of_one_host_refuses_to_undo_what_others_share(two_hosts):
    head = applied(two_hosts, "host", "proxy", "set", "http://proxy.example:1", "--all")
    ran = two_hosts.run("rollback", "--limit", "desk")
    assert (ran.code, "would also change web1" in ran.err) == (1, True)
    assert two_hosts.git("rev-parse", "HEAD") == head
