"""Bytes as `xxd`, `hexdump`, `od` and `tcpdump` print them. The dump stays, and its bytes become a note."""

import codecs
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from agentctl.detect.plaintext.steps import Extent, Note, Notes, Step

FIRST_LINE = r"(?m)^\t?(?:0x)?[[:xdigit:]]{4,8}:? +(?:[[:xdigit:]]{2} {0,2}){8}|^\d{7}(?:  .{2}| \d{3}){8}"
"""RE2."""
_BYTE = re.compile(r"[0-9a-fA-F]{2}")
_LINE = re.compile(
    r"(?m)^(?:\d{7}(?P<characters>(?:   .|  \\[0abtnvfr]| [0-3][0-7]{2}){1,32}+)(?= *\r?$)"
    r"|\t?(?:0x)?[0-9a-fA-F]{4,8}(?P<colon>:?) {1,3}"
    rf"(?:(?P<bytes>(?:{_BYTE.pattern}(?:  ?|\r?$)){{1,32}}+)"
    rf"|(?P<words>(?:(?:{_BYTE.pattern}){{1,2}}(?: |\r?$)){{1,16}}+))).*"
)
_NO_TEXT = re.compile(
    rb"[\xc2-\xdf](?![\x80-\xbf])|(?<![\xc2-\xdf])[\x80-\xbf]|[^\0\t\n\r -~\x80-\xbf\xc2-\xdf]"
)
_SHOWN = bytes(byte if 32 <= byte < 127 else ord(".") for byte in range(256))


class _Line(NamedTuple):
    data: bytes
    places: list[Extent]
    """Where each byte is written."""
    shown_at: int
    """Where the column of characters begins, or -1."""


def dumps(text: str) -> Iterator[Step]:
    runs: list[list[_Line]] = []
    end = -2
    for found in _LINE.finditer(text):
        if found.start() > end + 1:
            runs.append([])
        runs[-1].append(_characters(found) if found["characters"] else _hex(found))
        end = found.end()
    if runs:
        yield Notes(list(map(_note, runs)))


def _characters(line: re.Match[str]) -> _Line:
    """`od -c` gives each byte four columns."""
    data, places = bytearray(), []
    for end in range(line.start("characters") + 4, line.end("characters") + 1, 4):
        cell = line.string[end - 4 : end].lstrip() or " "
        escape = cell if len(cell) == 2 else f"\\{cell}"
        data += (cell if len(cell) == 1 else codecs.decode(escape, "unicode_escape")).encode(
            "latin-1", "replace"
        )
        places.append((end - len(cell), end))
    return _Line(bytes(data), places, -1)


def _hex(line: re.Match[str]) -> _Line:
    text, (start, end) = line.string, line.span("bytes" if line["bytes"] else "words")
    places = [byte.span() for byte in _BYTE.finditer(text, start, end)]
    if line["words"] and not line["colon"] and len(places) % 2 == 0:  # little-endian
        places[::2], places[1::2] = places[1::2], places[::2]
    data = bytes.fromhex("".join(text[low:high] for low, high in places))
    return _Line(data, places, text.find(data.translate(_SHOWN).decode().rstrip(), end, line.end()))


def _note(lines: list[_Line]) -> Note:
    """One character for each byte. The decoders for UTF-16 and for misread UTF-8 do the rest."""
    text = _NO_TEXT.sub(b" ", b"".join(line.data for line in lines)).decode("latin-1")
    return Note(
        text, partial(_places, lines, list(accumulate((len(line.data) for line in lines), initial=0)))
    )


def _places(lines: list[_Line], starts: list[int], start: int, end: int) -> Iterator[Extent]:
    index = bisect_right(starts, start) - 1
    while starts[index] < end:
        line, low, high = (
            lines[index],
            max(0, start - starts[index]),
            min(end, starts[index + 1]) - starts[index],
        )
        yield min(line.places[low:high])[0], max(line.places[low:high])[1]
        if line.shown_at >= 0:
            yield line.shown_at + low, line.shown_at + min(high, len(line.data.rstrip(b" ")))
        index += 1
