"""The cockpit over a side-log of 1,000,000 records, and with long chats in real Chromium."""

import secrets
import tempfile
import time
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from benchmarks.report import Row, median_ms, show
from tests.support.cockpit import EYE, Client, chromium, record, serve, write_log, write_transcript
from tests.support.scratch import Scratch

SESSIONS, EACH = 1000, 1000
CHATS = (200, 2000)

SCROLL = """async () => {
  const [thread, gaps] = [document.querySelector(".thread"), []];
  let before = await new Promise(requestAnimationFrame);
  while (gaps.length < 300 && thread.scrollTop > 0) {
    thread.scrollTop -= 120;
    const now = await new Promise(requestAnimationFrame);
    gaps.push(now - before);
    before = now;
  }
  return gaps.sort((a, b) => a - b);
}"""
"""The time between frames, while the chat moves up a notch of the wheel in each."""


def _said(number: int) -> tuple[str, str]:
    name = f"Mira {secrets.token_hex(4)}"
    return f"Order {number}: **{name}** asked for a refund.\n\n- Check `orders.csv`\n- Write back today", name


def _fill_log(scratch: Scratch, sessions: Iterable[str]) -> None:
    one = [record("", *_said(n), ms=n % 90) for n in range(EACH)]
    for session in sessions:
        write_log(scratch.paths, session, [each | {"session": session} for each in one])


def _api_rows(scratch: Scratch, api: Client) -> Iterable[Row]:
    def get(path: str, body: object = None) -> None:
        assert api(f"/api/{path}", body).status == 200

    names = (f"s{n}" for n in count())
    what = f"a session's {EACH:,} records of {SESSIONS * EACH:,}"
    yield Row(
        f"cockpit: {what}, by the CLI", median_ms(lambda: scratch.log("--session", next(names)), 15), "ms"
    )
    yield Row(
        f"cockpit: {what}, by HTTP",
        median_ms(lambda: get(f"pii-log?agent=ada&session={next(names)}"), 15),
        "ms",
    )
    yield Row(
        "cockpit: the plots of all those records",
        median_ms(lambda: get(f"activity?edges=0,{10**14}"), 3),
        "ms",
    )
    yield Row("cockpit: status and drift", median_ms(lambda: get("hosts"), 3), "ms")
    yield Row("cockpit: try a sentence", median_ms(lambda: get("try", {"text": _said(0)[0]}), 15), "ms")

    scratch.run("pii-filter", "forget", "--all")
    _fill_log(scratch, ["whole"] * SESSIONS)
    newest = median_ms(lambda: get("pii-log?agent=ada&session=whole"), 15)
    yield Row(
        f"cockpit: the newest 5,000 records of one session of {SESSIONS * EACH:,}, by HTTP", newest, "ms"
    )


def _chat_rows(scratch: Scratch, address: str) -> Iterable[Row]:
    with chromium() as browser:
        for length in CHATS:
            session, texts = f"chat{length}", [_said(n) for n in range(length)]
            roles, begun = [("user", "assistant")[n % 2] for n in range(length)], int(time.time()) - length
            messages = zip(roles, (text for text, _ in texts), strict=True)
            write_transcript(scratch.paths, session, messages, start=begun)
            logged = [record(session, *texts[n], role=roles[n], ts=(begun + n) * 1000) for n in range(length)]
            write_log(scratch.paths, session, logged)
            page = browser.new_page()
            start = time.perf_counter()
            page.goto(f"{address}#/chat/ada/{session}")
            page.wait_for_selector(f".batch:last-child [title='{EYE}']", state="attached")
            yield Row(
                f"cockpit: open a chat of {length:,} messages", (time.perf_counter() - start) * 1000, "ms"
            )
            gaps = page.evaluate(SCROLL)
            yield Row("cockpit: scroll it, 95th percentile of frames", gaps[len(gaps) * 95 // 100], "ms")
            page.close()


def run() -> Iterable[Row]:
    with tempfile.TemporaryDirectory() as folder, Scratch(Path(folder)) as scratch:
        scratch.set_up("http://provider.invalid")
        scratch.run("apply")
        address = serve(scratch)[1]
        _fill_log(scratch, (f"s{n}" for n in range(SESSIONS)))
        yield from _api_rows(scratch, Client(address))
        yield from _chat_rows(scratch, address)


if __name__ == "__main__":
    show(run())
