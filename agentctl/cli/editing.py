"""What every edit command does: commit one change, and say what came of it."""

import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Concatenate, ParamSpec

import typer

from agentctl.cli.context import options

if TYPE_CHECKING:
    from agentctl.ledger.editing.edit import EditResult, LedgerChange
    from agentctl.ledger.schema.ledger import Ledger

P = ParamSpec("P")


def commit(
    ctx: typer.Context,
    change: "Callable[Concatenate[Ledger, P], LedgerChange]",
    *args: P.args,
    **kwargs: P.kwargs,
) -> "EditResult":
    from agentctl.fleet.review.weakening import weakenings
    from agentctl.fleet.validate import further_faults
    from agentctl.ledger.editing.edit import edit

    paths = options(ctx).paths
    done = edit(paths.ledger, lambda ledger: change(ledger, *args, **kwargs), partial(further_faults, paths))
    if not done.message:
        print("The ledger says that already; nothing has changed.")
        return done
    print(f"Committed: {done.message}. It takes effect at the next `agentctl apply`.")
    for weakening in weakenings(done.before, done.after):
        print(f"warning: weaker privacy: {weakening}", file=sys.stderr)
    return done
