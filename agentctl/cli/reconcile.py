"""`plan`, `apply` and `rollback`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from agentctl.cli.context import options
from agentctl.cli.outcome import print_outcome
from agentctl.cli.table import AsJson

DIFFERS = 3


def _progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def plan(
    ctx: typer.Context,
    check: Annotated[bool, typer.Option("--check", help="Exit with 3 if anything would change.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show what `apply` would change, and why."""
    from agentctl.cli.checks import checked
    from agentctl.host import reconcile

    given = options(ctx)
    outcome = reconcile.plan(reconcile.Job(given.paths, given.host, checked(given.paths)))
    if as_json:
        print(outcome.model_dump_json(indent=2))
    else:
        print_outcome(outcome, applied=False)
    if check and outcome.changes:
        raise typer.Exit(DIFFERS)


def apply(
    ctx: typer.Context,
    force: Annotated[
        bool, typer.Option("--force", help="Apply an older agentctl, or a commit of another history.")
    ] = False,
    bundle: Annotated[
        Path | None,
        typer.Option(metavar="FILE", exists=True, dir_okay=False, help="Use this bundle, and no network."),
    ] = None,
    weights: Annotated[
        Path | None,
        typer.Option(metavar="DIR", exists=True, file_okay=False, help="Take the model's weights from DIR."),
    ] = None,
) -> None:
    """Bring this host to what the ledger says."""
    from agentctl.cli.checks import checked
    from agentctl.host import reconcile

    given = options(ctx)
    with reconcile.turn(given.paths):
        job = reconcile.Job(given.paths, given.host, checked(given.paths), force, bundle, weights=weights)
        print_outcome(reconcile.apply(job, _progress), applied=True)
