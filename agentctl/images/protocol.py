"""What the image service and its clients exchange, as MessagePack, and the limits on it."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

MAX_BYTES = 32 * 2**20
MAX_PIXELS = 36_000_000
MAX_SIDE = 32_768
MAX_LINES = 3000
MAX_SCANNED_PAGES = 30
SECONDS = 120
"""For one call, once its turn has come."""
MEMORY_BYTES = 2 * 2**30
_SIGNATURES = re.compile(
    rb"(?P<png>\x89PNG)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8)|(?P<webp>RIFF....WEBP)", re.DOTALL
)


class Unreadable(Exception):
    """The message completes "This image …", and never quotes the file."""


class Box(NamedTuple):
    """A rectangle in pixels. The right and bottom edges lie outside it."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @classmethod
    def around(cls, boxes: Iterable["Box"]) -> "Box":
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))


class Phrase(Struct):
    """Words that stand close together on one line, such as a table's cell."""

    text: str
    boxes: list[Box]
    """One for each character. They overlap a little, so that each covers all of its ink."""
    box: Box
    """Around its ink."""
    room: int
    """Blank pixels to its right, up to other ink, a border or the picture's edge."""


class PictureReading(Struct):
    """All that was found in one picture."""

    phrases: list[Phrase]
    illegible: list[Box]
    codes: list[Box]
    """QR codes and barcodes."""
    slope: float = 0
    """Of its lines, as in a crooked scan."""
    turns: int = 0
    """Quarter turns to the left that make the picture upright. All boxes are those of the upright one."""


class Cover(NamedTuple):
    """An opaque box, and the words on it."""

    box: Box
    label: str


class Source(Struct, frozen=True):
    """An image file, or one page of a PDF."""

    data: bytes
    page: int | None = None


class Painting(Struct):
    """A call to paint."""

    source: Source
    covers: list[Cover]
    turns: int = 0
    """That of the reading from which the covers come."""
    note: str = ""
    """If set, the result shows only these words, at the source's size where that is known."""


class ImageReply(Struct):
    """The result of a call, or why there is none."""

    reading: PictureReading | None = None
    picture: bytes = b""
    fault: str = ""


def media_type_of(data: bytes) -> str | None:
    """By its first bytes, for the formats that can be painted."""
    found = _SIGNATURES.match(data)
    return f"image/{found.lastgroup}" if found else None
