"""Votes: the three most likely classes of each pixel, as uint32 (height, width, 3), the likeliest first.

A vote's low 16 bits number a class within one span, and its high 16 bits hold that class's probability in 65535ths.
So the greater of two votes is the likelier, and ranking them needs no branch.
"""

from typing import Any

import cv2
import numpy as np

from ...labels.arrays import Array, Size
from ...labels.result import CERTAIN, FrameResult
from ...runtime.jit import helper, kernel

KEPT = 3
WHOLE = 65535
_CLOSE_CALL = 0.3  # the runner-up's probability
_NEIGHBOURS = np.delete(np.mgrid[-1:2, -1:2].reshape(2, 9, 1), 4, 1)
_NEIGHBOURS_SAY = 2.0


def empty_votes(size: Size) -> Array:
    return np.zeros((*size, KEPT), np.uint32)


def classes_of(votes: Array) -> Array:
    return votes.astype(np.uint16)


def shares_of(votes: Array) -> Array:
    return (votes >> 16) * np.float32(1 / WHOLE)


def leaders_of(votes: Array) -> Array:
    return classes_of(votes[..., 0])


def likelier_than(votes: Array, probability: float) -> Array:
    return votes > np.uint32(int(probability * WHOLE) << 16)


def votes_from_labels(labels: Array, size: Size) -> Array:
    """The share of each pixel of `size` that each class covers."""
    votes = empty_votes(size)
    _count_labels(labels, np.zeros(int(labels.max()) + 1, np.float32), votes)
    return votes


def resize_votes(votes: Array, size: Size) -> Array:
    if votes.shape[:2] == size:
        return votes
    return cv2.resize(votes.view(np.int32), size[::-1], interpolation=cv2.INTER_NEAREST_EXACT).view(np.uint32)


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
    spoken = votes.reshape(-1, KEPT).take(speakers((height, width), block), 0)
    whole_blocks = resize_votes(spoken, (spoken.shape[0] * block, spoken.shape[1] * block))
    return np.ascontiguousarray(whole_blocks[:height, :width])


@helper
def vote_for(number: Any, probability: Any) -> Any:
    return np.uint32(np.int32(probability * np.float32(WHOLE)) << 16 | number)


@helper
def ranked(first: Any, second: Any, third: Any, vote: Any) -> tuple[Any, Any, Any]:
    """The three best of three ranked votes and one more."""
    return max(first, vote), max(second, min(first, vote)), max(third, min(second, vote))


@kernel
def _count_labels(labels: Array, cover: Array, votes: Array) -> None:
    height, width = votes.shape[:2]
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
            first = second = third = np.uint32(0)
            for row in range(top, bottom):
                for column in range(left, right):
                    number = labels[row, column]
                    vote = vote_for(number, cover[number] / ((bottom - top) * (right - left)))
                    first, second, third = ranked(first, second, third, vote)
                    cover[number] = 0
            votes[y, x, 0], votes[y, x, 1], votes[y, x, 2] = first, second, third


@kernel
def cast_votes(pixels: Array, classes: Array, probabilities: Array, votes: Array) -> None:
    """Replace the votes of `pixels` (flat indices). `classes` has one column for each of them, or one for all."""
    count = len(pixels)
    first, second, third = np.zeros(count, np.uint32), np.zeros(count, np.uint32), np.zeros(count, np.uint32)
    for row in range(len(classes)):
        for place in range(count):
            number = max(classes[row, place] if classes.shape[1] > 1 else classes[row, 0], 0)
            vote = vote_for(number, probabilities[row, place])
            first[place], second[place], third[place] = ranked(first[place], second[place], third[place], vote)
    flat = votes.reshape(-1, KEPT)
    for place, pixel in enumerate(pixels):
        flat[pixel, 0], flat[pixel, 1], flat[pixel, 2] = first[place], second[place], third[place]


def settle_close_calls(votes: Array, pixels: Array) -> None:
    """Blend the close calls among `pixels` with their neighbours, or a contested area comes out as specks."""
    height, width = votes.shape[:2]
    flat = votes.reshape(-1, KEPT)
    close = pixels[likelier_than(flat[pixels, 1], _CLOSE_CALL)]
    rows, columns = np.divmod(close, width)
    around = np.clip(rows + _NEIGHBOURS[0], 0, height - 1) * width + np.clip(columns + _NEIGHBOURS[1], 0, width - 1)
    heard = np.stack([flat[:, rank][around] for rank in range(2)]).reshape(2 * len(around), -1)
    names, shares, own = classes_of(heard), shares_of(heard), flat[close].T
    theirs = np.stack([(shares * (names == name)).sum(0) for name in classes_of(own)]) / len(around)
    # How sure the pixel is that it is any of its classes stays as it was.
    blended = (shares_of(own) + _NEIGHBOURS_SAY * theirs) * (own > WHOLE)
    blended *= shares_of(own).sum(0) / blended.sum(0)
    cast_votes(close, classes_of(own).astype(np.int32, order="C"), np.ascontiguousarray(blended), votes)


def result_from_votes(index: int, votes: Array, ids: Array) -> FrameResult:
    planes = KEPT, *votes.shape[:2]
    result = FrameResult(index, np.empty(planes, np.uint16), np.empty(planes, np.uint8))
    _write_planes(votes.reshape(-1, KEPT), ids, result.ids.reshape(KEPT, -1), result.levels.reshape(KEPT, -1))
    return result


@kernel
def _write_planes(votes: Array, ids: Array, out_ids: Array, out_levels: Array) -> None:
    for pixel in range(len(votes)):
        left = CERTAIN
        for rank in range(KEPT):
            # Only paint is certain.
            level = min(((votes[pixel, rank] >> 16) + 128) // 257, left, CERTAIN - 1)
            left -= level
            out_ids[rank, pixel] = ids[np.uint16(votes[pixel, rank if level else 0])]
            out_levels[rank, pixel] = level
