"""What a benchmark yields, how it is timed, and how it is printed."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

PEERS = Path.home() / ".cache/agentctl-dev/peers"


class Row(NamedTuple):
    """One measured figure, and a peer's if there is one."""

    what: str
    ours: float
    unit: str
    peer: float | None = None
    peer_name: str = ""


class Unavailable(Exception):
    """A peer, or a package that a benchmark reads, could not be installed."""


def set_up(what: str, command: Sequence[object], cwd: str | None = None) -> None:
    """Run one step of an installation."""
    try:
        subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True, cwd=cwd)
    except (OSError, subprocess.CalledProcessError) as error:
        cause = (getattr(error, "stderr", "").strip() or str(error)).splitlines()[-1]
        raise Unavailable(f"{what} cannot be installed: {cause}") from None


def available(rows: Iterable[Row]) -> Iterator[Row]:
    """The rows up to the first that needs what cannot be installed. That is said on stderr."""
    try:
        yield from rows
    except Unavailable as error:
        print(f"Skipped, since {error}", file=sys.stderr, flush=True)


def chosen_parts(parts: Sequence[Callable]) -> list[Callable]:
    """The functions that the command line names, or else all."""
    by_name = {part.__name__: part for part in parts}
    if unknown := set(sys.argv[1:]) - set(by_name):
        sys.exit(f"no part {', '.join(unknown)}; choose from {', '.join(by_name)}")
    return [by_name[name] for name in sys.argv[1:] or by_name]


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
        set_up(name, [sys.executable, "-m", "venv", PEERS / name])
        set_up(name, [python, "-m", "pip", "install", "--quiet", *requirements])
        done.write_text(" ".join(requirements))
    return python


def _figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def show(rows: Iterable[Row]) -> None:
    """Print a Markdown table, each row as soon as it is measured."""
    print("| what | agentctl | beside | its figure | its figure ÷ ours |\n|---|---|---|---|---|")
    for row in available(rows):
        peer = "" if row.peer is None else f"{_figure(row.peer)} {row.unit}"
        ratio = f"{_figure(row.peer / row.ours)}×" if row.peer and row.ours > 0 else ""
        print(
            f"| {row.what} | {_figure(row.ours)} {row.unit} | {row.peer_name} | {peer} | {ratio} |",
            flush=True,
        )
