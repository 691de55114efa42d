"""Tunes glibc's allocator for a process that holds the model. With another C library it does nothing.

By default each large tensor is mapped afresh and faulted in page by page, which costs a quarter of a
forward pass and half of start-up. Here all of them come from one heap that is kept while there is work.
"""

import ctypes
import gc
import mmap
import platform
import threading

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8
_MADV_POPULATE_WRITE = 23
_STEP = 2**23

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def reserve(size: int) -> None:
    """Grow the heap by `size`, and fault it in on another core while this one goes on starting."""
    if not _glibc:
        return
    _glibc.mallopt(_M_ARENA_MAX, 1)
    _glibc.mallopt(_M_MMAP_MAX, 0)
    _glibc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
    _glibc.malloc.restype = ctypes.c_void_p
    _glibc.free.argtypes = [ctypes.c_void_p]
    _glibc.madvise.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
    if block := _glibc.malloc(size):
        start = block - block % mmap.PAGESIZE
        _glibc.madvise(start, size, mmap.MADV_HUGEPAGE)
        _glibc.free(block)
        threading.Thread(target=_populate, args=(_glibc, start, size), daemon=True).start()


def _populate(glibc: ctypes.CDLL, start: int, size: int) -> None:
    """Changes no byte, so the heap may be in use. In steps, since each holds a lock that `mmap` needs."""
    for at in range(start, start + size - _STEP, _STEP):
        glibc.madvise(at, _STEP, _MADV_POPULATE_WRITE)


def release() -> None:
    """Give the heap's free pages back to the system."""
    gc.collect()  # a refused call's text stays reachable from its exception
    if _glibc:
        _glibc.malloc_trim(0)
