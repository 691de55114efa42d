"""What a provider would get of one picture, as the first of a session that nothing records."""

from typing import NamedTuple

from agentctl.detect.scanner import Findings
from agentctl.images.client import ImageService
from agentctl.images.picture_text import PictureFinding, PictureText
from agentctl.images.protocol import Cover, Painting, Source
from agentctl.redact.preview import Preview, preview
from agentctl.redact.substitute import spreads
from agentctl.stack.scanner import Scan


class PicturePreview(NamedTuple):
    """The text that was read, its findings, and the painted file."""

    text: str
    found: Preview
    covers: list[Cover]
    painted: bytes


async def scan_picture(data: bytes, scan: Scan, service: ImageService) -> PicturePreview:
    """Raises `Unreadable` where an agent would withhold the picture."""
    source = Source(data)
    picture = PictureText(await service.read(source), {})
    text, detected = picture.text, await scan(picture.text)
    found = preview(text, Findings(detected.spans + picture.suspects, detected.allowed))
    findings = [
        PictureFinding(s.start, s.end, token)
        for s, token in zip(found.spans, found.placeholders, strict=True)
    ]
    covers = picture.covers(
        findings, {text[span.start : span.end] for span in found.spans if spreads(text, span)}
    )
    return PicturePreview(text, found, covers, await service.paint(Painting(source, covers, picture.turns)))
