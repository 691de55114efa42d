"""The image service, through its socket, with the real OCR models."""

import asyncio
import io
import os
import random
import re
import signal
import struct
import subprocess
import zlib
from itertools import count

import numpy as np
import pytest
import zxingcpp
from PIL import Image, ImageChops, PngImagePlugin

from agentctl.images.client import ImageService
from agentctl.images.picture_text import CODE, ILLEGIBLE, PictureText
from agentctl.images.protocol import MAX_BYTES, Painting, Source, Unreadable
from agentctl.images.server.decode import decode
from tests.support.pictures import drawn, saved, words_in

LINE = "Write to mira@tolland-post.ch today"


async def repainted(images, data, known=()):
    """With only what needs no detector painted out. Also gives the labels of the boxes."""
    read = PictureText(await images.read(Source(data)), {})
    covers = read.covers([], known)
    return await images.paint(Painting(Source(data), covers, read.turns)), [cover.label for cover in covers]


def png_of_size(width, height):
    header = b"IHDR" + struct.pack(">II", width, height) + saved(drawn())[24:29]
    return saved(drawn())[:12] + header + struct.pack(">I", zlib.crc32(header)) + saved(drawn())[33:]


def sideways():
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(drawn(LINE).rotate(90, expand=True), "JPEG", exif=exif, quality=95)


@pytest.mark.parametrize(
    "data",
    [
        *(saved(drawn(LINE), format) for format in ("PNG", "JPEG", "WEBP", "GIF")),
        saved(drawn(LINE).convert("CMYK"), "JPEG"),
        saved(Image.fromarray(np.asarray(drawn(LINE, mode="L", ink=90), np.uint16) * 257)),
        saved(drawn(LINE, mode="RGBA", ground=(0, 0, 0, 0))),
        saved(drawn(LINE, mode="RGBA", ground=(0, 0, 0, 0), ink="white")),
        *(
            saved(drawn(LINE).rotate(angle, Image.BICUBIC, True, fillcolor="white"))
            for angle in (4, 90, 180, 270)
        ),
        sideways(),
        saved(drawn(LINE, size=(3000, 4000))),
    ],
    ids=count(),
)
async def test_each_kind_of_picture_is_read(images, data):
    assert [phrase.text for phrase in (await images.read(Source(data))).phrases] == [LINE]


@pytest.mark.parametrize("angle", [-3, 90, 180])
async def test_a_turned_picture_is_painted_where_its_text_is_and_stays_turned(images, angle):
    image = drawn("Page one of the letter", LINE).rotate(angle, Image.BICUBIC, True, fillcolor="white")
    painted, _ = await repainted(images, saved(image), known=["mira@tolland-post.ch"])
    words = words_in(painted)
    assert Image.open(io.BytesIO(painted)).size == image.size
    assert "Write to" in words and "today" in words and not re.search("mira|toll|post|ch", words)


@pytest.mark.parametrize("size", [(1, 1), (2, 3000), (3000, 2), (64, 64)])
async def test_a_blank_picture_of_any_shape_keeps_its_size(images, size):
    painted, labels = await repainted(images, saved(Image.new("RGB", size, "teal")))
    assert Image.open(io.BytesIO(painted)).size == size and not labels


async def test_nothing_goes_along_but_the_visible_pixels(images):
    hidden = drawn("Mira Tolland").convert("RGBA")
    hidden.putalpha(0)
    text, exif, plain = PngImagePlugin.PngInfo(), Image.Exif(), drawn("Hello there")
    text.add_text("Author", "Tolland")
    exif[0x013B] = "Tolland"
    for data in (
        saved(plain, pnginfo=text, icc_profile=b"Tolland") + b"Tolland",
        saved(plain, "JPEG", exif=exif, comment="Tolland", xmp=b"Tolland", icc_profile=b"Tolland"),
        saved(plain, "GIF", save_all=True, append_images=[drawn("Mira Tolland")], comment="Tolland"),
        saved(hidden),
    ):
        painted, _ = await repainted(images, data)
        result = Image.open(io.BytesIO(painted))
        assert b"Tolland" not in painted and "Tolland" not in words_in(painted)
        assert result.mode == "RGB" and getattr(result, "n_frames", 1) == 1
        assert all(key.startswith("jfif") for key in result.info)


@pytest.mark.parametrize("kind", ["QRCode", "Code128", "DataMatrix", "PDF417"])
@pytest.mark.parametrize("inverted", [False, True])
async def test_codes_are_painted_out(images, kind, inverted):
    code = zxingcpp.create_barcode("mira@tolland-post.ch", getattr(zxingcpp.BarcodeFormat, kind))
    image = drawn("Scan this", size=(900, 400))
    image.paste(Image.fromarray(np.asarray(code.to_image(scale=3))), (20, 60))
    painted, labels = await repainted(images, saved(image.point(lambda v: 255 - v) if inverted else image))
    result = Image.open(io.BytesIO(painted)).convert("L")
    assert CODE in labels and "Scan this" in words_in(painted)
    assert not zxingcpp.read_barcodes(result) and not zxingcpp.read_barcodes(result.point(lambda v: 255 - v))


async def test_text_that_cannot_be_read_is_painted_out(images):
    one, other = (drawn("This line is sharp", line) for line in (LINE, "Oren Vask was born on 2 March 1984"))
    image = ImageChops.darker(one, other)
    painted, labels = await repainted(images, saved(image))
    assert labels == [ILLEGIBLE] and "This line is sharp" in words_in(painted)


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (b"", "is damaged"),
        (saved(drawn(LINE))[:900], "is damaged"),
        (saved(drawn(LINE), "TIFF"), "no PNG"),
        (png_of_size(60_000, 60_000), "larger than 36,000,000 pixels"),
        (png_of_size(7000, 7000), "larger than 36,000,000 pixels"),
        (png_of_size(1, 40_000), "32,768 on a side"),
        (bytes(MAX_BYTES + 1), "larger than 32 MiB"),
    ],
    ids=range(7),
)
async def test_bad_input_is_refused_with_its_cause(images, data, why):
    with pytest.raises(Unreadable, match=why):
        await images.read(Source(data))


@pytest.mark.parametrize("format", ["PNG", "JPEG", "WEBP", "GIF"])
def test_a_corrupted_file_decodes_or_is_unreadable(format):
    rng, whole, outcomes = random.Random(format), saved(drawn(LINE, size=(90, 40)), format), set()
    for _ in range(150):
        data = bytearray(whole)
        for _ in range(3):
            data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            outcomes.add(decode(Source(bytes(data))).mode)
        except Unreadable:
            outcomes.add("unreadable")
    assert {"unreadable"} <= outcomes <= {"RGB", "unreadable"}


async def test_one_process_serves_a_user_and_a_time_out_costs_one_picture(tmp_path):
    def processes():
        return subprocess.run(["pgrep", "-f", f"{tmp_path}/images"], capture_output=True).stdout.split()

    one, other = (ImageService(tmp_path / "no-host.sock", tmp_path) for _ in range(2))
    first, _ = await repainted(one, saved(drawn(LINE)))
    await other.read(Source(saved(drawn("Hello"))))
    (pid,) = map(int, processes())
    slow = asyncio.create_task(one.read(Source(saved(drawn(*[LINE * 4] * 100, size=(1500, 3500))))))
    await asyncio.sleep(1.5)
    os.kill(pid, signal.SIGALRM)
    with pytest.raises(Unreadable, match="more than 120 seconds"):
        await slow
    assert (await repainted(other, saved(drawn(LINE))))[0] == first
    one.close()
    other.close()
