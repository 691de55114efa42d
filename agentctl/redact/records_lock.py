"""Keeps gateways, which hold records in memory, apart from an erasure, which rewrites them on disk."""

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from agentctl.base.files import locked

_GATE = "gate"
_LEAVING_SECONDS = 5


class InUse(Exception):
    """A gateway has the records open."""


def share(folder: Path) -> int:
    """Wait for any erasure to end. The records are in use until the descriptor is closed."""
    with locked(folder / _GATE):
        descriptor = os.open(folder, os.O_RDONLY)
        fcntl.flock(descriptor, fcntl.LOCK_SH)
    return descriptor


@contextmanager
def alone(folder: Path, ask_to_leave: Callable[[], None]) -> Iterator[None]:
    """A gateway that leaves when asked cannot come back before this ends. Raises `InUse` if one stays."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _exclusive(os.open(folder / _GATE, os.O_RDWR | os.O_CREAT, 0o600)):
        ask_to_leave()
        with _exclusive(os.open(folder, os.O_RDONLY)):
            yield


@contextmanager
def _exclusive(descriptor: int) -> Iterator[None]:
    deadline = time.monotonic() + _LEAVING_SECONDS
    try:
        while not _try_lock(descriptor):
            if time.monotonic() > deadline:
                raise InUse
            time.sleep(0.05)
        yield
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
