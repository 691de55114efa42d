"""`agentctl metrics`."""

from typing import Annotated

import typer

from agentctl.cli.context import options


def metrics(
    ctx: typer.Context,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, metavar="N", help="Serve them at /metrics on this port.")
    ] = None,
    bind: Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
) -> None:
    """Print this host's Prometheus metrics, or serve them."""
    from agentctl.audit import service
    from agentctl.base.listening import server_socket

    if port:
        service.serve_metrics(options(ctx).paths, server_socket(bind, port))
    else:
        print(service.metrics_source(options(ctx).paths)(), end="")
