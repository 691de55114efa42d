"""Reads a safetensors file one tensor, or one slice of a tensor, at a time."""

import json
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from agentctl.detect.models.network import Floats


def widen(bfloat16: bytes) -> Floats:
    """A bfloat16 is the upper half of a float32."""
    return (np.frombuffer(bfloat16, "<u2").astype(np.uint32) << 16).view(np.float32)


class Checkpoint:
    """A safetensors file, whose tensors are read on demand."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            self._header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
            self._data_start = file.tell()

    def tensor(self, name: str, index: int | None = None) -> Floats:
        """The whole tensor, or `tensor[index]`."""
        entry = self._header[name]
        shape = entry["shape"] if index is None else entry["shape"][1:]
        size = math.prod(shape) * {"BF16": 2, "F32": 4}[entry["dtype"]]
        data = self._read(entry["data_offsets"][0] + size * (index or 0), size)
        return (widen(data) if entry["dtype"] == "BF16" else np.frombuffer(data, "<f4")).reshape(shape)

    def raw(self, name: str, step: int = 1 << 24) -> Iterator[bytes]:
        start, end = self._header[name]["data_offsets"]
        return (self._read(offset, min(step, end - offset)) for offset in range(start, end, step))

    def _read(self, offset: int, size: int) -> bytes:
        with self._path.open("rb") as file:
            file.seek(self._data_start + offset)
            return file.read(size)
