"""The three classes whose paint lies nearest to each pixel, at a cost that does not grow with the classes."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..features.topk import KEPT, WHOLE, TopK, probabilities_of
from ..labels.arrays import Array, Colours
from ..runtime.jit import helper, kernel

# An entry here is a distance in `_STEPS` a pixel above a class number, so that the smaller entry is the nearer.
_STEPS = 16
_NONE = np.uint32(0xFFFFFFFF)
# By distance: a probability whose fourth root falls evenly with the distance's logarithm.
_CLOSENESS = (WHOLE * (1 - 0.1 * np.log1p(np.arange(WHOLE + 1) / _STEPS)) ** 4).astype(np.uint32) << 16


class Seeds(NamedTuple):
    """Painted pixels."""

    rows: NDArray[np.intp]
    columns: NDArray[np.intp]
    classes: NDArray[np.uint16]
    distances: NDArray[np.float32]  # that paths from them begin with, in pixels


def along_paths(colours: Colours, seeds: Seeds, flat: float, threshold: float, gain: float) -> TopK:
    """Closeness by geodesic distance. A step costs `flat`, and `gain` for each unit of contrast over `threshold`.

    The unit is the picture's mean contrast, so that dim footage fares as bright footage does.
    """
    nearest = np.full((*colours.shape[:2], KEPT), _NONE)
    unit = np.abs(np.diff(colours[::4].astype(np.int16), axis=1)).sum(2).mean() + 2 if colours.shape[1] > 1 else 1
    lengths = (_STEPS * gain * np.maximum(np.arange(766) / unit - threshold, 0)).astype(np.int32)
    _plant(*seeds, nearest)
    _scan(np.ascontiguousarray(colours), lengths, round(_STEPS * flat), nearest)
    return _as_topk(nearest)


def by_colour(colours: Colours, seeds: Seeds, pixels_a_level: float) -> TopK:
    """Closeness by the distance in colour plus that in space, whatever lies between."""
    nearest = np.full((*colours.shape[:2], KEPT), _NONE)
    painted = colours[seeds.rows, seeds.columns].T.astype(np.int32, order="C")
    places = np.array([seeds.rows, seeds.columns], np.int32)
    _compare(np.ascontiguousarray(colours), painted, places, seeds.classes, round(_STEPS / pixels_a_level), nearest)
    return _as_topk(nearest)


def log_distances(closeness: TopK) -> NDArray[np.float32]:
    """The logarithm of one plus the distance in pixels that each entry stands for, in the same shape."""
    return 10 * (1 - np.sqrt(np.sqrt(probabilities_of(closeness))))


def _as_topk(nearest: NDArray[np.uint32]) -> TopK:
    return (_CLOSENESS.take(nearest >> 16) | nearest & WHOLE) * (nearest != _NONE)


@helper
def _entry(distance: Any, number: Any) -> Any:
    return np.uint32(min(distance, WHOLE - 1) << 16 | number)


@helper
def _inserted(first: Any, second: Any, third: Any, entry: Any) -> tuple[Any, Any, Any]:
    """The three nearest distinct classes among three ranked entries and one that is nearer than the third."""
    if np.uint16(entry) == np.uint16(first):
        return min(first, entry), second, third
    if np.uint16(entry) == np.uint16(second):
        second = min(second, entry)
        return min(first, second), max(first, second), third
    return min(first, entry), min(second, max(first, entry)), max(second, entry)


@kernel
def _plant(rows: Array, columns: Array, classes: Array, distances: Array, nearest: Array) -> None:
    for seed in range(len(rows)):
        own, entry = nearest[rows[seed], columns[seed]], _entry(int(distances[seed] * _STEPS), classes[seed])
        if entry < own[2]:
            own[0], own[1], own[2] = _inserted(own[0], own[1], own[2], entry)


@kernel
def _scan(colours: Colours, lengths: Array, flat: int, nearest: Array) -> None:
    """Four raster scans find paths that turn back up to three times."""
    height, width = nearest.shape[:2]
    for scan in range(4):
        sign = 1 - 2 * (scan % 2)
        for y in range(height):
            row = y if sign > 0 else height - 1 - y
            for x in range(width):
                column = x if sign > 0 else width - 1 - x
                first, second, third = nearest[row, column, 0], nearest[row, column, 1], nearest[row, column, 2]
                for step in range(4):
                    r, c = row - sign * (step > 0), column - sign * (-1 if step == 3 else 0 if step == 1 else 1)
                    if 0 <= r < height and 0 <= c < width:
                        contrast = np.int32(0)
                        for channel in range(3):
                            contrast += abs(np.int32(colours[row, column, channel]) - np.int32(colours[r, c, channel]))
                        length = lengths[contrast] + (flat if step < 2 else flat * 3 // 2)
                        for rank in range(KEPT):
                            theirs = nearest[r, c, rank]
                            entry = _entry((theirs >> 16) + length, theirs & WHOLE)
                            if theirs == _NONE or entry >= third:
                                break
                            first, second, third = _inserted(first, second, third, entry)
                nearest[row, column, 0], nearest[row, column, 1], nearest[row, column, 2] = first, second, third


@kernel
def _compare(colours: Colours, painted: Array, places: Array, classes: Array, by_pixel: int, nearest: Array) -> None:
    for row in range(len(nearest)):
        for column in range(nearest.shape[1]):
            first, second, third = nearest[row, column, 0], nearest[row, column, 1], nearest[row, column, 2]
            for seed in range(len(classes)):
                distance = by_pixel * (abs(places[0, seed] - row) + abs(places[1, seed] - column))
                for channel in range(3):
                    distance += _STEPS * abs(painted[channel, seed] - np.int32(colours[row, column, channel]))
                entry = _entry(distance, classes[seed])
                if entry < third:
                    first, second, third = _inserted(first, second, third, entry)
            nearest[row, column, 0], nearest[row, column, 1], nearest[row, column, 2] = first, second, third
