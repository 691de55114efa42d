"""Pictures of text, and one image service for all the tests that read them."""

import base64
import io
import re
from contextlib import closing
from functools import cache

import pytest
from PIL import Image, ImageDraw, ImageFont

from agentctl.images.client import ImageService
from agentctl.images.protocol import Source

_BASE64_IMAGE = re.compile(rb"(?:iVBORw0KGgo|/9j/)[A-Za-z0-9+/=]+")


def drawn(*lines, size=(640, 160), mode="RGB", ground="white", ink="black"):
    """A tab in a line starts a column."""
    image = Image.new(mode, size, ground)
    for row, line in enumerate(lines):
        for column, cell in enumerate(line.split("\t")):
            ImageDraw.Draw(image).text(
                (12 + 230 * column, 12 + 34 * row), cell, ink, ImageFont.load_default(20)
            )
    return image


def saved(image, format="PNG", **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def pictures_in(raw):
    """Each PNG and JPEG in a request's bytes."""
    return [base64.b64decode(data) for data in _BASE64_IMAGE.findall(raw)]


@cache
def _reader():
    from agentctl.images.server.ocr import Reader

    return Reader()


def reading_of(data):
    import numpy as np

    from agentctl.images.server.decode import decode

    return _reader().read(np.asarray(decode(Source(data))))


def words_in(data):
    """What a provider could read there."""
    return " ".join(phrase.text for phrase in reading_of(data).phrases)


@pytest.fixture(scope="session")
def _image_records(tmp_path_factory):
    return tmp_path_factory.mktemp("images")


@pytest.fixture
def images(_image_records):
    """The process lingers after a test, so the next one finds it running."""
    with closing(ImageService(_image_records / "no-host.sock", _image_records)) as service:
        yield service
