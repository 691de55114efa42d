"""The image service's part of a render."""

from pathlib import Path

from agentctl.base.paths import Paths
from agentctl.host import layout
from agentctl.host.rendering.units import add_units
from agentctl.host.resources import Desired, File
from agentctl.host.templating import fill
from agentctl.images.protocol import MEMORY_BYTES


def add_images(want: Desired, paths: Paths, python: Path) -> None:
    part = next((name for name in want.parts if name.startswith("images-")), "images")
    want.files[paths.units / layout.SLICE] = File(fill(layout.SLICE))
    libraries = layout.staged(paths) / part
    add_units(want, layout.IMAGE_UNITS, paths, python=python, libraries=libraries, memory=MEMORY_BYTES)
