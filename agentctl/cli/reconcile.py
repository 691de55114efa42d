"""`plan`, `apply` and `rollback`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agentctl.base.errors import UsageError
from agentctl.base.paths import Paths
from agentctl.cli.bundle import Weights
from agentctl.cli.context import options
from agentctl.cli.output.plan import print_lines, print_outcome
from agentctl.cli.output.table import AsJson
from agentctl.cli.scope import All, Limit, Scope, exit_if_incomplete, in_order, print_failure, tally

if TYPE_CHECKING:
    from agentctl.cli.output.review import Review
    from agentctl.fleet.task import HostResult, Task
    from agentctl.ledger.schema.ledger import Ledger

DIFFERS = 3

Serial = Annotated[
    int | None,
    typer.Option(metavar="N", min=1, help="N hosts at a time, stopping at the first unhealthy batch."),
]
Rotate = Annotated[
    list[str] | None, typer.Option(metavar="SECRET", help="Replace the hosts' value with this machine's.")
]


def _weakenings(paths: Paths, ledger: "Ledger", results: "list[HostResult]") -> list[str]:
    changing = (result.record for result in results if result.outcome and result.outcome.changes)
    found = [line for result in results for line in result.weakenings]
    if commits := [record.commit for record in changing if record and record.commit]:
        from agentctl.fleet.review.revisions import LedgerVersion, weaker_than_applied

        found = weaker_than_applied(commits, LedgerVersion(ledger, paths.ledger)) + found
    return list(dict.fromkeys(found))


def _review_of_hosts(scope: Scope, rotate: list[str]) -> "Review":
    from agentctl.cli.output.review import Review
    from agentctl.fleet.task import Task

    ledger, coming = scope.run(Task(verb="plan", rotate=rotate))
    results = in_order(ledger, coming)
    return Review(results, _weakenings(scope.given.paths, ledger, results), scope.is_fleet)


def _review_of_revisions(paths: Paths, since: str, limit: list[str] | None) -> "Review":
    from agentctl.cli.output.review import Review
    from agentctl.fleet.batches import select
    from agentctl.fleet.review import revisions
    from agentctl.fleet.task import HostResult
    from agentctl.fleet.validate import load_validated

    new = revisions.LedgerVersion(load_validated(paths), paths.ledger)
    with revisions.version_at(paths.ledger, since) as old:
        hosts = select(new.ledger, limit) if limit else new.ledger.hosts
        results = [HostResult(host=each.host, outcome=each) for each in revisions.outcomes(old, new, hosts)]
        return Review(results, revisions.weaker(old, new), is_fleet=True)


def plan(
    ctx: typer.Context,
    every: All = False,
    limit: Limit = None,
    since: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="REV", help="Compare with that revision of the ledger, not with hosts."
        ),
    ] = None,
    rotate: Rotate = None,
    check: Annotated[bool, typer.Option("--check", help="Exit with 3 if anything would change.")] = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown, for a pull request.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show what `apply` would change, and why."""
    if markdown and as_json:
        raise UsageError("--markdown and --json exclude each other")
    if since is None:
        review = _review_of_hosts(Scope(options(ctx), every, limit), rotate or [])
    elif rotate:
        raise UsageError("--from reaches no host, so it takes no --rotate")
    else:
        review = _review_of_revisions(options(ctx).paths, since, limit)
    (review.print_json if as_json else review.print_markdown if markdown else review.print_text)()
    exit_if_incomplete(review.results)
    if check and any(result.outcome and result.outcome.changes for result in review.results):
        raise typer.Exit(DIFFERS)


def _scope(ctx: typer.Context, every: bool, limit: list[str] | None, serial: int | None) -> Scope:
    if serial and not (every or limit):
        raise UsageError("--serial needs --all or --limit")
    return Scope(options(ctx), every, limit)


def _apply(scope: Scope, task: "Task", serial: int | None) -> None:
    from agentctl.cli.output.review import print_weakenings

    ledger, coming = scope.run(task, serial)
    results = []
    for result in coming:
        results.append(result)
        print_failure(result)
        if result.outcome:
            if scope.is_fleet and result.outcome.changes:
                print(f"== {result.host}")
            print_outcome(result.outcome, applied=True)
    if scope.is_fleet:
        print(tally(in_order(ledger, results), "changed"))
    print_weakenings(_weakenings(scope.given.paths, ledger, results))
    exit_if_incomplete(results)


def apply(
    ctx: typer.Context,
    every: All = False,
    limit: Limit = None,
    serial: Serial = None,
    rotate: Rotate = None,
    force: Annotated[
        bool, typer.Option("--force", help="Apply an older agentctl, or a commit of another history.")
    ] = False,
    bundle: Annotated[
        Path | None,
        typer.Option(metavar="FILE", exists=True, dir_okay=False, help="Use this bundle, and no network."),
    ] = None,
    weights: Weights = None,
) -> None:
    """Bring this host, or the fleet, to what the ledger says."""
    from agentctl.fleet.task import Task

    task = Task(verb="apply", force=force, bundle=bundle, weights=weights, rotate=rotate or [])
    _apply(_scope(ctx, every, limit, serial), task, serial)


def _applied_before(scope: Scope) -> str:
    from agentctl.fleet.rollback import previous
    from agentctl.fleet.task import Task

    results = list(scope.run(Task(verb="record"))[1])
    for result in results:
        print_failure(result)
    return previous(scope.given.paths.ledger, filter(None, (result.record for result in results)))


def rollback(
    ctx: typer.Context,
    to: Annotated[
        str | None, typer.Option(metavar="REV", help="By default, the ledger applied before this one.")
    ] = None,
    every: All = False,
    limit: Limit = None,
    serial: Serial = None,
) -> None:
    """Commit a revert to an earlier ledger, and apply it."""
    from agentctl.fleet.review.revisions import version_at
    from agentctl.fleet.rollback import restore, since
    from agentctl.fleet.task import Task
    from agentctl.fleet.validate import load_validated
    from agentctl.ledger.repo import commits as repository

    scope, folder = _scope(ctx, every, limit, serial), options(ctx).paths.ledger
    repository.require_checkout(folder)
    commit = repository.resolve(folder, _applied_before(scope) if to is None else to)
    with version_at(folder, commit) as then:
        scope.hosts(load_validated(replace(scope.given.paths, ledger_override=then.folder)))
    undone = since(folder, commit)
    if restore(folder, commit):
        print_lines([f"Committed: a revert to {commit[:10]}.", *(f"  undoes {line}" for line in undone)])
        if repository.has_remote(folder):
            print(
                "The revert must be pushed: until then, hosts refuse to be applied from the remote's ledger."
            )
    _apply(scope, Task(verb="apply", returning_to=commit), serial)
