"""Nothing that a person types is lost, and a turn that goes badly says so."""

import re
import threading

import pytest
from aiohttp import web
from playwright.sync_api import expect

from tests.support.browsing import in_halves, open_chat, say
from tests.support.replies import Reply

pytestmark = [pytest.mark.browser, pytest.mark.runtime, pytest.mark.model]


@pytest.fixture
def bridge(deck):
    started = deck.scratch.start_agent()
    yield started
    started.kill()
    started.wait()


def begin_long_turn(deck, page, session):
    deck.provider.script = [in_halves(Reply("On and on " * 20), go_on := threading.Event())]
    open_chat(page, deck.address, "ada", session)
    say(page, "Go")
    expect(page.locator(".assistant .body")).to_contain_text("On and on")
    return go_on


def test_a_waiting_message_stays_visible_can_be_cancelled_and_runs_once(deck, page, bridge):
    go_on, waiting = begin_long_turn(deck, page, "queue"), page.locator(".waiting p")
    say(page, "Second")
    say(page, "Third")
    expect(page.locator(".waiting")).to_have_count(2)
    page.get_by_role("link", name="Overview").click()
    page.locator("a[href='#/chat/ada']").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("ada / queue")
    expect(waiting).to_have_text(["Second", "Third"])
    page.reload()
    expect(waiting).to_have_text(["Second", "Third"])
    expect(page.locator("a[href='#/chat/ada'] .aside")).to_have_text("working")

    page.get_by_role("button", name="Cancel").first.click()
    expect(page.get_by_role("textbox")).to_have_value("Second")
    go_on.set()
    expect(page.locator(".assistant").last).to_contain_text("You said: Third")
    expect(page.locator(".user .body")).to_have_text(["Go", "Third"])
    expect(waiting).to_have_count(0)


def test_a_message_that_never_ran_returns_to_the_field_when_the_agent_dies(deck, page, bridge):
    begin_long_turn(deck, page, "dies")
    say(page, "Never ran")
    expect(page.locator(".waiting p")).to_have_text("Never ran")
    page.get_by_role("link", name="Try a text").click()
    page.get_by_role("textbox").fill("To be tried")
    bridge.kill()
    page.locator("a[href='#/chat/ada']").click()
    for _ in ("at once", "after a reload"):
        expect(page.get_by_role("textbox")).to_have_value(re.compile("Never ran$"))
        expect(page.locator(".warning")).to_contain_text("ada is not running")
        expect(page.locator(".waiting")).to_have_count(0)
        if _ == "at once":
            page.get_by_role("link", name="Try a text").click()
            expect(page.get_by_role("textbox")).to_have_value("To be tried")
            page.go_back()
            page.reload()


def test_waiting_retries_and_an_error_are_told_in_words_and_once(deck, page, bridge):
    async def overloaded(_):
        return web.json_response({"type": "error", "error": {"message": "Overloaded"}}, status=529)

    async def refusing(_):
        return web.json_response({"type": "error", "error": {"message": "No such model"}}, status=400)

    page.clock.install()
    go_on = begin_long_turn(deck, page, "errors")
    page.clock.fast_forward("01:10")
    expect(page.locator(".activity")).to_contain_text("Waiting for provider p to answer (1 min")
    go_on.set()
    deck.provider.script += [overloaded, overloaded, refusing]
    say(page, "Again")
    expect(page.locator(".activity")).to_contain_text(re.compile(r"Overloaded \(HTTP 529\)\. Retry \d of"))
    for _ in ("live", "from the transcript"):
        expect(page.locator(".messages .remark.bad")).to_have_text(
            ["The turn failed: No such model (HTTP 400)."]
        )
        page.reload()
