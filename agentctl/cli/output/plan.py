"""Print a plan, or what `apply` did."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from agentctl.host.planning.changes import PlannedChange, PlanResult

COLOURS = {"+": "green", "-": "red", "~": "yellow", "!": "red"}
SIGNS = {"add": "+", "start": "+", "remove": "-", "stop": "-", "change": "~", "restart": "~"}


def change_lines(changes: "Iterable[PlannedChange]", *, diffs: bool = True) -> Iterator[str]:
    for change in changes:
        reason = f": {change.reason}" if change.reason else ""
        kind = "" if change.kind in ("file", "unit") else f"{change.kind} "
        yield f"{SIGNS[change.action]} {change.action} {kind}{change.name}{reason}"
        if diffs:
            yield from (f"    {line}" for line in change.diff)


def printable(line: str) -> str:
    """A ledger's file could otherwise hide lines from its reviewer with terminal codes."""
    return "".join(c if c.isprintable() or c == "\t" else ascii(c)[1:-1] for c in line)


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        typer.secho(printable(line), fg=COLOURS.get(line.removeprefix("    ")[:1]))


def summary(outcome: "PlanResult", *, applied: bool) -> str:
    from agentctl.ledger.repo.history import Revision

    count, revision = len(outcome.changes), Revision(outcome.commit, outcome.dirty)
    if not count:
        return f"{outcome.host}: no changes; it matches the ledger ({revision})"
    verb = "made" if applied else "to make"
    return f"{outcome.host}: {count} change{'s' * (count > 1)} {verb} ({revision})"


def print_outcome(outcome: "PlanResult", *, applied: bool) -> None:
    print_lines([*change_lines(outcome.changes, diffs=not applied), summary(outcome, applied=applied)])
    print_lines(outcome.notes)
