"""Runs the image service: `--libraries DIR` as the host's unit, or `--socket PATH` as one user's own."""

import argparse
import asyncio
import logging
import os
import resource
import socket
import sys
from functools import partial
from pathlib import Path

from agentctl.base.listening import passed_socket
from agentctl.base.serving import serve_until
from agentctl.base.user_service import until_unused
from agentctl.images.protocol import MEMORY_BYTES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--libraries", help="the folder in which `apply` staged the extra")
    parser.add_argument("--socket", type=Path, help="where the socket on standard input is bound")
    arguments = parser.parse_args()
    sys.path += filter(None, [arguments.libraries])
    if arguments.socket and sys.platform == "linux":  # the unit has `MemoryMax`, and macOS has neither
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or it reserves memory for each core, and uses none of it
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    logging.getLogger("aiohttp.server").disabled = True  # it quotes the bytes of a broken request
    from aiohttp import web

    from agentctl.images.server.app import make_app

    server = web.AppRunner(make_app(), access_log=None, handler_cancellation=True, shutdown_timeout=5)
    listening = passed_socket() or socket.socket(fileno=sys.stdin.fileno())
    until = partial(until_unused, arguments.socket) if arguments.socket else asyncio.Future
    asyncio.run(serve_until(server, listening, until, "The image service"))


main()
