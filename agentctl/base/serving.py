"""Runs an HTTP service on a socket that is already bound."""

import asyncio
import signal
import socket
import sys
from collections.abc import Awaitable, Callable

from aiohttp import web

from agentctl.base.notify import notify


async def serve_until(
    server: web.AppRunner, listening: socket.socket, until: Callable[[], Awaitable[None]], name: str
) -> None:
    """Answer until a signal comes or `until` returns. Calls in progress are finished first."""
    ending = asyncio.ensure_future(until())
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, ending.cancel)
    await server.setup()
    site = web.SockSite(server, listening, backlog=1024)
    await site.start()
    print(f"{name} is ready on {site.name}", file=sys.stderr, flush=True)
    notify("READY=1")
    await asyncio.wait([ending])
    await server.cleanup()
