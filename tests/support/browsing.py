"""Steps that the cockpit's browser tests share."""

import asyncio

from aiohttp import web
from playwright.sync_api import expect

from tests.support.places import TOOLS
from tests.support.provider import frame
from tests.support.replies import FORMS

AXE = TOOLS / "npm/node_modules/axe-core/axe.min.js"


def open_chat(page, address, agent, session):
    page.goto(f"{address}#/chat/{agent}/{session}")
    expect(page.locator(f"a[href='#/chat/{agent}'] .aside")).not_to_have_text("unknown")
    _wait_for_messages(page)


def reload_chat(page):
    page.reload()
    _wait_for_messages(page)


def _wait_for_messages(page):
    expect(page.get_by_role("region", name="Messages")).to_have_attribute("aria-busy", "false")


def say(page, text):
    page.get_by_role("textbox", name="Message").fill(text)
    page.keyboard.press("Enter")


def assert_accessible(page):
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    violations = page.evaluate("axe.run({resultTypes: ['violations']}).then((found) => found.violations)")
    assert not [
        (each["id"], node["html"], node["failureSummary"]) for each in violations for node in each["nodes"]
    ]


def in_halves(reply, go_on):
    """A provider's answer that stops half way until `go_on` is set."""

    async def answer(request):
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await response.prepare(request)
        events = FORMS["anthropic-messages"](reply)[1]
        for at, event in enumerate(events):
            while at == len(events) // 2 and not go_on.is_set():
                await asyncio.sleep(0.02)
            await response.write(frame(event))
        return response

    return answer
