"""Judges the boxes on one screenshot by its pixels, and the painted file with a second OCR engine."""

import os
import subprocess
from collections import Counter
from difflib import SequenceMatcher

import numpy as np
from PIL import Image

from benchmarks.screenshots.pages import PLANTED

_INK = 64
"""A pixel that differs this much from its box's background is ink."""


def plain_text(page):
    """The page's text without marks, and the extent of each planted value in it."""
    extents = [(m.start() - 2 * n, m.end(1) - 2 * n - 1) for n, m in enumerate(PLANTED.finditer(page.text))]
    return PLANTED.sub(r"\1", page.text), extents


def hidden_in_text(text, extents, spans):
    hidden = {at for span in spans for at in range(span.start, span.end)}
    return [all(at in hidden for at in range(*extent) if text[at].isalnum()) for extent in extents]


def covered_shares(shot, boxes, subjects):
    """For each value or word, the share of its ink that lies under a box. None if it is off the screen."""
    grey = np.asarray(Image.open(shot.lossless).convert("L"), np.int16)
    painted = np.zeros(grey.shape, bool)
    for left, top, right, bottom in boxes:
        painted[max(top, 0) : bottom, max(left, 0) : right] = True
    for _, rectangles in subjects:
        ink = under = 0
        for left, top, right, bottom in rectangles:
            place = np.s_[top + 1 : bottom, left + 1 : right - 1]  # its neighbours' edges reach in a little
            if grey[place].size:
                marks = np.abs(grey[place] - np.median(grey[place])) > _INK
                ink, under = ink + marks.sum(), under + (marks & painted[place]).sum()
        yield under / ink if ink else None


def tesseract(picture):
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    command = ["tesseract", "-", "-", "--psm", "11"]
    return subprocess.run(
        command, input=picture, capture_output=True, check=True, env=environment
    ).stdout.decode()


def can_be_read(value, text):
    """Whether most of `value` stands in `text`."""
    value, text = "".join(value.lower().split()), "".join(text.lower().split())
    return SequenceMatcher(None, value, text, autojunk=False).find_longest_match().size >= 0.7 * len(value)


def words_read(shot, text):
    return Counter(
        {word: min(count, text.count(word)) for word, count in Counter(w for w, _ in shot.words).items()}
    )
