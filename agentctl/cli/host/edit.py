"""`host add`, `list` and `remove`."""

from typing import Annotated

import typer

from agentctl.cli.context import options
from agentctl.cli.editing import commit
from agentctl.cli.output.table import AsJson, print_rows


def add(
    ctx: typer.Context,
    name: str,
    ssh: Annotated[
        str | None, typer.Option(metavar="DEST", help="[USER@]HOST[:PORT]. By default, the host's name.")
    ] = None,
) -> None:
    """Add a machine to the fleet. It needs Python, systemd and SSH."""
    from agentctl.ledger.editing import changes

    commit(ctx, changes.add_host, name, ssh)


def list_hosts(ctx: typer.Context, as_json: AsJson = False) -> None:
    """List the ledger's hosts."""
    from agentctl.ledger.reading.load import load

    ledger = load(options(ctx).paths.ledger)
    rows = [
        {
            "name": name,
            "ssh": host.ssh or name,
            "agents": len(ledger.placement[name]),
            "proxy": ledger.proxy_of(name).url,
        }
        for name, host in ledger.hosts.items()
    ]
    print_rows(rows, as_json, "The ledger has no host. Add one with `agentctl host add`.")


def remove(ctx: typer.Context, name: str) -> None:
    """Take a host that has no agents out of the fleet. The machine is left as it is."""
    from agentctl.ledger.editing import changes

    commit(ctx, changes.remove_host, name)
    print(f"No `apply` reaches {name} any more: whatever was last applied there keeps running.")
