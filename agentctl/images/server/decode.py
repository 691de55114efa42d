"""From a file to the pixels that a person would see, and nothing else of it."""

import io
import warnings

import numpy as np
import pypdfium2
from PIL import Image, ImageOps

from agentctl.images.protocol import MAX_PIXELS, MAX_SIDE, Source, Unreadable

_FORMATS = ("PNG", "JPEG", "WEBP", "GIF")
_PAGE_SIDE = 2000
"""About 170 dots an inch for A4. Providers refuse a larger side in a request with many images."""
_TOO_LARGE = f"is larger than {MAX_PIXELS:,} pixels, or {MAX_SIDE:,} on a side"


def open_image(data: bytes) -> Image.Image:
    """Only its header is read, so its size is known before a pixel is decoded."""
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data), formats=_FORMATS)
    except Image.DecompressionBombError:
        raise Unreadable(_TOO_LARGE) from None
    except Exception:  # each decoder has errors of its own
        raise Unreadable("is damaged, or is no PNG, JPEG, WebP or GIF") from None
    if image.width * image.height > MAX_PIXELS or max(image.size) > MAX_SIDE:
        raise Unreadable(_TOO_LARGE)
    return image


def decode(source: Source) -> Image.Image:
    """The first frame, upright and opaque, in RGB."""
    image = open_image(source.data) if source.page is None else None
    try:
        return _visible(image) if image else _page(source.data, source.page or 0)
    except MemoryError:
        raise
    except Exception:
        raise Unreadable("is damaged") from None


def _visible(image: Image.Image) -> Image.Image:
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
        grey = np.asarray(image)
        shown = np.where(grey == image.info.get("transparency"), 0xFFFF, grey)
        return Image.fromarray((shown >> 8).astype(np.uint8)).convert("RGB")
    if not image.has_transparency_data:
        return image.convert("RGB")
    image = image.convert("RGBA")
    alpha = image.getchannel("A")
    shades = image.convert("L").histogram(alpha)
    only_light = not sum(shades[:160])  # as with white text, which a white ground would erase
    flat = Image.new("RGB", image.size, "#202020" if only_light else "white")
    flat.paste(image, mask=alpha)
    return flat


def _page(data: bytes, number: int) -> Image.Image:
    with pypdfium2.PdfDocument(data) as document:
        page = document[number]
        image: Image.Image = page.render(scale=(_PAGE_SIDE - 0.5) / max(page.get_size())).to_pil()
        return image.convert("RGB")
