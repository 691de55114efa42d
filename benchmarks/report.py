"""What a benchmark yields, how it is timed, and how it is printed."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

PEERS = Path.home() / ".cache/agentctl-dev/peers"


class Row(NamedTuple):
    what: str
    ours: float
    unit: str
    peer: float | None = None
    peer_name: str = ""


def median_ms(action: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


def peer_python(name: str, *requirements: str) -> Path:
    """The Python of a peer's own environment, which is made on first use."""
    python, done = PEERS / name / "bin/python", PEERS / name / "installed"
    if not done.exists() or done.read_text() != " ".join(requirements):
        subprocess.run([sys.executable, "-m", "venv", PEERS / name], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)
        done.write_text(" ".join(requirements))
    return python


def _figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def show(rows: Iterable[Row]) -> None:
    """Print a Markdown table, each row as soon as it is measured."""
    print("| what | agentctl | beside | its figure | its figure ÷ ours |\n|---|---|---|---|---|")
    for row in rows:
        peer = "" if row.peer is None else f"{_figure(row.peer)} {row.unit}"
        ratio = f"{_figure(row.peer / row.ours)}×" if row.peer and row.ours > 0 else ""
        print(
            f"| {row.what} | {_figure(row.ours)} {row.unit} | {row.peer_name} | {peer} | {ratio} |",
            flush=True,
        )
