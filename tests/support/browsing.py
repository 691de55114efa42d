"""Steps that the cockpit's browser tests share."""

from playwright.sync_api import expect

from tests.support.places import TOOLS

AXE = TOOLS / "npm/node_modules/axe-core/axe.min.js"


def open_chat(page, address, agent, session):
    page.goto(f"{address}#/chat/{agent}/{session}")
    expect(page.locator(f"a[href='#/chat/{agent}'] .aside")).not_to_have_text("unknown")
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
