"""The global options, as every command receives them."""

from dataclasses import dataclass

import typer

from agentctl.base.paths import Paths


@dataclass(frozen=True)
class Options:
    paths: Paths
    host: str
    """Which ledger host this machine is."""


def options(ctx: typer.Context) -> Options:
    found: Options = ctx.obj
    return found
