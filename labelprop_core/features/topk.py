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
_ROUNDS, _NEIGHBOUR_WEIGHT = 2, 2.5
_SURE_SPECK = 0.8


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
    close = pixels[likelier_than(topk.reshape(-1, KEPT)[pixels, 1], _CLOSE_CALL)]
    for _ in range(_ROUNDS):
        classes, blended = np.empty((KEPT, len(close)), np.int32), np.empty((KEPT, len(close)), np.float32)
        _blend(topk, close, classes, blended)
        store_topk(close, classes, blended, topk)


@kernel
def _blend(topk: TopK, pixels: Pixels, classes: Array, blended: Array) -> None:
    height, width = topk.shape[:2]
    for place, pixel in enumerate(pixels):
        y, x = divmod(pixel, width)
        before = after = np.float32(0)
        for rank in range(KEPT):
            entry, theirs = topk[y, x, rank], np.uint32(0)
            for row in (max(y - 1, 0), y, min(y + 1, height - 1)):
                for column in (max(x - 1, 0), x, min(x + 1, width - 1)):
                    for other in (topk[row, column, 0], topk[row, column, 1]):
                        theirs += np.uint32((other >> 16) * (np.uint16(other) == np.uint16(entry)))
            classes[rank, place] = np.uint16(entry)
            blended[rank, place] = ((entry >> 16) + _NEIGHBOUR_WEIGHT / 9 * theirs) * (entry > WHOLE)
            before, after = before + np.float32(entry >> 16), after + blended[rank, place]
        # How sure the pixel is that it is any of its classes stays as it was.
        for rank in range(KEPT):
            blended[rank, place] *= before / after / WHOLE


def drop_specks(topk: TopK, pixels: Pixels, area: int) -> None:
    """Give islands of under `area` pixels to the runner-up, if they lie among `pixels` and are in doubt throughout."""
    _drop_specks(topk, pixels, np.zeros(topk.shape[:2], np.int32), np.empty((area + 9, 2), np.intp))


@kernel
def _drop_specks(topk: TopK, pixels: Pixels, visits: Array, island: Array) -> None:
    height, width = visits.shape
    for visit, pixel in enumerate(pixels):
        y, x = divmod(pixel, width)
        if visits[y, x] or topk[y, x, 0] >> 16 > _SURE_SPECK * WHOLE:
            continue
        name, done, count, is_speck = np.uint16(topk[y, x, 0]), 0, 1, True
        island[0, 0], island[0, 1], visits[y, x] = y, x, visit + 1
        while is_speck and done < count:
            y, x = island[done]
            done += 1
            for row in range(max(y - 1, 0), min(y + 2, height)):
                for column in range(max(x - 1, 0), min(x + 2, width)):
                    entry = topk[row, column, 0]
                    if np.uint16(entry) == name and visits[row, column] != visit + 1:
                        # A pixel that an earlier search reached belongs to a region that stayed.
                        is_speck &= visits[row, column] == 0 and entry >> 16 <= _SURE_SPECK * WHOLE
                        island[count, 0], island[count, 1], visits[row, column] = row, column, visit + 1
                        count += 1
            is_speck &= count + 9 < len(island)  # there is room for a pixel's neighbours
        for y, x in island[: count * is_speck]:
            first, second = topk[y, x, 0], topk[y, x, 1]
            if second > WHOLE:
                even = ((first >> 16) + (second >> 16)) // 2 << 16
                topk[y, x, 0], topk[y, x, 1] = even + (1 << 16) | second & WHOLE, even | first & WHOLE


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
