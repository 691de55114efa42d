"""The `agentctl` command: its global options, and errors as plain messages."""

import atexit
import gc
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from agentctl import __version__
from agentctl.base.errors import AgentctlError
from agentctl.base.paths import Paths
from agentctl.cli.commands import LazyGroup
from agentctl.cli.context import Options
from agentctl.ledger.repo.history import snapshot_host

# Plain help and tracebacks: rich's cost more to import than the rest of start-up, and print locals.
app = typer.Typer(cls=LazyGroup, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"agentctl {__version__}")
        raise typer.Exit


@app.callback()
def global_options(
    ctx: typer.Context,
    root: Annotated[
        Path,
        typer.Option(
            envvar="AGENTCTL_ROOT", metavar="DIR", help="Keep every path under DIR, with no users or systemd."
        ),
    ] = Path("/"),
    ledger: Annotated[
        Path | None,
        typer.Option(envvar="AGENTCTL_LEDGER", metavar="DIR", help="A ledger checkout elsewhere."),
    ] = None,
    host: Annotated[
        str | None,
        typer.Option(envvar="AGENTCTL_HOST", metavar="NAME", help="Which ledger host this machine is."),
    ] = None,
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Run coding agents from a git ledger, and keep personal data from their model providers."""
    cache = os.environ.get("AGENTCTL_CACHE")
    paths = Paths(root.resolve(), ledger and ledger.resolve(), Path(cache).resolve() if cache else None)
    ctx.obj = Options(paths, host or snapshot_host(paths.ledger) or os.uname().nodename)


def main() -> None:
    atexit.register(gc.freeze)  # or the interpreter spends up to 0.1 s on a last collection
    try:
        app(prog_name="agentctl")
    except AgentctlError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    except OSError as error:
        hint = "run it with sudo, or under --root DIR" if isinstance(error, PermissionError) else ""
        place = f": {error.filename}" if error.filename else ""
        print(f"error: {AgentctlError(f'{error.strerror or error}{place}', next_step=hint)}", file=sys.stderr)
        sys.exit(1)
