"""On PYTHONPATH, this takes from Python what macOS lacks, and selects agentctl's code for macOS."""

import ctypes  # noqa: F401  (these two must see the true platform as they load)
import mmap
import os
import platform
import socket
import struct
import sys
import tempfile  # noqa: F401
import time

_SOL_LOCAL, _LOCAL_PEERCRED, _SO_PEERCRED = 0, 1, socket.SO_PEERCRED
_LINUX_ONLY = {
    os: "O_PATH O_TMPFILE sched_getaffinity sched_setaffinity memfd_create pidfd_open listxattr fdatasync",
    socket: "SO_PEERCRED",
    time: "CLOCK_BOOTTIME",
    mmap: "MADV_HUGEPAGE",
}


def _refuse(event, arguments):
    if event in ("open", "os.listdir", "os.scandir") and str(arguments[0]).startswith(("/proc/", "/sys/")):
        raise FileNotFoundError(arguments[0])
    if event == "ctypes.dlsym" and arguments[1] in ("prctl", "mallopt", "malloc_trim"):
        raise AttributeError(arguments[1])


def _getsockopt(self, level, option, *size, linux=socket.socket.getsockopt):
    if level != _SOL_LOCAL:
        return linux(self, level, option, *size)
    pid, uid, gid = struct.unpack("iII", linux(self, socket.SOL_SOCKET, _SO_PEERCRED, 12))
    return struct.pack("=IIh2xI60x", 0, uid, 1, gid) if option == _LOCAL_PEERCRED else pid


for module, names in _LINUX_ONLY.items():
    for name in names.split():
        delattr(module, name)
socket.socket.getsockopt = _getsockopt
platform.libc_ver = lambda: ("", "")
sys.addaudithook(_refuse)
sys.platform = "darwin"
__import__("agentctl.base.kernel")
sys.platform = "linux"  # or the standard library would look for modules that only a Mac has
