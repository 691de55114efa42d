"""The cockpit as `apply` installs it, under real systemd."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.browsing import open_chat, say
from tests.support.cockpit import chromium
from tests.support.hosts import booted
from tests.support.netns import inside

pytestmark = [pytest.mark.systemd, pytest.mark.browser, pytest.mark.runtime, pytest.mark.model]

WEB, RELAY = "agentctl-cockpit.service", "agentctl-cockpit-relay.service"
EMAIL = "mira@tolland-post.ch"
CLIENT = """
import http.cookiejar, sys, urllib.request as r
address, path, body = sys.argv[1:]
opener = r.build_opener(r.HTTPCookieProcessor())
opener.open(address)
url = address.partition("/?")[0] + path
request = r.Request(url, body.encode() or None, {"Content-Type": "application/json"})
try:
    print(opener.open(request).read().decode())
except r.HTTPError as error:
    print(error.read().decode())
"""


def chat_through_a_restart(host, address, provider):
    """An `apply` that turns the filter off restarts the agent under an open page."""
    with inside(host), chromium() as browser:
        page = browser.new_page()
        open_chat(page, address, "ada", "browser")
        say(page, f"Mail {EMAIL}")
        expect(page.locator(".user .note")).to_have_text(["1 hidden"])
        expect(page.locator(".top .facts")).to_contain_text("Filter on")
        page.get_by_role("textbox").fill(f"Again {EMAIL}")

        before = host.show("pi-agent@ada.service", "MainPID")
        host.agentctl("pii-filter", "clear")
        host.agentctl("apply")
        assert host.show("pi-agent@ada.service", "MainPID") != before
        expect(page.locator(".top .facts")).to_contain_text("Filter off")
        expect(page.locator("a[href='#/chat/ada'] .aside")).to_have_text("idle")
        page.get_by_role("textbox").press("Enter")
        expect(page.locator(".assistant").last).to_contain_text(f"You said: Again {EMAIL}")
        assert provider.seen[-1].last_text == f"Again {EMAIL}"
        page.get_by_role("button", name="Reveal all").click()
        expect(page.locator(".user .note")).to_have_text(
            ["1 hidden at first, later sent in clear", "sent in clear"]
        )

        page.get_by_role("link", name="Audit").click()
        events = page.get_by_role("group", name="Events")
        expect(events).to_contain_text("the filter is turned off")
        expect(events.locator("tbody tr").first).to_contain_text("Request: Filter off")


def test_the_installed_cockpit_works_with_the_least_rights():
    with booted(prefix="ck") as host, host.provider() as provider:
        host.agentctl("init")
        host.agentctl(
            "provider",
            "add",
            "p",
            "--base-url",
            provider.url,
            "--api",
            "anthropic-messages",
            "--key-secret",
            "K",
        )
        host.agentctl("secret", "set", "K", stdin="made-up-provider-key")
        host.agentctl("agent", "add", "ada", "--runtime", "pi", "--provider", "p", "--model", "m")
        host.agentctl("pii-filter", "set", "--local-js")
        ledger = host.sh("cat /opt/agentctl/agents.yaml")
        host.write("/opt/agentctl/agents.yaml", f"{ledger}\ncockpit:\n  hosts: [{host.name}]\n")
        host.agentctl("apply")
        address = host.agentctl("cockpit", "link").stdout.strip()

        def api(path, **body):
            words = ("python3", "-c", CLIENT, address, f"/api/{path}", json.dumps(body) if body else "")
            return json.loads(host.run("runuser", "-u", "nobody", "--", *words).stdout)

        assert host.sh(f"stat -c %u /proc/{host.show(WEB, 'MainPID')}") != "0"
        assert api("send", agent="ada", session="main", text=f"Write to {EMAIL}") == {}
        host.agentctl("agent", "send", "ada", "Thanks")
        assert api("pii-log?agent=ada&session=main")[0]["spans"][0]["real"] == EMAIL
        assert api("history?agent=ada&session=main")["entries"][1]["text"] == f"You said: Write to {EMAIL}"
        assert api(f"activity?edges=0,{10**14}")["hidden"][0]["name"] == "private_email"
        assert api("try", text=EMAIL)["findings"][0]["placeholder"] == "[PII_PRIVATE_EMAIL_1]"
        (here,) = api("hosts")
        assert (here["agents"][0]["state"], here["drift"]) == (
            "running",
            {"error": None, "changes": []},
        )

        # The reader has the agent's rights, so a file that the agent cannot read stays unread.
        host.sh("chown root /var/lib/agentctl/homes/ada/.cache/agentctl/pii-log-main.jsonl")
        assert "Permission denied" in api("pii-log?agent=ada&session=main")["error"]
        socket = "/run/agentctl-cockpit/relay/relay.sock"
        seen_by = [
            host.run("runuser", "-u", u, "--", "test", "-e", socket, check=False)
            for u in ("root", "agent-ada")
        ]
        assert [done.returncode for done in seen_by] == [0, 1]

        host.sh("chown agent-ada /var/lib/agentctl/homes/ada/.cache/agentctl/pii-log-main.jsonl")
        host.sh("git -C /opt/agentctl -c user.name=t -c user.email=t@example.com commit -qam Cockpit")
        chat_through_a_restart(host, host.agentctl("cockpit", "link").stdout.strip(), provider)

        host.run("systemctl", "restart", RELAY)
        assert [agent["name"] for agent in api("agents")["agents"]] == ["ada"]
        journal = host.sh("journalctl --no-pager")
        assert EMAIL not in journal and address.partition("=")[2] not in journal

        host.write("/opt/agentctl/agents.yaml", f"{ledger}\n")
        host.agentctl("apply")
        assert [host.show(unit, "LoadState") for unit in (WEB, RELAY)] == ["not-found"] * 2
        assert host.sh("ls /etc/agentctl /etc/systemd/system").count("cockpit") == 0
