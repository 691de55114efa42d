"""The options that choose hosts, and how hosts' progress and failures are printed."""

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

import typer

from agentctl.cli.context import options
from agentctl.fleet.run import HostResults, Scope

if TYPE_CHECKING:
    from agentctl.fleet.task import HostResult

_EVERY = "Every host of the ledger, over SSH."
_SOME = "Only these hosts, over SSH: names or globs, with commas between."

All = Annotated[bool, typer.Option("--all", "--all-hosts", help=_EVERY)]
Limit = Annotated[list[str] | None, typer.Option("--limit", "--hosts", metavar="HOSTS", help=_SOME)]
# For the commands in which --all or --limit is about records.
AllHosts = Annotated[bool, typer.Option("--all-hosts", help=_EVERY)]
Hosts = Annotated[list[str] | None, typer.Option("--hosts", metavar="HOSTS", help=_SOME)]


def _progress(line: str) -> None:
    sys.stderr.write(f"{line}\n")  # One write, so that hosts' lines do not mix.
    sys.stderr.flush()


def scope(ctx: typer.Context, every: bool, limit: list[str] | None) -> Scope:
    return Scope(options(ctx).paths, options(ctx).host, every, limit or (), _progress)


def print_errors(errors: Mapping[str, str | None]) -> None:
    for host, error in errors.items():
        if error:
            _progress(f"{host}: error: {error}")


def exit_if_unreached(answers: HostResults[Any]) -> None:
    print_errors(answers.errors)
    if answers.errors:
        raise typer.Exit(1)


def exit_if_incomplete(results: "list[HostResult]") -> None:
    if any(result.error or result.skipped for result in results):
        raise typer.Exit(1)


def tally(results: "list[HostResult]", changed: str) -> str:
    """One line in which every host counts once. Those that need attention are named."""
    failed = [result.host for result in results if result.error]
    skipped = [result.host for result in results if result.skipped]
    outcomes = [result.outcome for result in results if result.outcome]
    differing = sum(bool(outcome.changes) for outcome in outcomes)
    parts = [f"{differing} {changed}", f"{len(outcomes) - differing} unchanged"]
    named = (("failed", failed), ("skipped", skipped))
    parts += [f"{len(hosts)} {word} ({', '.join(hosts)})" for word, hosts in named if hosts]
    return f"Hosts: {', '.join(parts)}."
