from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.support.cockpit import chromium, serve
from tests.support.netns import loopback_only
from tests.support.provider import StandIn
from tests.support.scratch import Scratch

OPERATORS = "\ncockpit:\n  operators:\n    support: {agents: [ada]}\n"


@pytest.fixture(scope="module")
def private_network():
    with loopback_only():
        yield


@pytest.fixture(scope="module")
def deck(private_network, tmp_path_factory):
    """A cockpit with two applied agents, neither started: `ada` on pi, and `bob` on Claude Code."""
    with ExitStack() as stack:
        provider = stack.enter_context(StandIn())
        scratch = stack.enter_context(Scratch(tmp_path_factory.mktemp("cockpit")))
        scratch.set_up(provider.url)
        scratch.run("agent", "add", "bob", "--runtime", "claude", "--provider", "p", "--model", "m")
        with scratch.paths.ledger_file.open("a") as ledger:
            ledger.write(OPERATORS)
        scratch.run("apply")
        yield SimpleNamespace(
            scratch=scratch, paths=scratch.paths, provider=provider, address=serve(scratch)[1]
        )


@pytest.fixture(scope="module")
def browser(private_network):
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """It fails the test on an uncaught error, or on anything that the content security policy stopped."""
    with browser.new_context() as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        yield page
    assert not faults
