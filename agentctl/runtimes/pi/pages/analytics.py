"""`/redact-analytics`: what was masked, before and after, from the side-log."""

import time
from collections import Counter

from agentctl.guards.findings import counted
from agentctl.guards.live.session import GuardSession
from agentctl.guards.results.comparison import Comparison, of_record
from agentctl.redact import session_files, sidelog
from agentctl.redact.journal import Record
from agentctl.runtimes.pi.pages.request import PiRequest
from agentctl.runtimes.pi.screen import Page, Screen

_LISTED = 1000
_SOURCES = {"user": "user message", "toolResult": "tool result", "system": "system prompt"}


def records_of(guards: GuardSession, *, everywhere: bool) -> list[Record]:
    """Newest first. A reply's record tells of restoring, not of masking."""
    records = sidelog.read(guards.context.records, None if everywhere else guards.session.name, limit=_LISTED)
    return [record for record in reversed(records) if record["spans"] and record["role"] != "assistant"]


async def show(request: PiRequest) -> None:
    guards, screen = request.guards, request.screen
    if screen.mode != "tui":
        records = records_of(guards, everywhere=False)
        diffs = [line for record in records[:5] for line in ("", _row(record), *of_record(record).diff())]
        return await screen.notify("\n".join([*_totals(records), *diffs]))
    everywhere, row = False, 0
    while True:
        records = records_of(guards, everywhere=everywhere)
        title = "Masked in all sessions of the last 30 days" if everywhere else "Masked in this session"
        hint = "Enter opens · Tab changes the scope · d deletes · Esc closes"
        pressed = await screen.page(
            Page(title, _totals(records), [*map(_row, records)], hint, ("enter", "tab", "d"), row)
        )
        if pressed is None:
            return None
        if pressed.key == "tab":
            everywhere, row = not everywhere, 0
        elif pressed.key == "d":
            await _delete(guards, screen, everywhere)
        else:
            row = pressed.row
            await _open(screen, _row(records[row]), of_record(records[row]))


def _rules(record: Record) -> list[str]:
    return sorted({span.get("rule") or span["label"] for span in record["spans"]})


def _row(record: Record) -> str:
    when = time.strftime("%m-%d %H:%M", time.localtime(record["ts"] / 1000))
    source = record.get("source") or _SOURCES.get(record["role"], record["role"])
    return f"{when}  {record.get('step', 'model request'):<13}  {source}  ({', '.join(_rules(record))})"


def _totals(records: list[Record]) -> list[str]:
    lines = sum(len(of_record(record).changed) for record in records)
    by_rule = Counter(rule for record in records for rule in _rules(record))
    rules = " · ".join(f"{rule} {number}" for rule, number in by_rule.most_common())
    return [f"{counted(len(records), 'record')}, {counted(lines, 'masked line')}", *filter(None, [rules])]


async def _open(screen: Screen, title: str, comparison: Comparison) -> None:
    views = [comparison.diff(), ["Before", *comparison.side("-"), "", "After", *comparison.side("+")]]
    hint = "↑ ↓ PgUp PgDn scroll · Tab changes the view · Esc goes back"
    while await screen.page(Page(title, rows=views[0], hint=hint, keys=("tab",), cursor=None)):
        views.reverse()


async def _delete(guards: GuardSession, screen: Screen, everywhere: bool) -> None:
    title = f"Delete the records of {'all sessions' if everywhere else 'this session'}?"
    if await screen.page(Page(title, hint="Enter deletes · Esc keeps them", cursor=None)):
        for session in (
            list(session_files.last_used(guards.context.records)) if everywhere else [guards.session.name]
        ):
            session_files.forget(guards.context.records, session, ["log"])
