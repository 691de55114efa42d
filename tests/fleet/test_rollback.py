import pytest

from agentctl.base.errors import AgentctlError
from agentctl.base.paths import Paths
from agentctl.fleet.rollback import previous
from agentctl.host.record import Record, read_record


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
    missed_the_last = Record(commit=two, earlier=[one])
    assert previous(desk.folder, [missed_the_last, Record(commit=three, finished=False)]) == two
    assert (
        previous(desk.folder, [Record(commit=two, finished=False), Record(commit=three, earlier=[one])])
        == one
    )
    assert previous(desk.folder, [Record(commit=same, earlier=[two, three])]) == two
    assert previous(desk.folder, [Record(commit=three, dirty=True, earlier=[two, three])]) == three
    with pytest.raises(AgentctlError, match="this ledger lacks"):
        previous(desk.folder, [Record(commit="f" * 40, earlier=[one])])
