"""Plain measurements of where a picture has ink. They make the OCR's rough boxes exact, and save it work."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from agentctl.images.protocol import Box

Pixels = NDArray[Any]

_NOISE = 28
"""JPEG's ringing stays below this difference in brightness."""
_CELL_GAP = 1.5
"""In heights of the line. A wider gap ends a phrase."""


class PhraseInk(NamedTuple):
    """Where one phrase has ink, within a crop."""

    top: int
    bottom: int
    marks: list[tuple[int, int]]
    """The start and end of each stretch of inked columns."""


def runs(marks: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The start and end of each stretch of True."""
    edges = np.flatnonzero(np.diff(marks, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def contrast(pixels: Pixels) -> Pixels:
    """How much each pixel differs from its neighbours, in the colour where that is most."""
    red, green, blue = cv2.split(cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)))
    return cv2.max(cv2.max(red, green), blue)


def letter_height(edges: Pixels) -> float:
    """That of the smaller letters, in pixels."""
    _, _, stats, _ = cv2.connectedComponentsWithStats((edges > 2 * _NOISE).view(np.uint8))
    heights = stats[1:, cv2.CC_STAT_HEIGHT]
    heights = heights[(heights >= 6) & (stats[1:, cv2.CC_STAT_WIDTH] >= 4)]
    return float(np.percentile(heights, 10)) if len(heights) else 0


def overlooked(edges: Pixels, letter: float, found: list[Box]) -> list[Box]:
    """Ink outside `found` that is shaped like a word, or hangs under a line as the end of one that wraps."""
    marks, under = (edges > _NOISE).view(np.uint8), np.zeros(edges.shape, bool)
    for left, top, right, bottom in found:
        marks[max(top - 2, 0) : bottom + 3, max(left - 2, 0) : right + 3] = 0
        under[max(bottom, 0) : 2 * bottom - top, max(left - 3, 0) : left + bottom - top] = True
    words = cv2.morphologyEx(marks, cv2.MORPH_CLOSE, np.ones((1, round(letter) | 1), np.uint8))
    stats = cv2.connectedComponentsWithStats(words)[2][1:]
    stats = stats[(stats[:, 3] >= 0.8 * letter) & (stats[:, 3] <= 4 * letter) & (stats[:, 2] >= 0.4 * letter)]
    return [
        Box(left, top - 1, left + across, top + down + 1)
        for left, top, across, down, area in stats.tolist()
        if area > 0.4 * across * down and (across > 2.5 * down or under[top, left])
    ]


def busy_rows(pixels: Pixels, margin: int) -> NDArray[np.intp]:
    """The rows within `margin` of a change. The others are blank, or only carry on vertical rules."""
    changes = np.zeros(len(pixels), np.uint8)
    if len(pixels) > 1:
        changes[1:] = cv2.absdiff(pixels[1:], pixels[:-1]).reshape(len(pixels) - 1, -1).max(axis=1) > 8
    return np.flatnonzero(cv2.dilate(changes, np.ones((2 * margin + 1, 1), np.uint8)))


def _without_rules(grey: Pixels, height: int) -> Pixels:
    """Each pixel's contrast with the background, less that of lines and panels larger than a letter."""
    difference = cv2.absdiff(grey, np.full_like(grey, np.median(grey)))
    kernels = (np.ones((1, 2 * height + 1), np.uint8), np.ones((round(1.15 * height) | 1, 1), np.uint8))
    across, down = (cv2.morphologyEx(difference, cv2.MORPH_OPEN, kernel) for kernel in kernels)
    return cv2.subtract(difference, cv2.max(across, down))


def phrase_inks(crop: Pixels, height: int) -> list[PhraseInk]:
    """The phrases of the line, about `height` high, that runs through the middle of `crop`."""
    strength = _without_rules(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), height)
    threshold = np.clip(cv2.threshold(strength, 0, 1, cv2.THRESH_OTSU)[0], 8, 1.5 * _NOISE)
    _, _, stats, _ = cv2.connectedComponentsWithStats((strength > threshold).view(np.uint8))
    left, top, across, down, _ = stats[1:].T
    right, bottom, middle = left + across, top + down, len(crop) / 2
    central = (top < middle + 0.1 * height) & (bottom > middle - 0.1 * height)
    if not central.any():
        return []
    # Dots, accents and underscores lie a little above and below. What lies further is another line's.
    upper, lower = np.percentile(top[central], 10), np.percentile(bottom[central], 90)
    reach = 0.35 * max(lower - upper, 0.5 * height)
    own = central | ((top >= upper - reach) & (bottom <= lower + reach) & (across * down > 1))
    columns = np.zeros(crop.shape[1], bool)
    for start, end in zip(left[own], right[own], strict=True):
        columns[start:end] = True
    groups: list[list[tuple[int, int]]] = []
    for mark in runs(columns):
        if not groups or mark[0] - groups[-1][-1][1] > _CELL_GAP * max(lower - upper, 0.4 * height):
            groups.append([])
        groups[-1].append(mark)
    members = [own & (left >= marks[0][0]) & (right <= marks[-1][1]) for marks in groups]
    return [
        PhraseInk(int(top[inside].min()), int(bottom[inside].max()), marks)
        for marks, inside in zip(groups, members, strict=True)
        if (inside & central).any()
    ]


def room_after(pixels: Pixels, right: int, top: int, bottom: int) -> int:
    strip = pixels[max(top, 0) : bottom, right + 2 : right + 2 + 60 * (bottom - top)].astype(np.int16)
    if not strip.size:
        return 0
    changed = np.abs(np.median(strip, axis=0) - np.median(strip[:, :3], axis=(0, 1))).max(axis=1) > 10
    return int(changed.argmax()) if changed.any() else len(changed)
