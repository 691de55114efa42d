"""`host proxy`: the proxy of this host, of another, or of the fleet."""

from typing import Annotated

import typer

from agentctl.base.errors import UsageError
from agentctl.cli.context import options
from agentctl.cli.editing import commit

OneHost = Annotated[str | None, typer.Option("--host", metavar="NAME", help="By default, this machine.")]
Fleet = Annotated[bool, typer.Option("--all", help="The fleet's setting, which every host inherits.")]
Entries = Annotated[list[str], typer.Argument(metavar="ENTRY...", help="Hosts, domains or address blocks.")]


def _scope(ctx: typer.Context, host: str | None, fleet: bool) -> str | None:
    if host and fleet:
        raise UsageError("--host and --all exclude each other")
    return None if fleet else host or options(ctx).host


def set_proxy(
    ctx: typer.Context,
    url: Annotated[str, typer.Argument(help="http://[USER@]HOST:PORT or socks5://[USER@]HOST:PORT")],
    password_secret: Annotated[
        str | None, typer.Option(metavar="SECRET", help="The name of the secret that holds the password.")
    ] = None,
    host: OneHost = None,
    fleet: Fleet = False,
) -> None:
    """Send downloads, agents' requests and detector calls through a proxy."""
    from agentctl.ledger.editing import changes

    commit(ctx, changes.set_proxy, _scope(ctx, host, fleet), url, password_secret)


def clear_proxy(ctx: typer.Context, host: OneHost = None, fleet: Fleet = False) -> None:
    """Stop using the proxy. The no-proxy list is kept."""
    from agentctl.ledger.editing import changes

    commit(ctx, changes.set_proxy, _scope(ctx, host, fleet), None, None)


def add_exception(ctx: typer.Context, entries: Entries, host: OneHost = None, fleet: Fleet = False) -> None:
    """Reach these directly, as loopback always is."""
    from agentctl.ledger.editing import changes

    commit(ctx, changes.add_exemptions, _scope(ctx, host, fleet), entries)


def remove_exception(
    ctx: typer.Context, entries: Entries, host: OneHost = None, fleet: Fleet = False
) -> None:
    """Reach these through the proxy again."""
    from agentctl.ledger.editing import changes

    commit(ctx, changes.remove_exemptions, _scope(ctx, host, fleet), entries)
