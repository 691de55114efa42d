"""What redacting and restoring cost by themselves, with the detector's findings given, and idle sessions."""

import asyncio
import json
import multiprocessing
import os
import random
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import aiohttp

from agentctl.detect.spans import Span
from agentctl.redact.detector_calls import DetectorBatch
from agentctl.redact.inbound import Restoration
from agentctl.redact.outbound import RequestRedaction, RequestText
from agentctl.redact.sessions import Sessions
from benchmarks.processes import prose, resident_mb, start_server, start_wrap
from benchmarks.report import Row, show
from tests.support.blind_detector import BlindDetector
from tests.support.filtering import apply_settings
from tests.support.netns import loopback_only
from tests.support.scratch import Scratch

UPSTREAM = 9100
_ROW = re.compile(r"(?m)^\d+,([^,]+),([^,]+),([^,]+),")
_LABELS = ("private_person", "private_email", "private_phone")


class _Columns:
    """Finds the three personal columns of `table`."""

    fingerprint = "columns"

    async def detect(self, text: str) -> list[Span]:
        return [
            Span(*row.span(n), label) for row in _ROW.finditer(text) for n, label in enumerate(_LABELS, 1)
        ]


def table(rows: int) -> str:
    """Every name, address and number is another."""
    chance = random.Random(rows)

    def word() -> str:
        return "".join(chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(3)).title()

    given, family = [word() for _ in range(2000)], [word() for _ in range(rows // 2)]
    people = ((chance.choice(given), chance.choice(family)) for _ in range(rows))
    return "".join(
        f"{n},{a} {b},{a.lower()}.{b.lower()}{n}@post.ch,+41 79 {chance.randrange(10**7):07},{n % 977}.50\n"
        for n, (a, b) in enumerate(people)
    )


def _processor_ms(action: Callable[[], object], repeats: int) -> float:
    """All of this work is on one thread, so its processor time is what a caller waits on an idle machine."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        action()
        times.append(time.process_time() - start)
    return statistics.median(times) * 1000


def _send(sessions: Sessions, loop: asyncio.AbstractEventLoop, value: str) -> str:
    text = RequestText(value, "toolResult", copy=os.urandom(16).hex())
    batch = DetectorBatch(_Columns(), sessions.verdicts, lambda: None)
    loop.run_until_complete(RequestRedaction(sessions.get("s"), batch).run([text]))
    return text.wire


def _table_rows(rows: int) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        sessions, text, before = Sessions(Path(folder)), table(rows), resident_mb(os.getpid())
        send, what = partial(_send, sessions, asyncio.new_event_loop()), f"{rows:,} rows, {3 * rows:,} values"
        start = time.process_time()
        wire = send(text)
        seconds, peak = time.process_time() - start, resident_mb(os.getpid(), "VmHWM") - before
        first = _processor_ms(lambda: send(prose(200)), 1)
        call = {"path": "a.csv", "content": wire}
        return [
            Row(f"redact a table of {what}", seconds, "s"),
            Row(f"memory added at the peak, {what}", peak, "MB"),
            Row(f"the next short result, {what}", first, "ms"),
            Row(f"any later short result, {what}", _processor_ms(lambda: send(prose(200)), 21), "ms"),
            Row(f"17 KB of prose after that, {what}", _processor_ms(lambda: send(prose(17_000)), 5), "ms"),
            Row(
                f"write it back, {what}",
                _processor_ms(lambda: Restoration(sessions.get("s")).call("write", call), 1),
                "ms",
            ),
            Row(
                f"reopen the session, {what}", _processor_ms(lambda: Sessions(Path(folder)).get("s"), 1), "ms"
            ),
        ]


def _calls() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        session = Sessions(Path(folder)).get("s")
        token = session.map.identify("Zq8$Lk9&'wPx42", "secret").placeholder
        source = "def connect(host):\n    return open_pool(host, retries=3, name='main')  # it's shared\n"
        calls = {"a shell line": ("bash", {"command": f'echo "PW={token}" > a.env'})}
        for size in (17_000, 170_000):
            content = f"{source * (size // len(source))}PW = '{token}'\n"
            calls[f"a source file of {size // 1000} KB"] = ("write", {"path": "a.py", "content": content})
        for what, call in calls.items():
            milliseconds = _processor_ms(lambda call=call: Restoration(session).call(*call), 11)
            yield Row(f"restore a password into {what}", milliseconds, "ms")


async def _open_sessions(env: dict[str, str], count: int) -> None:
    pool = [f"{prose(10_000)} mira{n}@tolland-post.ch" for n in range(100)]
    async with aiohttp.ClientSession() as http:
        for number in range(count):
            random.shuffle(pool)
            messages = [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(pool)]
            headers = {"authorization": f"Bearer {env['OPENAI_API_KEY']}", "x-agentctl-session": f"s{number}"}
            body, url = json.dumps({"model": "m", "messages": messages}), env["OPENAI_BASE_URL"]
            async with http.post(f"{url}/chat/completions", data=body, headers=headers) as reply:
                reply.raise_for_status()


def idle_sessions(count: int = 256) -> Row:
    with loopback_only(), tempfile.TemporaryDirectory() as folder, Scratch(folder) as scratch:
        start_server(scratch, UPSTREAM, sys.executable, "-m", "benchmarks.upstream", UPSTREAM)
        apply_settings(scratch, base_url=scratch.enter_context(BlindDetector()).url)
        process, env = start_wrap(scratch, f"http://127.0.0.1:{UPSTREAM}")
        asyncio.run(_open_sessions(env, count))
        return Row(f"`wrap` with {count} idle sessions of 1 MB each", resident_mb(process.pid), "MB")


def run() -> Iterator[Row]:
    yield from _calls()
    for rows in (7_000, 50_000):
        with multiprocessing.get_context("spawn").Pool(1) as pool:  # so that the peak is this table's
            yield from pool.apply(_table_rows, (rows,))
    yield idle_sessions()


if __name__ == "__main__":
    show(run())
