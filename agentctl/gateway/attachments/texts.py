"""What a file is, and the text that it holds."""

import asyncio
import sys
from asyncio.subprocess import DEVNULL, PIPE
from typing import NamedTuple

import msgspec

from agentctl.gateway.attachments.attachment import is_text_file
from agentctl.images.protocol import media_type_of

SECONDS = 30
_OFFICE = "application/vnd.openxmlformats-officedocument."


class Contents(NamedTuple):
    """A file's text, and the pages, from 0, that have none."""

    text: str
    scans: list[int]


def kind_of(media_type: str, data: bytes) -> str:
    """`image`, `audio`, `video`, `pdf`, `office`, `text` or `file`. Clients often know no type."""
    family = media_type.partition("/")[0]
    if media_type == "application/pdf" or data.startswith(b"%PDF-"):
        return "pdf"
    if media_type.startswith(_OFFICE) or (data.startswith(b"PK\3\4") and b"[Content_Types].xml" in data):
        return "office"
    if is_text_file(media_type):
        return "text"
    return "image" if media_type_of(data) else family if family in ("image", "audio", "video") else "file"


async def _extracted(data: bytes, kind: str) -> list[str | None]:
    command = (sys.executable, "-I", "-m", "agentctl.gateway.attachments.extract", kind)
    child = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env={})
    try:
        output, _ = await asyncio.wait_for(child.communicate(data), SECONDS)
    except TimeoutError:
        return []
    finally:
        if child.returncode is None:
            child.kill()
    return msgspec.json.decode(output, type=list[str | None]) if child.returncode == 0 else []


async def contents_of(data: bytes, kind: str, *, paints: bool) -> Contents:
    """Empty if the file cannot be read. With `paints`, a scan with a few words stamped on it is a scan."""
    if kind == "text":
        try:
            return Contents("" if b"\0" in data else data.decode("utf-8-sig"), [])
        except UnicodeDecodeError:
            return Contents("", [])
    texts = await _extracted(data, "scans" if kind == "pdf" and paints else kind)
    return Contents("\n\n".join(filter(None, texts)), [at for at, text in enumerate(texts) if text is None])
