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
from tests.support.replies import Call, Reply
from tests.support.scratch import KEY, Scratch, listening

MESSAGE = "Make Mira Tolland (mira@tolland-post.ch) the owner in app.env"
SETTINGS = "OWNER=nobody\nDB_PASSWORD='Zq8$Lk9&wPx42'\n"
DOWNLOADS = re.compile(r"(?i)HF_.*|.*_PROXY|SSL_CERT_.*|XDG_CACHE_HOME|TERM")


def follow_the_message(provider: StandIn) -> None:
    """Script the stand-in for a model, which knows only what it is sent."""
    owner: list[str] = []

    def read(seen: Seen) -> Reply:
        owner.extend(re.findall(r"\[PII_\w+\]", seen.last_text))
        return Reply(calls=[Call("read", {"path": "app.env"})])

    def write(seen: Seen) -> Reply:
        edited = seen.last_text.replace("nobody", owner[-1])
        return Reply(calls=[Call("write", {"path": "app.env", "content": edited})])

    provider.script = [read, write, lambda _: Reply(f"Dear {owner[0][:-1]}:first], app.env is yours.")]


def tell(what: str, text: str) -> None:
    print(f"{what + ':':22}" + text.strip().replace("\n", "\n" + " " * 22))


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
    file = scratch.paths.agent_home("ada") / "work/app.env"
    file.write_text(SETTINGS)
    follow_the_message(provider)
    reply = scratch.send(MESSAGE)
    step(scratch, "pii-filter", "log")
    step(scratch, "audit")
    asked, read, *_ = provider.seen
    print()
    tell("You wrote", MESSAGE)
    tell("The provider saw", asked.last_text)
    tell("It read the file as", read.last_text)
    tell("It wrote back", provider.seen[-1].messages[-2]["content"][-1]["input"]["content"])
    tell("The file now has", file.read_text())
    tell("You got back", reply)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__)
    parser.add_argument("--cockpit", action="store_true", help="go on to serve the web page")
    wants_cockpit = parser.parse_args().cockpit
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        tempfile.TemporaryDirectory() as folder,
        StandIn() as provider,
        Scratch(folder) as scratch,
        suppress(KeyboardInterrupt),
    ):
        show(scratch, provider)
        if wants_cockpit:
            cockpit = scratch.start("cockpit", "serve", stdout=subprocess.PIPE, text=True)
            print(f"\nOpen {cockpit.stdout.readline().strip()}\nCtrl-C ends the demo.", flush=True)
            cockpit.wait()


if __name__ == "__main__":
    main()
