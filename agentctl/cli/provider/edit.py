"""`provider add`."""

from typing import Annotated

import typer

from agentctl.cli.editing import commit
from agentctl.ledger.schema.choices import Api


def add(
    ctx: typer.Context,
    name: str,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The URL that the vendor's SDK takes.")
    ] = None,
    api: Annotated[Api | None, typer.Option(help="The wire format.")] = None,
    key_secret: Annotated[
        str | None, typer.Option(metavar="SECRET", help="The name of the secret that holds the API key.")
    ] = None,
    exempt: Annotated[
        bool, typer.Option("--exempt", help="Send real values while it is on-device or a verified enclave.")
    ] = False,
    enforce_zdr: Annotated[
        bool, typer.Option("--enforce-zdr", help="Pin OpenRouter's zero-retention routing.")
    ] = False,
) -> None:
    """Add a provider, or change the settings of a built-in one."""
    from agentctl.ledger.editing import changes

    entry = {"base_url": base_url, "api": api, "key_secret": key_secret}
    commit(
        ctx,
        changes.add_provider,
        name,
        entry | {"exempt": exempt or None, "enforce_zdr": enforce_zdr or None},
    )
