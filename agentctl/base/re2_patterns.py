"""Regular expressions that cannot backtrack: RE2, over UTF-8 bytes."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import re2


def options() -> Any:
    settings = re2.Options()
    settings.log_errors = False
    return settings


@lru_cache(maxsize=2048)
def compiled(pattern: str) -> Any:
    """Raises `ValueError` with RE2's reason."""
    try:
        return re2.compile(pattern.encode(), options())
    except re2.error as error:
        reason = error.args[0].decode(errors="replace").partition(":")[0]
        raise ValueError(f"this pattern does not compile: {reason}") from None


@lru_cache(maxsize=2048)
def _secret_group(pattern: str) -> int:
    return int(compiled(pattern).groupindex.get(b"secret", 0))


def encoded(text: str) -> bytes:
    """A lone surrogate becomes `?`, so the count of characters holds."""
    return text.encode(errors="replace")


def extents(pattern: str, data: bytes) -> Iterator[tuple[int, int]]:
    """Each match in `data`, or its group `secret` where it has one, in code points."""
    regex, group = compiled(pattern), _secret_group(pattern)
    found = (match.span(group) for match in regex.finditer(data))
    found = (extent for extent in found if extent[0] < extent[1])
    return found if data.isascii() else _in_code_points(data, found)


def _in_code_points(data: bytes, found: Iterator[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    byte = point = 0
    for start, end in found:
        first = point + len(data[byte:start].decode(errors="ignore"))
        byte, point = end, first + len(data[start:end].decode(errors="ignore"))
        yield first, point
