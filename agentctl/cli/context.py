"""The global options, as every command receives them."""

from dataclasses import dataclass

import typer

from agentctl.base.paths import Paths


@dataclass(frozen=True)
class Options:
    """The global options."""

    paths: Paths
    host: str
    """Which ledger host this machine is."""


def log_to_stderr(*, quiet: bool = False) -> None:
    """For the commands that keep running. `quiet` leaves out all but warnings."""
    import logging

    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("agentctl: %(message)s"))
    logging.getLogger("agentctl").addHandler(handler)
    logging.getLogger("agentctl").setLevel(logging.WARNING if quiet else logging.INFO)


def options(ctx: typer.Context) -> Options:
    found: Options = ctx.obj
    return found
