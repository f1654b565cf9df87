"""Smooth arrays as byte planes of small differences, which the cache compresses to a quarter of their size."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import Array
from ..runtime.jit import kernel


def to_differences(values: NDArray[np.int16] | NDArray[np.uint8], shift: int = 0) -> NDArray[np.uint8]:
    """(bytes of a value, channels, height, width), from (height, width, channels) whose low `shift` bits are 0."""
    planes = np.empty((values.itemsize, values.shape[2], *values.shape[:2]), np.uint8)
    _difference(values, shift, planes)
    return planes


def from_differences(planes: NDArray[np.uint8], shift: int = 0) -> NDArray[Any]:
    values = np.empty((*planes.shape[2:], planes.shape[1]), np.int16 if len(planes) == 2 else np.uint8)
    _add_up(planes, shift, values)
    return values


@kernel
def _difference(values: Array, shift: int, planes: Array) -> None:
    for y in range(len(values)):
        for channel in range(values.shape[2]):
            last = np.int64(0)
            for x in range(values.shape[1]):
                rise = (np.int64(values[y, x, channel]) - (np.int64(values[y - 1, x, channel]) if y else 0)) >> shift
                gap, last = rise - last + 128, rise  # so that the high byte is mostly 0
                planes[-1, channel, y, x] = (gap >> 8) & 255
                planes[0, channel, y, x] = gap & 255


@kernel
def _add_up(planes: Array, shift: int, values: Array) -> None:
    for y in range(len(values)):
        for channel in range(values.shape[2]):
            rise = np.int64(0)
            for x in range(values.shape[1]):
                rise += np.int64(planes[0, channel, y, x]) + (np.int64(planes[-1, channel, y, x]) << 8) - 128
                values[y, x, channel] = (rise << shift) + (np.int64(values[y - 1, x, channel]) if y else 0)
