"""The socket on which a server takes connections: the one that systemd passed, or a new one."""

import os
import socket

from agentctl.base.errors import AgentctlError

_FIRST_PASSED_FD = 3


def passed_socket() -> socket.socket | None:
    """The one of this service's socket unit."""
    passed = os.environ.get("LISTEN_PID") == str(os.getpid()) and os.environ.get("LISTEN_FDS") == "1"
    return socket.socket(fileno=_FIRST_PASSED_FD) if passed else None


def server_socket(address: str, port: int) -> socket.socket:
    """A new one is bound, and refuses connections until the caller listens on it."""
    if passed := passed_socket():
        return passed
    made = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
    made.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        made.bind((address.strip("[]"), port))
    except OSError as error:
        made.close()
        raise AgentctlError(f"cannot listen on {address} port {port}", cause=error.strerror or "") from None
    return made
