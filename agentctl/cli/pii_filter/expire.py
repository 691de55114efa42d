"""`pii-filter expire`."""

import typer

from agentctl.cli.context import options


def expire(ctx: typer.Context) -> None:
    """Delete what has outlived the ledger's retention. A timer runs this each day."""
    from agentctl.erasure import expiry

    print(f"Deleted {expiry.expire(options(ctx).paths):,} sessions' records and transcripts.")
