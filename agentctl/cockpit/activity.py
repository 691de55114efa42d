"""What the filter and the guards did over a period: one agent's tally, and the sum of several."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from agentctl.guards import log as guard_log
from agentctl.guards.surface import observed
from agentctl.redact import sidelog
from agentctl.redact.journal import Record
from agentctl.redact.session_files import last_used

MAX_BLOCKED = 100
_MINUTE = 60_000
_SAME_PASS_MS = 50


class Period(NamedTuple):
    step: int
    """Milliseconds in a bucket."""
    buckets: int

    def start(self, now: int) -> int:
        """So that the last bucket holds `now`."""
        return (now // self.step + 1 - self.buckets) * self.step


PERIODS = {
    "hour": Period(2 * _MINUTE, 30),
    "day": Period(60 * _MINUTE, 24),
    "week": Period(360 * _MINUTE, 28),
    "month": Period(1440 * _MINUTE, 30),
}

Counts = dict[str, dict[int, int]]
"""For each name, a count by bucket."""


class Blocked(msgspec.Struct):
    ts: int
    session: str
    guard: str
    tool: str = ""
    by: str = ""
    reason: str = ""


class Tally(msgspec.Struct):
    hidden: Counts
    withheld: Counts
    passes: dict[int, dict[int, int]]
    """For each bucket, how many detector passes took each number of milliseconds."""
    blocked: list[Blocked]
    """The newest."""
    blocked_count: int
    tools: list[dict[str, str | bool]]
    egress: list[dict[str, str | int]]


class _Span(msgspec.Struct):
    label: str


class _Logged(msgspec.Struct):
    """What is counted of a side-log record. One of another shape is passed over."""

    ts: int
    ms: int
    role: str
    spans: list[_Span]
    withheld: str | None = None


def _since(folder: Path, start: int) -> Iterator[_Logged]:
    """Session by session, and each from its end, so that the time taken follows the period."""
    for session, used in last_used(folder).items():
        for record in sidelog.every(folder, session) if (used + 1) * 1000 >= start else ():
            if record["ts"] < start:
                break
            with suppress(msgspec.ValidationError):
                yield msgspec.convert(record, _Logged)


def tally(folder: Path, start: int, step: int) -> Tally:
    hidden: Counts = defaultdict(Counter)
    withheld: Counts = defaultdict(Counter)
    passes: dict[int, dict[int, int]] = defaultdict(Counter)
    last = _Logged(0, 0, "", [])
    for record in _since(folder, start):
        bucket = (record.ts - start) // step
        if record.withheld:
            withheld[record.withheld][bucket] += 1
        for span in record.spans if record.role != "assistant" else ():  # whose spans were restored
            hidden[span.label][bucket] += 1
        # The records of one pass carry the same time.
        if record.ms and (record.ms != last.ms or abs(record.ts - last.ts) > _SAME_PASS_MS):
            passes[bucket][record.ms] += 1
        last = record
    return Tally(hidden, withheld, passes, **_guards(guard_log.read(folder), start))


def _guards(records: list[Record], start: int) -> dict[str, Any]:
    recent = [record for record in records if record["ts"] >= start]
    blocked = [record for record in recent if record["outcome"] == "blocked"]
    return {
        "blocked": msgspec.convert(blocked[-MAX_BLOCKED:], list[Blocked]),
        "blocked_count": len(blocked),
        "tools": [tool._asdict() | {"foreign": tool.foreign} for tool in guard_log.tools_in(records)],
        "egress": [row._asdict() for row in observed(recent)],
    }


def _series(counts: Iterable[Counts], buckets: int) -> list[dict[str, Any]]:
    """Largest first."""
    totals: dict[str, Counter[int]] = defaultdict(Counter)
    for count in counts:
        for name, by_bucket in count.items():
            totals[name].update(by_bucket)
    ranked = sorted(totals.items(), key=lambda item: (-item[1].total(), item[0]))
    return [{"name": name, "values": [total[at] for at in range(buckets)]} for name, total in ranked]


def _percentile(times: Counter[int], share: float) -> int | None:
    ordered = sorted(times)
    reached = list(accumulate(times[ms] for ms in ordered))
    return ordered[bisect_left(reached, share * reached[-1])] if ordered else None


def _latency(tallies: Iterable[Tally], buckets: int) -> list[dict[str, Any]]:
    times: dict[int, Counter[int]] = defaultdict(Counter)
    for each in tallies:
        for bucket, counts in each.passes.items():
            times[bucket].update(counts)
    whole = sum(times.values(), Counter[int]())
    return [
        {
            "name": name,
            "values": [_percentile(times[at], share) for at in range(buckets)],
            "overall": _percentile(whole, share),
        }
        for name, share in (("median", 0.5), ("95th percentile", 0.95))
    ]


def summary(tallies: Mapping[str, Tally], buckets: int) -> dict[str, Any]:
    """`tallies` are by agent."""
    each = tallies.values()
    blocked: list[Record] = [
        msgspec.structs.asdict(call) | {"agent": a} for a, t in tallies.items() for call in t.blocked
    ]
    return {
        "hidden": _series((t.hidden for t in each), buckets),
        "withheld": _series((t.withheld for t in each), buckets),
        "latency": _latency(each, buckets),
        "blocked": sorted(blocked, key=lambda call: -call["ts"])[:MAX_BLOCKED],
        "blocked_count": sum(t.blocked_count for t in each),
        "surface": [{"agent": agent, "tools": t.tools, "egress": t.egress} for agent, t in tallies.items()],
    }
