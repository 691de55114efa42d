"""What goes in place of a file: its text where it has one, and otherwise a note."""

import asyncio
import base64
import sys
from asyncio.subprocess import DEVNULL, PIPE
from typing import NamedTuple

from agentctl.gateway.walk import Attachment, is_text_file
from agentctl.redact.sentinels import attachment_note

PDF_SECONDS = 30


class StandIn(NamedTuple):
    text: str
    kind: str
    """`image`, `audio`, `video`, `pdf`, `text` or `file`."""
    withheld: bool


def _kind(media_type: str) -> str:
    family = media_type.partition("/")[0]
    if media_type == "application/pdf":
        return "pdf"
    return "text" if is_text_file(media_type) else family if family in ("image", "audio", "video") else "file"


async def _pdf_text(data: bytes) -> str:
    command = (sys.executable, "-I", "-m", "agentctl.gateway.pdf")
    child = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env={})
    try:
        text, _ = await asyncio.wait_for(child.communicate(data), PDF_SECONDS)
    except TimeoutError:
        return ""
    finally:
        if child.returncode is None:
            child.kill()
    return text.decode() if child.returncode == 0 else ""


async def stand_in(attachment: Attachment) -> StandIn:
    kind = _kind(attachment.media_type)
    if attachment.data is None or kind not in ("pdf", "text"):
        return StandIn(attachment_note(kind), kind, withheld=True)
    try:
        data = base64.b64decode(attachment.data, altchars=b"-_")
        text = await _pdf_text(data) if kind == "pdf" else data.decode("utf-8-sig")
    except ValueError:
        text = ""
    if not text.strip() or "\0" in text:
        return StandIn(attachment_note(f"{kind} file", "has no text that can be read"), kind, withheld=True)
    title = f"[The text of the attached file {attachment.name}".rstrip()
    return StandIn(f"{title}]\n{text}", kind, withheld=False)
