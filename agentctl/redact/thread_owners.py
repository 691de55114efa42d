"""Which session each of the providers' threads belongs to. It holds hashes and session names only."""

import hashlib
import logging
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from agentctl.redact.session import Session

_log = logging.getLogger(__name__)


class Owner(NamedTuple):
    """A thread's session."""

    session: str
    lost: int
    """How many of its placeholders were lost before the thread could have used them."""


class ThreadOwners:
    """A thread that is not found counts as a stranger's, which is safe, so no fault here fails a request."""

    def __init__(self, path: Path) -> None:
        self._path = path

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        self._path.touch(mode=0o600)
        with closing(sqlite3.connect(self._path, timeout=1, isolation_level=None)) as database:
            database.executescript(
                "PRAGMA synchronous = OFF;"
                "CREATE TABLE IF NOT EXISTS threads (id BLOB PRIMARY KEY, session TEXT, lost INT, used INT)"
            )
            yield database

    def _run(self, statement: str, *values: object) -> list[tuple[str, int]]:
        try:
            with self._database() as database:
                return database.execute(statement, values).fetchall()
        except (sqlite3.Error, OSError) as error:
            _log.warning("the record of threads, %s, cannot be used: %s", self._path, error)
            return []

    def owner(self, thread: str) -> Owner | None:
        rows = self._run("SELECT session, lost FROM threads WHERE id = ?", _key(thread))
        return Owner(*rows[0]) if rows else None

    def note(self, thread: str, session: Session) -> None:
        row = _key(thread), session.name, len(session.map.lost), int(time.time())
        self._run("REPLACE INTO threads VALUES (?, ?, ?, ?)", *row)

    def expire(self, before: float) -> None:
        if self._path.exists():
            self._run("DELETE FROM threads WHERE used < ?", before)


def _key(thread: str) -> bytes:
    return hashlib.sha256(thread.encode()).digest()[:16]
