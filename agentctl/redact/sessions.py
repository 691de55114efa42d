"""One user's sessions: opened on demand, forked, and expired."""

import time
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path
from weakref import WeakValueDictionary

from agentctl.base.files import locked, write_atomic
from agentctl.redact.session import Session
from agentctl.redact.session_files import (
    DAY,
    KEEP_DAYS,
    KEEP_NUMBERS_SECONDS,
    expire,
    numbers_file,
    session_file,
)
from agentctl.redact.span_cache import SpanCache
from agentctl.redact.thread_owners import ThreadOwners

KEPT_OPEN = 64
"""Idle sessions beyond this many leave memory, and are read from disk when they return."""


class Sessions:
    """The sessions in one folder of records."""

    def __init__(self, folder: Path, secrets: Iterable[str] = ()) -> None:
        """`secrets` are hidden in every session, whatever the detector makes of them."""
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder = folder
        self.verdicts = SpanCache(folder / "verdicts.sqlite")
        self.threads = ThreadOwners(folder / "threads.sqlite")
        self.parent_of: Callable[[str], str | None] = lambda _: None
        """Asked of each session that is opened, for clients that do not announce a fork."""
        self._secrets = list(secrets)
        self._alive: WeakValueDictionary[str, Session] = WeakValueDictionary()
        self.get = lru_cache(KEPT_OPEN)(self._open)

    def _open(self, name: str) -> Session:
        if parent := self.parent_of(name):
            self.fork(parent, name)
        session = self._alive.get(name) or Session(self.folder, name, self._secrets)
        self._alive[name] = session
        if session_file(self.folder, "map", name).exists():
            session.touch()  # it is being resumed, so no sweep may take it
        return session

    def fork(self, parent: str, child: str) -> None:
        """Start `child` with the tokens and the sent bytes of `parent`, unless it has its own."""
        with locked(self.folder / "lock"):
            if session_file(self.folder, "map", child).exists():
                return
            for kind in ("sent", "withheld", "map"):
                if (source := session_file(self.folder, kind, parent)).exists():
                    write_atomic(session_file(self.folder, kind, child), source.read_bytes())
            if (numbers := numbers_file(self.folder, parent)).exists():
                write_atomic(numbers_file(self.folder, child), numbers.read_bytes())

    def expire(self, days: int = KEEP_DAYS) -> None:
        with locked(self.folder / "lock"):
            for name in expire(self.folder, days):
                self._alive.pop(name, None)
                self.get.cache_clear()
        self.threads.expire(time.time() - KEEP_NUMBERS_SECONDS)
        self.verdicts.expire(time.time() - days * DAY)

    def close(self) -> None:
        self.verdicts.close()
