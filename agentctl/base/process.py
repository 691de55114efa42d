"""The bridge's own process: closed to its tools."""

import ctypes
import os
import pwd
from collections.abc import Iterable
from pathlib import Path

from agentctl.base.kernel import hide_memory, libc

libc.getenv.restype = ctypes.c_void_p


def become(user: str, owning: Path) -> None:
    account = pwd.getpwnam(user)
    os.chown(owning, account.pw_uid, account.pw_gid)
    os.initgroups(user, account.pw_gid)
    os.setgid(account.pw_gid)
    os.setuid(account.pw_uid)


def conceal(variables: Iterable[str]) -> None:
    """Keep this process's keys from the tools below it, which run as the same user.

    The variables are wiped, since the kernel shows them as they were at the start, and tools may be root.
    """
    hide_memory()
    for name in variables:
        if address := libc.getenv(name.encode()):
            ctypes.memset(address, 0, len(ctypes.string_at(address)))
            del os.environ[name]


def is_descendant(pid: int) -> bool:
    while pid > 1:
        try:
            pid = int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1])
        except OSError:  # another user's process, hidden from the unit
            return False
        if pid == os.getpid():
            return True
    return False
