"""Which hosts a command is for, and how their progress and failures are told."""

import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from agentctl.cli.context import Options

if TYPE_CHECKING:
    from agentctl.fleet.secret_sources import SecretSources
    from agentctl.fleet.task import HostResult, Task
    from agentctl.ledger.schema.ledger import Ledger

All = Annotated[bool, typer.Option("--all", help="Every host of the ledger, over SSH.")]
Limit = Annotated[
    list[str] | None,
    typer.Option(metavar="HOSTS", help="As --all, but only these: names or globs, with commas between."),
]


def _progress(line: str) -> None:
    sys.stderr.write(f"{line}\n")  # One write, so that hosts' lines do not mix.
    sys.stderr.flush()


class Scope:
    """This host alone, or hosts of the fleet."""

    def __init__(self, given: Options, every: bool, limit: list[str] | None) -> None:
        from agentctl.fleet.secret_sources import take_variables

        self.given, self.limit = given, limit or []
        self.is_fleet = every or bool(limit)
        self._variables = take_variables()

    def _supplies(self, ledger: "Ledger") -> "SecretSources":
        from agentctl.fleet.secret_sources import SecretSources

        return SecretSources(self.given.paths, self.given.host, ledger, self._variables)

    def hosts(self, ledger: "Ledger") -> list[str]:
        """Those that the command is for. It is an error if there are none."""
        from agentctl.fleet.batches import select

        if self.is_fleet:
            return select(ledger, self.limit)
        ledger.host(self.given.host)
        return [self.given.host]

    def _here(self, task: "Task") -> "tuple[Ledger, HostResult]":
        from agentctl.fleet.task import lock_for, perform
        from agentctl.fleet.validate import load_validated
        from agentctl.ledger.reading.load import read_text

        paths, host = self.given.paths, self.given.host
        text, ledger = read_text(paths.ledger), load_validated(paths)
        self.hosts(ledger)
        with lock_for(task, paths):
            if read_text(paths.ledger) != text:  # It changed while another `apply` had its turn.
                ledger = load_validated(paths)
            task = self._supplies(ledger).tasks(task, [host])[host]
            return ledger, perform(task, paths, host, ledger, _progress)

    def run(self, task: "Task", serial: int | None = None) -> "tuple[Ledger, Iterator[HostResult]]":
        """The ledger, and each host's result as it ends. On this host alone, a failure is raised."""
        if not self.is_fleet:
            ledger, result = self._here(task)
            return ledger, iter([result])
        from agentctl.fleet.rollout import Rollout
        from agentctl.fleet.validate import load_validated

        ledger = load_validated(self.given.paths)
        hosts, supplies = self.hosts(ledger), self._supplies(ledger)
        rollout = Rollout(self.given.paths, self.given.host, ledger, hosts, supplies, _progress)
        return ledger, rollout.run(task, serial)


def in_order(ledger: "Ledger", results: "Iterable[HostResult]") -> "list[HostResult]":
    position = {host: n for n, host in enumerate(ledger.hosts)}
    return sorted(results, key=lambda result: position[result.host])


def print_failure(result: "HostResult") -> None:
    if result.error:
        _progress(f"{result.host}: error: {result.error}")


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
