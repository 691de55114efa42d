"""Keeps gateways, which hold records in memory, apart from an erasure, which rewrites them on disk."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from agentctl.base.files import locked

_GATE = "gate"
_LEAVING_SECONDS = 5


class InUse(Exception):
    """A gateway has the records open."""


def share(folder: Path) -> ExitStack:
    """Wait for any erasure to end. The records are in use until the result is closed."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    held = ExitStack()
    with locked(folder / _GATE):
        held.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
        fcntl.flock(descriptor, fcntl.LOCK_SH)
    return held


def closed_to_newcomers(folder: Path) -> AbstractContextManager[None]:
    """While it is held, a gateway that has left cannot come back. Raises `InUse`."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return _exclusive(os.open(folder / _GATE, os.O_RDWR | os.O_CREAT, 0o600), _LEAVING_SECONDS)


def alone(folder: Path, patience: float = _LEAVING_SECONDS) -> AbstractContextManager[None]:
    """Raises `InUse` if a gateway still has the records open after `patience` seconds."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return _exclusive(os.open(folder, os.O_RDONLY), patience)


def is_in_use(folder: Path) -> bool:
    try:
        with alone(folder, 0):
            return False
    except InUse:
        return True


@contextmanager
def _exclusive(descriptor: int, patience: float) -> Iterator[None]:
    deadline = time.monotonic() + patience
    try:
        while not _try_lock(descriptor):
            if time.monotonic() >= deadline:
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
