"""One Unix user's cache of what the detector said. It holds hashes and offsets, never text."""

import asyncio
import hashlib
import logging
import sqlite3
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from agentctl.detect.revision import revision
from agentctl.detect.spans import Detector, Span

KEPT = 200_000
"""Verdicts beyond this many are dropped, oldest first."""

_decoder = msgspec.json.Decoder(list[Span])
_log = logging.getLogger(__name__)


def _open(path: Path | str) -> sqlite3.Connection:
    # Callers are on the event loop: a miss is better than a wait for another process's write.
    database = sqlite3.connect(path, timeout=0.05, isolation_level=None)
    database.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
        "CREATE TABLE IF NOT EXISTS verdicts (key BLOB UNIQUE, spans BLOB, stored INTEGER)"
    )
    return database


class SpanCache:
    """Verdicts by text and fingerprint.

    Losing a verdict costs only a second scan, so no fault of the cache fails a request.
    """

    def __init__(self, path: Path) -> None:
        self.abandoned: dict[bytes, asyncio.Task[list[Span]]] = {}
        """The detector's calls that are still running for a client that has hung up."""
        path.touch(mode=0o600)
        try:
            self._database = _open(path)
        except sqlite3.Error as error:
            _log.warning("the verdict cache %s is of no use to this run: %s", path, error)
            if not isinstance(error, sqlite3.OperationalError):  # damaged, not merely busy
                path.unlink()
            self._database = _open(":memory:")

    @staticmethod
    def key(fingerprint: str, text: str) -> bytes:
        return hashlib.sha256(f"{fingerprint}\0{text}".encode()).digest()

    def get(self, key: bytes) -> list[Span] | None:
        with suppress(sqlite3.Error, msgspec.DecodeError):
            if row := self._database.execute("SELECT spans FROM verdicts WHERE key = ?", (key,)).fetchone():
                return _decoder.decode(row[0])
        return None

    def put(self, key: bytes, spans: list[Span]) -> None:
        row = (key, msgspec.json.encode(spans), int(time.time()))
        with suppress(sqlite3.Error):
            number = self._database.execute("REPLACE INTO verdicts VALUES (?, ?, ?)", row).lastrowid or 0
            self._database.execute("DELETE FROM verdicts WHERE rowid <= ?", (number - KEPT,))

    def expire(self, before: float) -> None:
        with suppress(sqlite3.Error):
            self._database.execute("DELETE FROM verdicts WHERE stored < ?", (before,))

    def close(self) -> None:
        self._database.close()


class CachedModel:
    """A model that reads no text twice.

    A pipeline's verdicts hold for one folder and one allowlist. The model's own hold for all of them, so a
    client's fixed prompt is read once, and a changed setting costs a long history only the rules.
    """

    def __init__(self, model: Detector, verdicts: SpanCache) -> None:
        self._model, self._verdicts = model, verdicts

    @property
    def fingerprint(self) -> str:
        return self._model.fingerprint

    async def detect(self, text: str) -> list[Span]:
        key = SpanCache.key(f"{revision()} {self.fingerprint}", text)
        if (spans := self._verdicts.get(key)) is None:
            self._verdicts.put(key, spans := await self._model.detect(text))
        return spans

    async def aclose(self) -> None:
        await self._model.aclose()
