"""Votes: the three most likely classes of each pixel, as uint16 (height, width, 2, 3).

`[y, x, CLASS]` numbers classes within one span, and `[y, x, SHARE]` holds their probabilities in 65535ths.
"""

from typing import Any

import cv2
import numpy as np

from ...arrays import Array, Size
from ...jit import helper, kernel
from ...result import CERTAIN, FrameResult

CLASS, SHARE = 0, 1
KEPT = 3
WHOLE = 65535


def empty_votes(size: Size) -> Array:
    return np.zeros((*size, 2, KEPT), np.uint16)


def votes_from_labels(labels: Array, size: Size) -> Array:
    """The share of each pixel of `size` that each class covers."""
    votes = empty_votes(size)
    _count_labels(labels, np.zeros(int(labels.max()) + 1, np.float32), votes)
    return votes


def resize_votes(votes: Array, size: Size) -> Array:
    if votes.shape[:2] == size:
        return votes
    flat = votes.reshape(*votes.shape[:2], -1)
    return cv2.resize(flat, size[::-1], interpolation=cv2.INTER_NEAREST_EXACT).reshape(*size, 2, KEPT)


def leaders_of(votes: Array) -> Array:
    return cv2.extractChannel(votes.reshape(*votes.shape[:2], -1), CLASS * KEPT)


def borders(leaders: Array, window: int = 3) -> Array:
    """Where a window holds more than one class."""
    return cv2.morphologyEx(leaders, cv2.MORPH_GRADIENT, np.ones((window, window), np.uint8)) > 0


def overlap(numbers: Array, others: Array, classes: int) -> Array:
    """Each class's intersection over union."""
    both, one, other = (
        np.bincount(part.ravel(), minlength=classes) for part in (numbers[numbers == others], numbers, others)
    )
    return both / np.maximum(one + other - both, 1)


def speakers(size: Size, block: int) -> Array:
    """The flat index of the middle pixel of each block."""
    rows, columns = (np.minimum(np.arange(0, side, block) + block // 2, side - 1) for side in size)
    return rows[:, None] * size[1] + columns


def spread_over_blocks(votes: Array, block: int) -> Array:
    """Give every pixel the votes of its block's speaker."""
    height, width = votes.shape[:2]
    spoken = votes.reshape(-1, 2, KEPT).take(speakers((height, width), block), 0)
    whole_blocks = resize_votes(spoken, (spoken.shape[0] * block, spoken.shape[1] * block))
    return np.ascontiguousarray(whole_blocks[:height, :width])


@helper
def _insert(votes: Array, pixel: int, number: Any, probability: float) -> None:
    share = np.uint16(min(probability, 1) * WHOLE)
    for rank in range(KEPT):
        if share > votes[pixel, SHARE, rank]:
            share, votes[pixel, SHARE, rank] = votes[pixel, SHARE, rank], share
            number, votes[pixel, CLASS, rank] = votes[pixel, CLASS, rank], number


@kernel
def _count_labels(labels: Array, cover: Array, votes: Array) -> None:
    height, width = votes.shape[:2]
    flat = votes.reshape(-1, 2, KEPT)
    tall, wide = labels.shape[0] / height, labels.shape[1] / width
    for y in range(height):
        top = int(y * tall)
        bottom = min(max(top + 1, int((y + 1) * tall + 0.49)), labels.shape[0])
        for x in range(width):
            left = int(x * wide)
            right = min(max(left + 1, int((x + 1) * wide + 0.49)), labels.shape[1])
            for row in range(top, bottom):
                for column in range(left, right):
                    cover[labels[row, column]] += 1
            for row in range(top, bottom):
                for column in range(left, right):
                    number = np.int64(labels[row, column])
                    _insert(flat, y * width + x, number, cover[number] / ((bottom - top) * (right - left)))
                    cover[number] = 0


@kernel
def cast_votes(pixels: Array, classes: Array, probabilities: Array, votes: Array) -> None:
    """Replace the votes of `pixels` (flat indices). `classes` has one row for each of them, or one for all."""
    flat = votes.reshape(-1, 2, KEPT)
    for row in range(len(pixels)):
        pixel, names = pixels[row], min(row, len(classes) - 1)
        for rank in range(KEPT):
            flat[pixel, CLASS, rank], flat[pixel, SHARE, rank] = max(classes[names, 0], 0), 0
        for column in range(classes.shape[1]):
            if classes[names, column] >= 0 and probabilities[row, column] * WHOLE > flat[pixel, SHARE, KEPT - 1]:
                _insert(flat, pixel, classes[names, column], probabilities[row, column])


def result_from_votes(index: int, votes: Array, ids: Array) -> FrameResult:
    planes = KEPT, *votes.shape[:2]
    result = FrameResult(index, np.empty(planes, np.uint16), np.empty(planes, np.uint8))
    _write_planes(votes.reshape(-1, 2, KEPT), ids, result.ids.reshape(KEPT, -1), result.levels.reshape(KEPT, -1))
    return result


@kernel
def _write_planes(votes: Array, ids: Array, out_ids: Array, out_levels: Array) -> None:
    for pixel in range(len(votes)):
        left = CERTAIN
        for rank in range(KEPT):
            # Only paint is certain.
            level = min((votes[pixel, SHARE, rank] + 128) // 257, left, CERTAIN - 1)
            left -= level
            out_ids[rank, pixel] = ids[votes[pixel, CLASS, rank if level else 0]]
            out_levels[rank, pixel] = level
