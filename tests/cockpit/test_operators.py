"""What an operator sees as their rights change."""

import time
from urllib.parse import urlsplit

import msgspec
import pytest
import yaml
from playwright.sync_api import expect

from agentctl.host.sign_ins import SignInStore
from tests.support.cockpit import write_transcript

pytestmark = pytest.mark.browser


@pytest.fixture
def address(deck):
    """A new one for the operator `support`."""
    port = str(urlsplit(deck.address).port)
    before = deck.paths.ledger_file.read_text()
    yield deck.scratch.run("cockpit", "link", "--operator", "support", "--port", port).stdout.strip()
    deck.paths.ledger_file.write_text(before)
    deck.scratch.run("apply")


def apply_operators(deck, **operators):
    ledger = yaml.safe_load(deck.paths.ledger_file.read_text())
    ledger["cockpit"] = {"operators": {name: {"agents": agents} for name, agents in operators.items()}}
    deck.paths.ledger_file.write_text(yaml.safe_dump(ledger))
    deck.scratch.run("apply")


def test_taking_an_agent_away_closes_its_conversation(deck, page, address):
    write_transcript(deck.paths, "main", [("user", "For ada's operators")])
    page.goto(address)
    expect(page.get_by_text("For ada's operators")).to_be_visible()
    page.get_by_role("textbox").fill("A draft")
    apply_operators(deck, support=["bob"])
    expect(page.get_by_role("heading", level=1)).to_have_text("bob / main")
    assert "ada" not in page.locator("body").inner_text() + page.evaluate("JSON.stringify(sessionStorage)")


def test_an_operator_who_is_removed_and_added_again_must_sign_in_again(deck, page, address):
    page.goto(address)
    expect(page.get_by_role("heading", level=1)).to_have_text("ada / main")
    page.goto("about:blank")
    apply_operators(deck)
    apply_operators(deck, support=["ada"])
    for url, what in ((address.partition("?")[0], "Your sign-in"), (address, "This address")):
        page.goto(url)
        expect(page.get_by_role("alert")).to_contain_text(f"{what} was revoked")
        expect(page.locator("code")).to_have_text("agentctl cockpit link --operator support")


def test_a_bad_address_is_named_to_someone_who_is_signed_in_as_another(deck, page, address):
    store, token = SignInStore(deck.paths.cockpit_sign_ins), address.partition("=")[2]
    store.put(token, msgspec.structs.replace(store.get(token), expires=time.time()))
    page.goto(deck.address)
    for url, cause in ((address, "has expired"), (address[:-1], "is wrong")):
        page.goto(url)
        expect(page.get_by_role("alert")).to_contain_text(f"This address {cause}")
        expect(page.get_by_role("navigation")).to_have_count(0)
    page.get_by_role("link", name="Go on as the administrator").click()
    expect(page.get_by_role("navigation")).to_contain_text("bob")


def test_a_failed_sign_out_says_so(deck, page):
    page.goto(deck.address)
    page.route("**/api/sign-out", lambda route: route.abort())
    page.get_by_role("button", name="Sign out").click()
    expect(page.locator(".sidebar").get_by_role("alert")).to_contain_text("You are still signed in")
