"""A network namespace that has only loopback, so that real clients can reach nothing else."""

import ctypes
import fcntl
import socket
import struct
from contextlib import contextmanager
from pathlib import Path

import pytest

CLONE_NEWNET, SIOCSIFFLAGS, IFF_UP = 0x40000000, 0x8914, 1
_libc = ctypes.CDLL(None, use_errno=True)


def _check(result):
    if result:
        raise OSError(ctypes.get_errno(), "cannot switch network namespace; run the tests with scripts/test")


@contextmanager
def _returning():
    with Path("/proc/thread-self/ns/net").open() as outer:
        try:
            yield
        finally:
            _check(_libc.setns(outer.fileno(), CLONE_NEWNET))


@contextmanager
def loopback_only():
    """Moves this thread, and the threads and processes that it starts, into a new namespace."""
    with _returning():
        _check(_libc.unshare(CLONE_NEWNET))
        with socket.socket() as handle:
            fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
        yield


@contextmanager
def inside(host):
    """The same, into the namespace of a throw-away host."""
    with _returning(), Path(f"/run/netns/testhost-{host.name}").open() as namespace:
        _check(_libc.setns(namespace.fileno(), CLONE_NEWNET))
        yield


@pytest.fixture
def netns():
    """Name it before any fixture that listens. Port 8737 is then the test's own."""
    with loopback_only():
        yield
