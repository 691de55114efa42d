"""The main job under a scratch root, with the real model, real pi and a provider on loopback."""

import argparse
import os
import re
import shlex
import signal
import subprocess
import tempfile
from contextlib import suppress

from tests.support.provider import Seen, StandIn
from tests.support.replies import Reply
from tests.support.scratch import KEY, Scratch, listening

MESSAGE = "Write to Mira Tolland at mira@tolland-post.ch"
DOWNLOADS = re.compile(r"(?i)HF_.*|.*_PROXY|SSL_CERT_.*|XDG_CACHE_HOME|TERM")


def draft(seen: Seen) -> Reply:
    """The stand-in for a model, which knows only what it was sent."""
    person, email = (
        re.search(rf"\[PII_PRIVATE_{kind}_\d+\]", seen.last_text) for kind in ("PERSON", "EMAIL")
    )
    if person and email:
        return Reply(f"Dear {person[0]}, this note is on its way to {email[0]}.")
    return Reply(f"You wrote: {seen.last_text}")


def step(scratch: Scratch, *arguments: str, env: dict[str, str] | None = None) -> None:
    print(f"\n$ agentctl {shlex.join(arguments)}", flush=True)
    if status := scratch.start(*arguments, env=env).wait():
        raise SystemExit(status)


def show(scratch: Scratch, provider: StandIn) -> None:
    step(scratch, "init")
    api = ("--api", "anthropic-messages", "--key-secret", "P_KEY")
    step(scratch, "provider", "add", "p", "--base-url", provider.url, *api)
    step(scratch, "secret", "set", "P_KEY", "--value", KEY)
    step(scratch, "agent", "add", "ada", "--runtime", "pi", "--provider", "p", "--model", "demo")
    step(scratch, "pii-filter", "set", "--local")
    step(
        scratch, "apply", env={name: value for name, value in os.environ.items() if DOWNLOADS.fullmatch(name)}
    )

    print("\nStarting the detector and the agent, as systemd does on a real host.", flush=True)
    if not listening(8737):
        scratch.start_detector()
    scratch.start_agent()
    reply = scratch.send(MESSAGE).strip()
    step(scratch, "pii-filter", "log")
    print(f"\nYou wrote:          {MESSAGE}")
    print(f"The provider saw:   {provider.seen[-1].last_text}")
    print(f"The provider said:  {draft(provider.seen[-1]).text}")
    print(f"You got back:       {reply}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__)
    parser.add_argument("--cockpit", action="store_true", help="go on to serve the web page")
    wants_cockpit = parser.parse_args().cockpit
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as folder, StandIn() as provider, Scratch(folder) as scratch:
        provider.default = draft
        with suppress(KeyboardInterrupt):
            show(scratch, provider)
            if wants_cockpit:
                cockpit = scratch.start("cockpit", "serve", stdout=subprocess.PIPE, text=True)
                print(f"\nOpen {cockpit.stdout.readline().strip()}\nCtrl-C ends the demo.", flush=True)
                cockpit.wait()


if __name__ == "__main__":
    main()
