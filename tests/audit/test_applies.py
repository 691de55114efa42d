import json

import pytest

from agentctl.base.paths import Paths
from tests.support.ledgers import Desk

LEDGER = """\
version: 1
hosts: {desk: {}}
providers:
  p: {base_url: "http://127.0.0.1:9100", api: anthropic-messages}
agents:
  ada: {runtime: pi, provider: p, model: m}
"""
FILTER = 'pii_filter: {base_url: "http://127.0.0.1:9"}\n'


@pytest.fixture
def desk(netns, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTOR", "octo")
    monkeypatch.delenv("GITHUB_TRIGGERING_ACTOR", raising=False)
    desk = Desk(tmp_path / "root")
    desk.commit(LEDGER + FILTER)
    desk.ok("apply")
    return desk


def applies(desk):
    return json.loads(desk.ok("audit", "--event", "apply", "--json"))


def test_an_uncommitted_edit_and_its_undoing_are_both_judged_against_what_ran(desk):
    file = Paths(desk.root).ledger_file
    file.write_text(LEDGER)
    desk.ok("apply")
    file.write_text(LEDGER + FILTER + "retention: {audit_days: 7}\n")
    desk.ok("apply")
    first, off, on = applies(desk)
    assert (first["actor"], first["previous"], first["weakenings"]) == ("octo@github-actions", None, [])
    assert (off["commit"], off["previous"], off["uncommitted"]) == (first["commit"], first["commit"], True)
    assert (off["filter"], off["outcome"], off["host"]) == ("off", "done", "desk")
    assert "the filter is turned off" in off["weakenings"]
    assert on["weakenings"] == ["the audit is kept for 7 days, down from 400"]
    summary = desk.ok("audit", "--since", "1h")
    assert "with uncommitted edits" in summary and "weakens privacy: the filter is turned off" in summary


def test_an_entry_of_the_allowlist_is_counted_and_not_named(desk):
    desk.commit(LEDGER + FILTER.replace("}", ", allow: [mira@tolland-post.ch]}"))
    desk.ok("apply")
    assert applies(desk)[-1]["weakenings"] == ["the allowlist gains 1 entry"]


def test_a_host_of_the_first_release_is_judged_by_its_policy(desk):
    (Paths(desk.root).state / "applied-ledger.json").unlink()
    desk.commit(LEDGER)
    desk.ok("apply")
    assert "the filter is turned off" in applies(desk)[-1]["weakenings"]


def test_nothing_is_applied_that_cannot_be_recorded(desk):
    paths = Paths(desk.root)
    paths.audit.rename(paths.state / "moved")
    paths.audit.touch()
    before = paths.applied_policy.read_bytes()
    desk.commit(LEDGER)
    refused = desk.run("apply")
    assert refused.code == 1 and "the audit cannot be written" in refused.err
    assert paths.applied_policy.read_bytes() == before


def test_times_are_ages_or_dates(desk):
    assert desk.ok("audit", "--json", "--until", "2020-01-01") == "[]\n"
    assert len(json.loads(desk.ok("audit", "--json", "--since", "2020-01-01T09:30+02:00"))) == 1
    for words in (["--since", "soon"], ["--since", "9" * 30 + "d"], ["--since", "1h", "--until", "2h"]):
        assert desk.run("audit", *words).code == 2
