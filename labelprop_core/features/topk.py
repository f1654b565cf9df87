"""Top-k probabilities: the three likeliest classes of each pixel, the likeliest first.

Each entry is a uint32. Its low 16 bits number a class within one span, and its high 16 bits hold that class's
probability in 65535ths. So the greater of two entries is the likelier, and ranking them needs no branch.
"""

from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import Array, ClassIds, ClassMap, Mask, Pixels, Size
from ..labels.result import CERTAIN, FrameResult
from ..runtime.jit import helper, kernel

TopK: TypeAlias = NDArray[np.uint32]  # (height, width, KEPT), or any part of that

KEPT = 3
WHOLE = 65535
NO_TOPK: TopK = np.zeros((0, 0, KEPT), np.uint32)  # stands for a source that is absent
_CLOSE_CALL = 0.3  # the runner-up's probability
_NEIGHBOURS = np.delete(np.mgrid[-1:2, -1:2].reshape(2, 9, 1), 4, 1)
_NEIGHBOUR_WEIGHT = 2.0


def empty_topk(size: Size) -> TopK:
    return np.zeros((*size, KEPT), np.uint32)


def classes_of(topk: TopK) -> NDArray[np.uint16]:
    return topk.astype(np.uint16)


def probabilities_of(topk: TopK) -> NDArray[np.float32]:
    return (topk >> 16) * np.float32(1 / WHOLE)


def labels_of(topk: TopK) -> ClassMap:
    return classes_of(topk[..., 0])


def likelier_than(topk: TopK, probability: float) -> Mask:
    return topk > np.uint32(int(probability * WHOLE) << 16)


def topk_from_labels(labels: ClassMap, size: Size) -> TopK:
    """The share of each pixel of `size` that each class covers."""
    topk = empty_topk(size)
    _count_labels(labels, np.zeros(int(labels.max()) + 1, np.float32), topk)
    return topk


def topk_from_planes(probabilities: NDArray[np.float32]) -> TopK:
    """From every class's probability, (classes, height, width)."""
    topk, by_pixel = (
        empty_topk(probabilities.shape[1:]),
        np.ascontiguousarray(probabilities).reshape(len(probabilities), -1),
    )
    store_topk(np.arange(by_pixel.shape[1]), np.arange(len(by_pixel), dtype=np.int32)[:, None], by_pixel, topk)
    return topk


def resize_topk(topk: TopK, size: Size) -> TopK:
    if topk.shape[:2] == size:
        return topk
    return cv2.resize(topk.view(np.int32), size[::-1], interpolation=cv2.INTER_NEAREST_EXACT).view(np.uint32)


def borders(labels: ClassMap, window: int = 3) -> Mask:
    """Where a window holds more than one class."""
    return cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, np.ones((window, window), np.uint8)) > 0


def overlap(numbers: ClassMap, others: ClassMap, classes: int) -> NDArray[np.float64]:
    """Each class's intersection over union."""
    both, one, other = (
        np.bincount(part.ravel(), minlength=classes) for part in (numbers[numbers == others], numbers, others)
    )
    return both / np.maximum(one + other - both, 1)


def block_centres(size: Size, block: int) -> Pixels:
    """The flat index of the middle pixel of each block."""
    rows, columns = (np.minimum(np.arange(0, side, block) + block // 2, side - 1) for side in size)
    return rows[:, None] * size[1] + columns


def fill_blocks(topk: TopK, block: int) -> TopK:
    """Give every pixel the entries of its block's centre."""
    height, width = topk.shape[:2]
    centres = topk.reshape(-1, KEPT).take(block_centres((height, width), block), 0)
    whole_blocks = resize_topk(centres, (centres.shape[0] * block, centres.shape[1] * block))
    return np.ascontiguousarray(whole_blocks[:height, :width])


@helper
def pack_entry(number: Any, probability: Any) -> Any:
    return np.uint32(np.int32(probability * np.float32(WHOLE)) << 16 | number)


@helper
def ranked(first: Any, second: Any, third: Any, entry: Any) -> tuple[Any, Any, Any]:
    """The three best of three ranked entries and one more."""
    return max(first, entry), max(second, min(first, entry)), max(third, min(second, entry))


@kernel
def _count_labels(labels: ClassMap, cover: Array, topk: TopK) -> None:
    height, width = topk.shape[:2]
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
                    entry = pack_entry(number, cover[number] / ((bottom - top) * (right - left)))
                    first, second, third = ranked(first, second, third, entry)
                    cover[number] = 0
            topk[y, x, 0], topk[y, x, 1], topk[y, x, 2] = first, second, third


@kernel
def store_topk(pixels: Pixels, classes: NDArray[np.int32], probabilities: NDArray[np.float32], topk: TopK) -> None:
    """Replace the entries of `pixels` (flat indices). `classes` has one column for each of them, or one for all."""
    count = len(pixels)
    first, second, third = np.zeros(count, np.uint32), np.zeros(count, np.uint32), np.zeros(count, np.uint32)
    for row in range(len(classes)):
        for place in range(count):
            number = max(classes[row, place] if classes.shape[1] > 1 else classes[row, 0], 0)
            entry = pack_entry(number, probabilities[row, place])
            first[place], second[place], third[place] = ranked(first[place], second[place], third[place], entry)
    flat = topk.reshape(-1, KEPT)
    for place, pixel in enumerate(pixels):
        flat[pixel, 0], flat[pixel, 1], flat[pixel, 2] = first[place], second[place], third[place]


def smooth_close_calls(topk: TopK, pixels: Pixels) -> None:
    """Blend the close calls among `pixels` with their neighbours, or a contested area comes out as specks."""
    height, width = topk.shape[:2]
    flat = topk.reshape(-1, KEPT)
    close = pixels[likelier_than(flat[pixels, 1], _CLOSE_CALL)]
    rows, columns = np.divmod(close, width)
    around = np.clip(rows + _NEIGHBOURS[0], 0, height - 1) * width + np.clip(columns + _NEIGHBOURS[1], 0, width - 1)
    integers = np.stack([flat[:, rank][around] for rank in range(2)]).reshape(2 * len(around), -1)
    names, shares, own = classes_of(integers), probabilities_of(integers), flat[close].T
    theirs = np.stack([(shares * (names == name)).sum(0) for name in classes_of(own)]) / len(around)
    # How sure the pixel is that it is any of its classes stays as it was.
    blended = (probabilities_of(own) + _NEIGHBOUR_WEIGHT * theirs) * (own > WHOLE)
    blended *= probabilities_of(own).sum(0) / blended.sum(0)
    store_topk(close, classes_of(own).astype(np.int32, order="C"), np.ascontiguousarray(blended), topk)


def result_from_topk(index: int, topk: TopK, ids: ClassIds) -> FrameResult:
    planes = KEPT, *topk.shape[:2]
    result = FrameResult(index, np.empty(planes, np.uint16), np.empty(planes, np.uint8))
    _write_planes(topk.reshape(-1, KEPT), ids, result.ids.reshape(KEPT, -1), result.levels.reshape(KEPT, -1))
    return result


@kernel
def _write_planes(topk: TopK, ids: Array, out_ids: Array, out_levels: Array) -> None:
    for pixel in range(len(topk)):
        left = CERTAIN
        for rank in range(KEPT):
            # Only paint is certain.
            level = min(((topk[pixel, rank] >> 16) + 128) // 257, left, CERTAIN - 1)
            left -= level
            out_ids[rank, pixel] = ids[np.uint16(topk[pixel, rank if level else 0])]
            out_levels[rank, pixel] = level
