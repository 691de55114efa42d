"""The time of a verdict, of masking a result, and of a round trip from a hook."""

import itertools
import statistics
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from agentctl.detect.scanner import Scanner
from agentctl.guards.calls import Call, normalised
from agentctl.guards.check import check
from agentctl.guards.results import mask
from agentctl.guards.verdicts import Scene
from agentctl.ledger.filtering import PiiFilter
from agentctl.ledger.guards import Guards
from agentctl.redact.session import Session
from benchmarks.report import Row, median_ms, show
from tests.guards import corpus


def verdicts(scene: Scene) -> Iterator[Row]:
    calls = [normalised(case["tool"], case["input"]) for _, _, case in corpus.load()]
    times = sorted(median_ms(partial(check, call, scene), 9) for call in calls)
    yield Row(f"verdict, median of {len(calls)} cases", statistics.median(times), "ms")
    yield Row("verdict, slowest case", times[-1], "ms")
    for lines in (300, 3000):
        body = "\n".join(f"    total_{n} = add(total_{n - 1}, row['{n}'])" for n in range(lines))
        call = Call(
            "bash", {"command": f"cat > sums.py <<'EOF'\n{body}\nEOF\ngit commit -am sums && git push"}
        )
        yield Row(
            f"verdict, a {lines}-line here-document and a push",
            median_ms(partial(check, call, scene), 9),
            "ms",
        )


def results(scanner: Scanner) -> Iterator[Row]:
    source, serial = Path(statistics.__file__).read_text(), itertools.count()
    for size in (50_000, 500_000):
        text = (source * 20)[:size]

        def fresh(text: str = text) -> None:
            mask({"text": f"{next(serial)} TOKEN={corpus.github_token()}\n{text}"}, scanner)

        yield Row(f"masking a {size // 1000} KB result", median_ms(fresh, 9), "ms")


def run() -> Iterator[Row]:
    scanner = Scanner(PiiFilter())
    with tempfile.TemporaryDirectory() as folder:
        session = Session(Path(folder), "benchmark")
        for number in range(1000):
            session.known.add(f"Person Number{number}", "private_person")
        yield from verdicts(Scene(Guards(), scanner, session, {}.get))
    yield from results(scanner)


if __name__ == "__main__":
    show(run())
