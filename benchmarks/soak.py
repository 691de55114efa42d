"""Many conversations at once, while the detector and the gateway are killed at random.

    python -m benchmarks.soak [--conversations 50] [--seconds 600]

It fails if a planted value reaches the provider, a reply holds another conversation's value, or a
conversation's token changes. Everything runs on loopback, in a network namespace of its own.
"""

import argparse
import asyncio
import json
import random
import re
import subprocess
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field

import aiohttp

from benchmarks.processes import prose, resident_mb, start_wrap
from tests.support.netns import loopback_only
from tests.support.provider import Seen, StandIn
from tests.support.replies import Reply
from tests.support.scratch import Scratch

PLANTED = re.compile(r"soak\d+x\d+@tolland-post\.ch")
WITHHELD = "[pii-filter: content withheld"
KEPT_MESSAGES = 40
"""A longer history is cut back, as a compaction would."""


@dataclass
class Tally:
    """What a soak run has counted, and what went wrong."""

    counts: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)
    memory: list[tuple[float, float]] = field(default_factory=list)
    """Seconds since the start, and the gateway's resident MB."""


class Soak:
    """One soak run: its conversations and the processes that serve them."""

    def __init__(self, scratch: Scratch, provider: StandIn, seconds: float) -> None:
        self.scratch, self.provider, self.seconds, self.tally = scratch, provider, seconds, Tally()
        provider.default = self.answer
        for command in (
            ["init"],
            ["pii-filter", "set", "http://127.0.0.1:8737"],
            ["apply"],
            ["detector", "fetch"],
        ):
            scratch.run(*command)
        self.detector = scratch.start_detector()
        self.wrapped = start_wrap(scratch, provider.url)

    def answer(self, seen: Seen) -> Reply:
        self.provider.seen.clear()
        self.tally.faults += [f"{value} reached the provider" for value in PLANTED.findall(seen.raw.decode())]
        return Reply(f"{seen.last_text} {seen.last_text.replace('[PII_', '[ PII-')}")

    async def ask(self, http: aiohttp.ClientSession, number: int, messages: list[dict]) -> str:
        env, body = self.wrapped.env, {"model": "m", "stream": True, "messages": messages}
        headers = {"x-api-key": env["ANTHROPIC_API_KEY"], "x-agentctl-session": f"c{number}"}
        async with http.post(f"{env['ANTHROPIC_BASE_URL']}/v1/messages", json=body, headers=headers) as reply:
            reply.raise_for_status()
            events = [json.loads(line[5:]) async for line in reply.content if line.startswith(b"data:")]
        return "".join(event.get("delta", {}).get("text", "") for event in events)

    async def converse(self, http: aiohttp.ClientSession, number: int) -> None:
        messages, tokens = [], {}
        while time.monotonic() < self.end:
            value = f"soak{number}x{random.randrange(20)}@tolland-post.ch"
            said = {"role": "user", "content": f"Mail {value} that {prose(40)}."}
            try:
                reply = await self.ask(http, number, [*messages, said])
            except aiohttp.ClientError:
                self.tally.counts["broken by a kill"] += 1
                await asyncio.sleep(0.5)
                continue
            self.judge(said["content"], value, reply, tokens)
            messages = [*(messages if len(messages) < KEPT_MESSAGES else messages[-2:]), said]
            messages.append({"role": "assistant", "content": reply})
            await asyncio.sleep(random.uniform(0, 2))

    def judge(self, said: str, value: str, reply: str, tokens: dict[str, str]) -> None:
        """The provider's reply is the message, then the message with its tokens spoilt so that they show."""
        if reply.startswith(WITHHELD):
            self.tally.counts["withheld"] += 1
            return
        self.tally.counts["turns"] += 1
        if not reply.startswith(said) or set(PLANTED.findall(reply)) != {value}:
            self.tally.faults.append(f"{said!r} came back as {reply!r}")
        token = re.search(r"\[ PII-PRIVATE_EMAIL_\d+\]", reply)
        if token and tokens.setdefault(value, token[0]) != token[0]:
            self.tally.faults.append(f"the token of {value} changed")

    async def disturb(self, start: float) -> None:
        """The gateway is left alone in the second half, so that a growth of its memory would show."""
        for turn in range(10_000):
            await asyncio.sleep(random.uniform(0.5, 1) * self.seconds / 12)
            self.tally.memory.append((time.monotonic() - start, resident_mb(self.wrapped.process.pid)))
            if turn % 2 == 0 and time.monotonic() < start + self.seconds / 2:
                self.wrapped.process.kill()
                self.tally.counts["gateway kills"] += 1
                self.wrapped = await asyncio.to_thread(start_wrap, self.scratch, self.provider.url)
            elif turn % 4 == 1:
                self.detector.kill()
                self.detector.wait()
                self.tally.counts["detector kills"] += 1
                self.detector = self.scratch.start("detector", "serve", stderr=subprocess.DEVNULL)

    async def run(self, conversations: int) -> Tally:
        self.end = time.monotonic() + self.seconds
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
            talks = asyncio.gather(*(self.converse(http, number) for number in range(conversations)))
            disturbing = asyncio.create_task(self.disturb(time.monotonic()))
            await asyncio.wait([talks, disturbing], return_when="FIRST_COMPLETED")
            if not disturbing.cancel():
                disturbing.result()
            await talks
        return self.tally


def soak(conversations: int, seconds: float) -> Tally:
    with (
        loopback_only(),
        tempfile.TemporaryDirectory() as folder,
        StandIn() as provider,
        Scratch(folder) as scratch,
    ):
        return asyncio.run(Soak(scratch, provider, seconds).run(conversations))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--conversations", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=600)
    tally = soak(**vars(parser.parse_args()))
    print(dict(tally.counts))
    print("gateway memory:", ", ".join(f"{mb:.0f} MB at {at:.0f} s" for at, mb in tally.memory))
    print(*tally.faults[:20], f"{len(tally.faults)} faults", sep="\n")
    raise SystemExit(bool(tally.faults))
