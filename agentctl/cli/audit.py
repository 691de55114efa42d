"""`agentctl audit`."""

import heapq
import re
import sys
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from agentctl.base.errors import UsageError
from agentctl.cli.fleet import All, Limit, exit_if_unreached, scope
from agentctl.cli.output.table import AsJson

if TYPE_CHECKING:
    from agentctl.audit.events import Event

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_TIMES = "90m, 1h or 7d ago, or a date or time such as 2026-03-04T09:30, in UTC unless it has an offset"


def parse_time(text: str, now: datetime) -> datetime:
    try:
        if age := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw])", text.strip().lower()):
            return now - timedelta(**{_UNITS[age[2]]: float(age[1])})
        time = datetime.fromisoformat(text.strip())
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise UsageError(f"{text!r} is not a time", next_step=f"write {_TIMES}") from None


def audit(
    ctx: typer.Context,
    since: Annotated[str | None, typer.Option(metavar="T", help=f"From this time: {_TIMES}.")] = None,
    until: Annotated[str | None, typer.Option(metavar="T", help="Up to this time.")] = None,
    agent: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this agent's events.")] = None,
    provider: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only requests for this provider.")
    ] = None,
    event: Annotated[
        list[str] | None, typer.Option(metavar="KIND", help="Only events of this kind, such as apply.")
    ] = None,
    session: Annotated[str | None, typer.Option(metavar="ID", help="Only this session's events.")] = None,
    every: All = False,
    limit: Limit = None,
    as_json: AsJson = False,
) -> None:
    """Show what went to which provider, and who changed what."""
    from agentctl.audit import report
    from agentctl.audit.events import KINDS
    from agentctl.audit.reader import Query
    from agentctl.cli.output.audit import print_summary

    now, hosts = datetime.now(UTC), scope(ctx, every, limit)
    start, end = (None if text is None else parse_time(text, now) for text in (since, until))
    if start and end and start >= end:
        raise UsageError("--since is not before --until")
    if unknown := sorted(set(event or ()) - set(KINDS)):
        raise UsageError(f"there is no event {unknown[0]!r}", next_step=f"use one of {', '.join(KINDS)}")
    query = Query(start, end, agent or None, provider or None, event or None, session)
    if not as_json:
        summaries = hosts.call(report.summary, query=query)
        print_summary(summaries, query, now)
        exit_if_unreached(summaries)
    elif hosts.is_fleet:
        answers = hosts.call(report.events, query=query)
        _print_array(heapq.merge(*answers.values.values(), key=lambda each: each.time))
        exit_if_unreached(answers)
    else:
        _print_array(report.each_event(hosts.paths, hosts.this_host, query))


def _print_array(events: "Iterable[Event]") -> None:
    """One event on each line, written as they are read."""
    import msgspec

    encoder, events, opening = msgspec.json.Encoder(), iter(events), b"[\n"
    while batch := list(islice(events, 1000)):
        sys.stdout.buffer.write(opening + b",\n".join(map(encoder.encode, batch)))
        opening = b",\n"
    sys.stdout.buffer.write(b"[]\n" if opening == b"[\n" else b"\n]\n")
