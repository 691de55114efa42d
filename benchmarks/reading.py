"""What `wrap` adds to a request that holds one new text, beside the first release, transformers and Presidio.

`python -m benchmarks.reading [PART...]` runs some of the parts. FIRST_RELEASE may name the `agentctl`
of an environment that has commit 1912803; by default one is made.
"""

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

from benchmarks import samples
from benchmarks.agreement import reference
from benchmarks.presidio_peer import presidio_command
from benchmarks.processes import resident_mb, start_wrap
from benchmarks.report import Row, available, chosen_parts, median_ms, peer_python, show
from tests.support.filtering import apply_filter
from tests.support.netns import loopback_only
from tests.support.places import AGENTCTL, CHECKOUT
from tests.support.provider import StandIn
from tests.support.replies import Reply
from tests.support.scratch import Scratch

FIRST = "1912803"
SIZE = 17_000
PEER = "transformers, float32, 512-token windows"


def _first_release():
    if found := os.environ.get("FIRST_RELEASE"):
        return found
    return peer_python("first-release", f"git+{CHECKOUT.as_uri()}@{FIRST}").with_name("agentctl")


def post(base_url, key, body):
    """The milliseconds that a chat completion takes."""
    url, data = urlsplit(base_url), json.dumps(body)
    connection = HTTPConnection(url.netloc)
    headers = {"authorization": f"Bearer {key}", "content-type": "application/json"}
    began = time.perf_counter()
    connection.request("POST", f"{url.path}/chat/completions", data, headers)
    reply = connection.getresponse()
    content = reply.read()
    assert reply.status == 200, content[:300]
    return (time.perf_counter() - began) * 1000


class Wrap:
    """A running `wrap`, with a provider of its own."""

    def __init__(self, stack, mode, program=AGENTCTL):
        self.provider = stack.enter_context(StandIn())
        self.provider.default = lambda seen: Reply("Done")
        scratch = stack.enter_context(Scratch(stack.enter_context(tempfile.TemporaryDirectory()), program))
        if mode != "local":  # which is what `wrap` uses with no ledger
            apply_filter(scratch, mode)
        self.process, self._env = start_wrap(scratch, self.provider.url)
        self.added(samples.sentence() * 20)

    def send(self, body):
        """The time added to one request. What was withheld was not checked, and so fails."""
        through = post(self._env["OPENAI_BASE_URL"], self._env["OPENAI_API_KEY"], body)
        assert b"content withheld" not in json.dumps(self.provider.seen.pop().messages[-1]).encode()
        return through - post(self.provider.base_url("openai"), "none", body)

    def added(self, text):
        return self.send({"model": "m", "messages": [{"role": "user", "content": text}]})


@contextmanager
def isolated():
    with loopback_only(), ExitStack() as stack:
        yield stack


def _medians(texts, *timers):
    """Each text goes to every timer in turn, after a pause in which the last one's threads stop spinning."""

    def timed(timer, text):
        time.sleep(0.25)
        return timer(text)

    times = ([timed(timer, text) for timer in timers] for text in texts)
    return map(statistics.median, zip(*times, strict=True))


def source():
    texts, program = [samples.source(SIZE) for _ in range(5)], _first_release()
    with isolated() as stack:
        ours, first = _medians(texts, Wrap(stack, "local").added, Wrap(stack, "local", program).added)
    yield Row("17 KB of source, `--local`", ours, "ms", first, f"commit {FIRST}")


def transformers():
    inputs = {
        "one sentence": [samples.sentence() for _ in range(15)],
        "17 KB of prose": [samples.prose(SIZE) for _ in range(5)],
        "17 KB of source": [samples.source(SIZE) for _ in range(5)],
    }
    with reference(window=512) as ask:
        ask(samples.prose(1500))
        with isolated() as stack:
            wrap = Wrap(stack, "local")
            for what, texts in inputs.items():
                ours, theirs = _medians(texts, wrap.added, lambda text: ask(text)["seconds"] * 1000)
                yield Row(f"{what}, `--local`", ours, "ms", theirs, PEER)


def presidio():
    inputs = {
        "17 KB of source": [samples.source(SIZE) for _ in range(7)],
        "17 KB of prose": [samples.prose(SIZE) for _ in range(7)],
        "one sentence": [samples.sentence() for _ in range(31)],
    }
    command, pipes = presidio_command(), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with isolated() as stack:
        peer, wrap = stack.enter_context(subprocess.Popen(command, **pipes)), Wrap(stack, "local-js")

        def ask(text):
            print(json.dumps({"text": text}), file=peer.stdin, flush=True)
            return json.loads(peer.stdout.readline())

        ask(samples.prose(3000))
        for what, texts in inputs.items():
            ours, theirs = _medians(texts, wrap.added, lambda text: median_ms(lambda: ask(text), 1))
            yield Row(f"{what}, `--local-js`", ours, "ms", theirs, "Presidio, `en_core_web_lg`")


def tables():
    for mode in ("local", "local-js"):
        with isolated() as stack:
            wrap = Wrap(stack, mode)
            yield Row(f"a table of 50,000 rows, `--{mode}`", wrap.added(samples.customers(50_000)), "ms")
            yield Row("the same: the peak memory of `wrap`", resident_mb(wrap.process.pid, "VmHWM"), "MB")


def small_table():
    """Without its last two columns, or the first release runs out of time and withholds it."""
    table = "\n".join(",".join(row.split(",")[:4]) for row in samples.customers(2500).split("\n"))
    program = _first_release()
    with isolated() as stack:
        ours, first = _medians([table], Wrap(stack, "local").added, Wrap(stack, "local", program).added)
    yield Row(
        f"a table of 2,500 rows and {len(table) // 1000} KB, `--local`", ours, "ms", first, f"commit {FIRST}"
    )


def long_files():
    texts = ["\n".join(samples.source(SIZE) for _ in range(10)) for _ in range(3)]
    for mode in ("local", "local-js"):
        with isolated() as stack:
            yield Row(f"170 KB of source, `--{mode}`", *_medians(texts, Wrap(stack, mode).added), "ms")


PARTS = (source, transformers, presidio, tables, small_table, long_files)


def run(parts=PARTS) -> Iterator[Row]:
    for part in parts:
        yield from available(part())


if __name__ == "__main__":
    show(run(chosen_parts(PARTS)))
