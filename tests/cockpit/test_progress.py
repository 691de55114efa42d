"""The progress bar, with the real detector service held up or stopped."""

import signal

import pytest
from playwright.sync_api import expect

from tests.support.browsing import open_chat, say
from tests.support.cockpit import EYE, serve
from tests.support.provider import StandIn
from tests.support.replies import Call, Reply
from tests.support.scratch import Scratch, wait_until

pytestmark = [pytest.mark.browser, pytest.mark.runtime, pytest.mark.model]

NOTE_BARS = """() => {
  window.bars = [];
  const note = ({ addedNodes, target }) =>
    [...addedNodes].some((node) => node.matches?.(".progress")) && bars.push(target.classList[1]);
  const observer = new MutationObserver((changes) => changes.forEach(note));
  observer.observe(document.body, { childList: true, subtree: true });
}"""
"""Lists the kind of message under which each bar appears."""


def test_the_bar_follows_the_detector(private_network, tmp_path, page):
    with StandIn() as provider, Scratch(tmp_path) as scratch:
        scratch.set_up(provider.url, mode=["--local"])
        scratch.run("apply")
        detector = scratch.start_detector()
        scratch.callback(detector.send_signal, signal.SIGCONT)
        scratch.start_agent()
        page.clock.install()
        address, bar = serve(scratch)[1], page.locator(".progress")

        def turn_ends(reply):
            expect(page.locator(".assistant", has_text=reply)).to_be_visible()
            expect(page.get_by_role("button", name="Stop the turn")).to_be_hidden()
            expect(bar).to_have_count(0)
            return page.evaluate("bars.splice(0)")

        provider.script = [
            Reply(calls=[Call("bash", {"command": f"echo {n}"}) for n in ("one", "two")]),
            Reply("A"),
        ]
        open_chat(page, address, "ada", "first")
        page.evaluate(NOTE_BARS)
        say(page, "Hello")
        assert turn_ends("A") == ["user", "result"], "one bar for each burst"

        page.get_by_role("button", name="New session").click()
        expect(page.get_by_role("heading", name="ada / chat-")).to_be_visible()
        say(page, "Hello")
        assert turn_ends("You said: Hello") == [], "none on a memoised turn"

        session = page.url.rpartition("/")[2]
        scratch.send("Review this turn", "--session", session, "--background")
        assert turn_ends("You said: Review") == [], "none on a background pass"

        detector.send_signal(signal.SIGSTOP)
        say(page, "Slowly now")
        expect(bar).to_have_text("redacting…")
        page.clock.fast_forward("04:50")
        expect(bar).to_have_count(1)
        page.clock.fast_forward("00:11")
        wait_until(lambda: not bar.count(), seconds=5)
        detector.send_signal(signal.SIGCONT)
        turn_ends("You said: Slowly now")

        scratch.stop(detector)
        say(page, "Call Mira Tolland")
        expect(page.locator(".user .progress.withheld")).to_have_text(
            "content withheld — detector unavailable"
        )
        turn_ends("You said: [pii-filter: content withheld")
        page.locator(".user").last.get_by_role("button", name=EYE).click()
        expect(page.locator(".user .body").last).to_contain_text("[pii-filter: content withheld")
