"""The detector service over HTTP, beside transformers on the same model and cores."""

import random
import statistics
import time
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from pydoc_data.topics import topics

from benchmarks.agreement import reference
from benchmarks.report import Row, median_ms, show
from tests.support.detector import serving

PEER = "transformers, float32, 512-token windows"
_GIVEN = ("Mira", "Oren", "Ilse", "Tomasz", "Amara", "Joaquim", "Sanna", "Devran")
_FAMILY = ("Tolland", "Vask", "Brandner", "Okonjo", "Ferreira", "Lindqvist", "Aydin", "Marchetti")
_PROSE = [" ".join(part.split()) for topic in topics.values() for part in topic.split("\n\n")]
_draw = random.Random()


def sentence():
    """About 30 tokens."""
    given, family = _draw.choice(_GIVEN), _draw.choice(_FAMILY)
    address, parcel = f"{given}@{family}-post.ch".lower(), _draw.randrange(10**6)
    return f"Please write to {given} {family} at {address} and say that parcel {parcel} left us on Monday."


def document(size):
    """Paragraphs of Python's manual in a new order, and some personal data."""
    lines = []
    while sum(map(len, lines)) < size:
        lines += [*_draw.sample(_PROSE, 3), sentence()]
    return "\n".join(lines)[:size]


def _timed(service, text):
    return median_ms(lambda: service.spans(text), 1)


def _megabytes(service, field="VmRSS"):
    lines = Path(f"/proc/{service.process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


def _start():
    def once():
        with serving() as service:
            service.spans(sentence())
            return time.perf_counter() - began

    times = []
    for _ in range(3):
        began = time.perf_counter()
        times.append(once())
    yield Row("detector start, to first answer", statistics.median(times), "s")


def _beside_transformers(service):
    with reference(window=512) as ask:
        ask(document(3000))
        service.spans(document(3000))
        for what, texts in (
            ("one sentence", [sentence() for _ in range(21)]),
            ("17 KB", [document(17_000) for _ in range(3)]),
        ):
            ours = statistics.median(_timed(service, text) for text in texts)
            theirs = statistics.median(ask(text)["seconds"] for text in texts) * 1000
            yield Row(f"detector service, {what}", ours, "ms", theirs, PEER)


def _read_again(service):
    firsts, seconds = [], []
    for _ in range(3):
        lines = document(17_000).split("\n")
        firsts.append(_timed(service, "\n".join(lines)))
        lines[_draw.randrange(len(lines))] = sentence()
        seconds.append(_timed(service, "\n".join(lines)))
    first, second = statistics.median(firsts), statistics.median(seconds)
    yield Row("17 KB read again with one line changed", second, "ms", first, "its first scan")


def _short_beside_long(service):
    alone = statistics.median(_timed(service, sentence()) for _ in range(21))
    beside = []
    with ThreadPoolExecutor() as pool:
        long = pool.submit(_timed, service, document(200_000))
        while not long.done():
            beside.append(_timed(service, sentence()))
            time.sleep(0.5)
    yield Row(
        "a sentence while 200 KB is scanned", statistics.median(beside), "ms", alone, "the sentence alone"
    )
    yield Row("detector service, 200 KB, meanwhile", long.result(), "ms")


def _memory(service):
    texts, samples = [document(300_000) for _ in range(32)], []
    with ThreadPoolExecutor(len(texts)) as pool:
        calls = [pool.submit(service.post, text) for text in texts]
        while not all(call.done() for call in calls):
            samples.append(_megabytes(service))
            time.sleep(0.5)
    statuses = Counter(call.result()[0] for call in calls)
    assert set(statuses) <= {200, 503}, statuses
    yield Row("detector memory, 32 callers with 300 KB each: median", statistics.median(samples), "MB")
    yield Row("the same: peak", _megabytes(service, "VmHWM"), "MB")
    time.sleep(5)
    yield Row("the same: at rest afterwards", _megabytes(service), "MB")


def run() -> Iterable[Row]:
    yield from _start()
    with serving() as service:
        for measure in (_beside_transformers, _read_again, _short_beside_long):
            yield from measure(service)
    with serving(PII_LOCAL_DEADLINE_S="12") as service:  # memory is level within seconds
        yield from _memory(service)


if __name__ == "__main__":
    show(run())
