"""Renders the pages in Chromium, and keeps each screenshot with the boxes of its words."""

import io
import json
import shutil
import zlib
from pathlib import Path
from typing import NamedTuple

from PIL import Image
from playwright.sync_api import sync_playwright

from benchmarks.screenshots import pages

CACHE = Path.home() / f".cache/agentctl-dev/screenshots/{zlib.crc32(Path(pages.__file__).read_bytes()):08x}"
_BOXES = """(scale) => {
  const boxes = (range) => [...range.getClientRects()].filter((r) => r.width && r.top < innerHeight)
    .map((r) => [r.left, r.top, r.right, r.bottom].map((x) => Math.round(x * scale)));
  const values = [...document.querySelectorAll(".planted")].map((e) => [e.textContent, boxes(e)]);
  const words = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    if (node.parentElement.closest(".planted")) continue;
    for (const match of node.data.matchAll(/\\w{2,}/g)) {
      const range = new Range();
      range.setStart(node, match.index);
      range.setEnd(node, match.index + match[0].length);
      words.push([match[0], boxes(range)]);
    }
  }
  return {values, words};
}"""


class Shot(NamedTuple):
    """A page's screenshot, with the boxes of its values and words."""

    page: pages.Page
    file: Path
    lossless: Path
    values: list
    """Each planted value and its boxes, in the order of the page's text."""
    words: list


def _render(missing):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        size = {"width": 1440, "height": 900}
        tabs = {scale: browser.new_page(viewport=size, device_scale_factor=scale) for scale in (1, 2)}
        for page in missing:
            tab, stem = tabs[page.scale], CACHE / page.name
            tab.set_content(page.html)
            png = tab.screenshot(path=stem.with_suffix(".png"))
            if page.jpeg:
                Image.open(io.BytesIO(png)).convert("RGB").save(stem.with_suffix(".jpg"), quality=80)
            stem.with_suffix(".json").write_text(json.dumps(tab.evaluate(_BOXES, page.scale)))


def shots(numbers):
    wanted = [(page, CACHE / page.name) for page in map(pages.page, numbers)]
    CACHE.mkdir(parents=True, exist_ok=True)
    if missing := [page for page, stem in wanted if not stem.with_suffix(".json").exists()]:
        _render(missing)
    return [
        Shot(
            page,
            stem.with_suffix(".jpg" if page.jpeg else ".png"),
            stem.with_suffix(".png"),
            **json.loads(stem.with_suffix(".json").read_text()),
        )
        for page, stem in wanted
    ]
