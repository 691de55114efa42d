"""`bundle`."""

import re
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from agentctl.base.errors import UsageError
from agentctl.cli.context import options

Weights = Annotated[
    Path | None,
    typer.Option(metavar="DIR", exists=True, file_okay=False, help="Take the model's weights from DIR."),
]


def _check(option: str, value: str | None, pattern: str, example: str) -> None:
    if value is not None and not re.fullmatch(pattern, value):
        raise UsageError(f"{option} cannot be {value!r}", next_step=f"write it as {example}")


def bundle(
    ctx: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="[FILE]", dir_okay=False, help="Where to write it.")] = Path(
        "agentctl-bundle.zip"
    ),
    python: Annotated[
        str | None, typer.Option(metavar="X.Y", help="The hosts' Python, if not this one.")
    ] = None,
    machine: Annotated[str | None, typer.Option(metavar="CPU", help="Their CPU, if not this one.")] = None,
    glibc: Annotated[
        str | None, typer.Option(metavar="X.Y", help="Their glibc, if older than this one.")
    ] = None,
    weights: Weights = None,
) -> None:
    """Pack agentctl, and the runtimes and weights that the ledger needs, for hosts with no network."""
    from agentctl.fleet.validate import load_validated
    from agentctl.host.staging.bundle import default_target, local_download_environment, write_bundle

    _check("--python", python, r"3\.(1[1-9]|[2-9]\d)", "3.11, or a later release")
    _check("--machine", machine, "x86_64|aarch64", "x86_64 or aarch64")
    _check("--glibc", glibc, r"2\.(2[89]|[3-9]\d)", "2.28, or a later release")
    given = options(ctx)
    ledger = load_validated(given.paths)
    names = write_bundle(
        file,
        given.paths,
        ledger,
        list(ledger.hosts),
        default_target(python, machine, glibc),
        env=local_download_environment(given.paths, ledger, given.host),
        weights_folder=weights,
        progress=partial(print, file=sys.stderr, flush=True),
    )
    print(f"Wrote {file} ({file.stat().st_size // 10**6:,} MB): {', '.join(names)}.")
    print(f"On a host, `python3 {file.name}` installs agentctl for `agentctl apply --bundle {file.name}`.")
