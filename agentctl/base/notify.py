"""Messages to systemd from a `Type=notify` service."""

import os
import socket


def notify(message: str) -> None:
    """Send a state such as `READY=1`. Outside systemd it does nothing."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.sendto(message.encode(), "\0" + address[1:] if address[0] == "@" else address)
