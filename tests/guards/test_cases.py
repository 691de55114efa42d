import pytest

from agentctl.guards.calls import normalised
from agentctl.guards.check import check
from tests.guards import corpus

CASES = [pytest.param(outcome, case, id=name) for name, outcome, case in corpus.load()]


@pytest.mark.parametrize(("outcome", "case"), CASES)
def test_verdict(outcome, case, scene):
    call = normalised(case["tool"], case["input"])
    verdict = check(call, scene(case.get("files", {}), **case.get("guards", {})))
    asked = "stop" if verdict.unattended == "block" else "notice"
    assert (asked if verdict.verdict == "ask" else verdict.verdict) == outcome, (call.input, verdict.message)
    assert case.get("says", "") in verdict.message
    assert verdict.guard != "failure"
    assert not any(secret in repr(verdict.message) for secret in (corpus.KEY, "plum-Otter-71"))
