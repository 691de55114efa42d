"""The bridge's own process: closed to its tools."""

import ctypes
import os
import pwd
import signal
from collections.abc import Iterable
from pathlib import Path

_PR_SET_PDEATHSIG, _PR_SET_DUMPABLE = 1, 4
_libc = ctypes.CDLL(None, use_errno=True)
_libc.getenv.restype = ctypes.c_void_p


def become(user: str, owning: Path) -> None:
    account = pwd.getpwnam(user)
    os.chown(owning, account.pw_uid, account.pw_gid)
    os.initgroups(user, account.pw_gid)
    os.setgid(account.pw_gid)
    os.setuid(account.pw_uid)


def conceal(variables: Iterable[str]) -> None:
    """Keep this process's keys from the tools below it, which run as the same user.

    Only root can read the memory or environment of a process that is not dumpable. The variables are
    wiped as well, since `/proc/PID/environ` shows them as they were at the start, and tools may be root.
    """
    if _libc.prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0):
        raise OSError(ctypes.get_errno(), "cannot close this process to its tools")
    for name in variables:
        if address := _libc.getenv(name.encode()):
            ctypes.memset(address, 0, len(ctypes.string_at(address)))
            del os.environ[name]


def end_with_parent() -> None:
    """Run in a child before it starts: a runtime must not outlive a bridge that was killed."""
    _libc.prctl(_PR_SET_PDEATHSIG, signal.SIGTERM.value, 0, 0, 0)


def is_descendant(pid: int) -> bool:
    while pid > 1:
        try:
            pid = int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1])
        except OSError:  # another user's process, hidden from the unit
            return False
        if pid == os.getpid():
            return True
    return False
