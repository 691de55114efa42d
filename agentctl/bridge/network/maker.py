"""Run as a script: makes an agent's namespaces, hands them to the bridge and exits.

It is a process of its own because one that has threads cannot make a user namespace. It imports nothing
of agentctl's, so that it starts in a few milliseconds.
"""

import ctypes
import fcntl
import json
import os
import socket
import struct
import sys
from pathlib import Path

NAMESPACES = {"user": 0x10000000, "net": 0x40000000, "mnt": 0x00020000}
"""In the order in which they are entered, with their `CLONE_NEW…` flags."""
_MS_NOSUID_NODEV, _MS_BIND_RECURSIVE = 0x6, 0x5000
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1
_RUN = Path("/run")


def call(function: str, *arguments: object) -> None:
    """A function of the C library."""
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments):
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")


def _unshare() -> None:
    user, group = os.geteuid(), os.getegid()
    call("unshare", sum(NAMESPACES.values()))
    for name, text in (
        ("setgroups", "deny"),
        ("uid_map", f"{user} {user} 1"),
        ("gid_map", f"{group} {group} 1"),
    ):
        Path("/proc/self", name).write_text(text)
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


def _hide_run(kept: list[str]) -> None:
    """A socket under /run is in no network namespace, and resolvers and container engines listen there."""
    inside = [
        path for path in (Path(name).resolve() for name in kept) if _RUN in path.parents and path.is_dir()
    ]
    opened = [os.open(path, os.O_PATH) for path in inside]
    call("mount", b"tmpfs", bytes(_RUN), b"tmpfs", ctypes.c_ulong(_MS_NOSUID_NODEV), b"mode=755,size=1m")
    for path, descriptor in zip(inside, opened, strict=True):
        path.mkdir(parents=True, exist_ok=True)
        source = f"/proc/self/fd/{descriptor}".encode()
        call("mount", source, bytes(path), None, ctypes.c_ulong(_MS_BIND_RECURSIVE), None)


def main() -> None:
    wanted = json.loads(sys.argv[1])
    try:
        _unshare()
        _hide_run(wanted["kept"])
        listeners = [socket.create_server(("127.0.0.1", port), backlog=512) for port in wanted["ports"]]
        namespaces = [os.open(f"/proc/self/ns/{kind}", os.O_RDONLY) for kind in NAMESPACES]
    except OSError as error:
        sys.exit(str(error))
    socket.send_fds(socket.socket(fileno=0), [b"."], [*namespaces, *(each.fileno() for each in listeners)])


if __name__ == "__main__":
    main()
