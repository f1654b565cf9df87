"""The exhaustive search for each patch's closest matches in colour."""

import numpy as np
from numpy.typing import NDArray

from ...labels.arrays import Array, Picture, Size
from ...runtime.control import Control
from ...runtime.jit import kernel

MATCHES = 4
_BAND = 16  # rows of patches that are searched together, so that their scratch arrays stay in the processor's cache
_INDEX_BITS = 11
_WORST_COST = (1 << (31 - _INDEX_BITS)) - 2
MAX_OFFSETS = 1 << _INDEX_BITS


def window_offsets(window: Size) -> NDArray[np.int16]:
    """Every (row, column) offset of a search window, shortest first, so that a tie goes to the smaller motion."""
    offsets = np.indices(window).reshape(2, -1).T - np.array(window) // 2
    return offsets[np.argsort((offsets**2).sum(1), kind="stable")].astype(np.int16)


def closest_matches(
    picture: Picture,
    other: Picture,
    tops: NDArray[np.int32],
    lefts: NDArray[np.int32],
    patch: Size,
    offsets: NDArray[np.int16],
    control: Control,
) -> NDArray[np.integer]:
    """For each patch, the positions in `offsets` with the least squared difference: (tops, lefts, MATCHES).

    Only matches that lie wholly inside `other` count. Where there are too few, the rest are -1.
    """
    here, there = (np.ascontiguousarray(image.transpose(2, 0, 1), np.float32) for image in (picture, other))
    bands = []
    for first in range(0, len(tops), _BAND):
        control.check()
        keys = _search_band(here, there, tops[first : first + _BAND], *patch, offsets)[..., lefts]
        bands.append(np.where(keys >> _INDEX_BITS > _WORST_COST, -1, keys & (MAX_OFFSETS - 1)))
    return np.ascontiguousarray(np.concatenate(bands).transpose(0, 2, 1), np.int16)


@kernel
def _search_band(here: Array, there: Array, tops: Array, patch_height: int, patch_width: int, offsets: Array) -> Array:
    """The smallest keys of the patches at every column. A key is a cost and an offset's position in one integer.

    The inner loops run over plain slices, which is what lets the compiler vectorise them.
    """
    height, width = here.shape[1:]
    top, bottom = tops[0], tops[-1] + patch_height
    keys = np.full((len(tops), MATCHES, width), np.iinfo(np.int32).max, np.int32)
    running = np.zeros((bottom - top + 1, width), np.float32)
    columns, costs = np.empty(width, np.float32), np.empty(width, np.float32)
    rivals = np.empty(width, np.int32)
    for position in range(len(offsets)):
        down, right = offsets[position]
        start, stop = max(0, -right), min(width, width - right)
        span, patches = stop - start, stop - start - patch_width + 1
        first, last = max(top, -down), min(bottom, height - down)
        if patches <= 0 or first >= last:
            continue
        running[first - top] = 0
        for row in range(first, last):
            above, below = running[row - top], running[row - top + 1]
            red, green, blue = here[0, row, start:], here[1, row, start:], here[2, row, start:]
            y, x = row + down, start + right
            red2, green2, blue2 = there[0, y, x:], there[1, y, x:], there[2, y, x:]
            for i in range(span):
                r, g, b = red[i] - red2[i], green[i] - green2[i], blue[i] - blue2[i]
                below[i] = above[i] + r * r + g * g + b * b
        for band_row, row in enumerate(tops):
            if row < first or row + patch_height > last:
                continue
            above, below = running[row - top], running[row - top + patch_height]
            for i in range(span):
                costs[i] = columns[i] = below[i] - above[i]
            for shift in range(1, patch_width):
                shifted = columns[shift:]
                for i in range(patches):
                    costs[i] += shifted[i]
            for i in range(patches):
                rivals[i] = np.int32(min(costs[i], np.float32(_WORST_COST))) << _INDEX_BITS | position
            for rank in range(MATCHES):
                held = keys[band_row, rank, start:]
                for i in range(patches):
                    held[i], rivals[i] = min(held[i], rivals[i]), max(held[i], rivals[i])
    return keys
