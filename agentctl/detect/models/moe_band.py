"""The inputs that make attention banded, so that its cost is linear in the length of a text.

Queries go in blocks, each against the keys within its reach; these arrays say which tokens those are.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agentctl.detect.models.moe_layout import GROUP, HEAD_SIZE, REACH

_BLOCK = 31
"""With its reach both ways and the sink, a block has 288 keys: a whole number of SIMD vectors."""
_SINK_ROW = -1


def _yarn_frequencies(theta: float = 150_000, factor: float = 32, trained: int = 4096) -> NDArray[np.float64]:
    pairs = np.arange(HEAD_SIZE // 2)
    plain = theta ** (-2 * pairs / HEAD_SIZE)
    fast, slow = (HEAD_SIZE / 2 * math.log(trained / (turns * math.tau), theta) for turns in (32, 1))
    stretched = np.clip((pairs - fast) / (slow - fast), 0, 1)
    return np.asarray(plain * (1 - stretched) + plain / factor * stretched)


_FREQUENCIES = _yarn_frequencies()
_YARN_GAIN = 0.1 * math.log(32) + 1


def band_inputs(lengths: Sequence[int]) -> dict[str, NDArray[Any]]:
    """For texts of these lengths, laid end to end. Every text starts a new block."""
    offsets = np.cumsum([0, *lengths[:-1]])
    blocks = [(at, n, first) for at, n in zip(offsets, lengths, strict=True) for first in range(0, n, _BLOCK)]
    offset, length, first = np.array(blocks).T[:, :, None]
    width = min(_BLOCK + 2 * REACH, max(lengths) | 15)
    query = first + np.arange(_BLOCK)
    key = np.maximum(first - REACH, 0) + np.arange(width)
    seen = (abs(query[:, :, None] - key[:, None]) <= REACH) & (key < length)[:, None]
    mask = np.where(np.insert(seen, 0, True, axis=2), np.float32(0), np.float32(-1e9))

    def tokens(positions: NDArray[Any]) -> NDArray[np.int32]:
        return np.asarray(offset + np.minimum(positions, length - 1), np.int32)

    places = np.arange(query.size * GROUP, dtype=np.int32).reshape(-1, GROUP, _BLOCK)
    angles = query[query < length][None, :, None] * _FREQUENCIES
    return {
        "queries": tokens(query)[:, None] * GROUP + np.arange(GROUP, dtype=np.int32)[:, None],
        "keys": np.insert(tokens(key), 0, _SINK_ROW, axis=1),
        "masks": mask,
        "results": places.transpose(0, 2, 1)[query < length],
        "cos": (np.cos(angles) * _YARN_GAIN).astype(np.float32),
        "sin": (np.sin(angles) * _YARN_GAIN).astype(np.float32),
    }
