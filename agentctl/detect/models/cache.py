"""Remembers the logits of recent chunks, so that a file read again costs only its changed parts."""

import hashlib
import threading
from collections import OrderedDict

import numpy as np
from numpy.typing import NDArray

from agentctl.detect.models.network import Ints

_ENTRY_BYTES = 300


def chunk_key(ids: Ints, chunk: range, context: int, scope: str) -> bytes:
    """A chunk's logits are reused only between the same neighbours, and within one caller's scope."""
    start = max(chunk.start - context, 0)
    heading = f"{scope!a} {chunk.start - start} {len(chunk)} ".encode()
    return hashlib.blake2b(heading + ids[start : chunk.stop + context].tobytes(), digest_size=16).digest()


class LogitCache:
    """The logits of the most recently used chunks, up to a size in bytes."""

    def __init__(self, max_bytes: int) -> None:
        self._room = max_bytes
        self._entries: OrderedDict[bytes, NDArray[np.float16]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: bytes) -> NDArray[np.float16] | None:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
            return self._entries.get(key)

    def put(self, key: bytes, logits: NDArray[np.float16]) -> None:
        with self._lock:
            if key not in self._entries:
                self._entries[key] = logits.copy()
                self._room -= logits.nbytes + _ENTRY_BYTES
            while self._room < 0:
                self._room += self._entries.popitem(last=False)[1].nbytes + _ENTRY_BYTES
