import pytest

from agentctl.fleet.review.weakening import weakenings
from agentctl.ledger.reading.faults import LedgerError
from agentctl.ledger.reading.load import parse
from agentctl.ledger.schema.network import allows


def ledger(default="null", own="null"):
    return parse(
        "version: 1\nhosts: {one: {}}\n"
        f"defaults: {{runtime: pi, provider: anthropic, model: m, network: {default}}}\n"
        f"agents:\n  ada:\n    network: {own}\n"
    )


@pytest.mark.parametrize(
    ("default", "own", "resolved"),
    [
        ("null", "null", None),
        ("null", "[]", ()),
        ("[a.dev]", "[GitHub.com.]", ("a.dev", "github.com")),
        ("[a.dev]", "open", None),
        ("open", "[a.dev]", ("a.dev",)),
    ],
)
def test_an_agents_list_adds_to_the_default(default, own, resolved):
    assert ledger(default, own).agent("ada").network == resolved


@pytest.mark.parametrize(
    ("own", "says"),
    [
        ("[a.dev, 'https://a.dev/x']", "network.1: this is not a host"),
        ("['*']", "not a host"),
        ("[a.dev:99999]", "not a host"),
        ("[localhost]", "name one port"),
        ("a.dev", "neither a list nor `open`"),
    ],
)
def test_a_wrong_entry_is_one_fault_with_its_line(own, says):
    with pytest.raises(LedgerError, match=says) as raised:
        ledger(own=own)
    assert [fault.line for fault in raised.value.faults] == [6]


def test_what_an_entry_covers():
    entries = ["github.com", "*.pypi.org", "db.acme.dev:5432", "[2001:db8::1]"]
    reached = [("github.com", 22), ("a.b.pypi.org", 443), ("db.acme.dev", 5432), ("2001:db8::1", 80)]
    refused = [("api.github.com", 443), ("pypi.org", 443), ("evilpypi.org", 443), ("db.acme.dev", 22)]
    assert [allows(entries, *each) for each in reached + refused] == [True] * 4 + [False] * 4


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        (["[a.dev]"], ["[a.dev, b.dev]"], ["agent ada's network gains b.dev"]),
        (["[a.dev:443]"], ["[a.dev]"], ["agent ada's network gains a.dev"]),
        (["[a.dev]"], ["[a.dev]", "open"], ["agent ada's network is open"]),
        (["[a.dev]"], [], ["agent ada's network is open"]),
        (["['*.a.dev']"], ["[x.a.dev:443]"], []),
        ([], ["[a.dev]"], []),
    ],
)
def test_a_widening_is_called_out(before, after, said):
    assert weakenings(ledger(*before), ledger(*after)) == said
