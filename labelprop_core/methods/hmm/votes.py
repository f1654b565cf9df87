"""The sums over patches and mappings that equations 8 to 10 share."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...labels.arrays import VOID, Array, Size
from ...labels.result import CERTAIN, FrameResult
from ...runtime.control import Control
from ...runtime.jit import helper, kernel
from ...runtime.parallel import parallel_map

CLASSES_KEPT = 4
_BAND = 64


class Links(NamedTuple):
    """q(T): where each patch of a frame may lie in a neighbouring frame. A deterministic mapping has 1x1 patches."""

    tops: NDArray[np.int32]  # int32, ascending: the first pixel row of each row of patches
    lefts: NDArray[np.int32]
    height: int
    width: int
    offsets: NDArray[np.int16]  # int16 (tops, lefts, mappings, 2), as (row, column)
    weights: NDArray[np.float32]  # float32 (tops, lefts, mappings), adding up to 1 for each patch

    def covering(self, size: Size) -> tuple[NDArray[np.intp], ...]:
        """The start and stop of the patch rows over each pixel row, then the same for the columns."""
        return tuple(
            np.searchsorted(starts, np.arange(length) + 1 - back)
            for starts, side, length in ((self.tops, self.height, size[0]), (self.lefts, self.width, size[1]))
            for back in (side, 0)
        )


def in_bands(count: int, work: Callable[[int, int], None], control: Control) -> None:
    """Call `work(first, last)` for short stretches of `count` rows, on all cores."""
    for _ in parallel_map(lambda first: work(first, min(first + _BAND, count)), range(0, count, _BAND)):
        control.check()


def gather(
    links: Links, ids: NDArray[np.uint16], values: NDArray[np.float32], planes: NDArray[np.float32], control: Control
) -> tuple[NDArray[np.uint16], NDArray[np.float32], NDArray[np.float32]]:
    """Average what the neighbour holds at T(v) over the patches that cover each pixel v, and over their mappings.

    `ids` and `values` are (height, width, CLASSES_KEPT), largest value first, and any other class has the value 0.
    `planes` is (height, width, 4). All three come back in the same form. Outside the frame, its edge is read.
    """
    averages = np.zeros_like(ids), np.zeros_like(values), np.empty_like(planes)
    covering = links.covering(ids.shape[:2])
    in_bands(len(ids), partial(_gather_rows, links, covering, (ids, values, planes), averages), control)
    return averages


@kernel
def _gather_rows(
    links: Links,
    covering: tuple[Array, ...],
    given: tuple[Array, ...],
    averages: tuple[Array, ...],
    first: int,
    last: int,
) -> None:
    ids, values, planes = given
    new_ids, new_values, new_planes = averages
    first_rows, last_rows, first_columns, last_columns = covering
    height, width = ids.shape[:2]
    totals, seen = np.zeros(VOID + 1, np.float32), np.empty(VOID + 1, np.uint16)
    room = len(links.lefts) * links.height * links.weights.shape[2]
    starts = np.empty(len(links.lefts) + 1, np.uint32)
    offsets, weights = np.empty((room, 2), np.int16), np.empty(room, np.float32)
    for row in range(first, last):
        _pool_rows(links, first_rows[row], last_rows[row], starts, offsets, weights)
        for column in range(width):
            count = 0
            mass = one = two = three = four = np.float32(0)
            for entry in range(starts[first_columns[column]], starts[last_columns[column]]):
                y = np.uint32(min(max(row + offsets[entry, 0], 0), height - 1))
                x = np.uint32(min(max(column + offsets[entry, 1], 0), width - 1))
                weight = weights[entry]
                mass += weight
                one += weight * planes[y, x, 0]
                two += weight * planes[y, x, 1]
                three += weight * planes[y, x, 2]
                four += weight * planes[y, x, 3]
                for rank in range(CLASSES_KEPT):
                    vote = weight * values[y, x, rank]
                    if vote <= 0:
                        break
                    count = _add(totals, seen, count, ids[y, x, rank], vote)
            for plane, total in enumerate((one, two, three, four)):
                new_planes[row, column, plane] = total / mass
            _keep_largest(totals, seen, count, float(1 / mass), new_ids, new_values, row, column)


@kernel
def largest_sums(
    ids: NDArray[np.uint16], values: NDArray[np.floating]
) -> tuple[NDArray[np.uint16], NDArray[np.float32]]:
    """Add up each pixel's values by class, and keep the largest sums, largest first."""
    height, width, given = ids.shape
    new_ids = np.zeros((height, width, CLASSES_KEPT), np.uint16)
    new_values = np.zeros((height, width, CLASSES_KEPT), np.float32)
    totals, seen = np.zeros(VOID + 1, np.float32), np.empty(VOID + 1, np.uint16)
    for row in range(height):
        for column in range(width):
            count = 0
            for rank in range(given):
                if values[row, column, rank] > 0:
                    count = _add(totals, seen, count, ids[row, column, rank], values[row, column, rank])
            _keep_largest(totals, seen, count, 1.0, new_ids, new_values, row, column)
    return new_ids, new_values


def as_result(index: int, ids: NDArray[np.uint16], probabilities: NDArray[np.floating]) -> FrameResult:
    """From (height, width, classes), likeliest first. Only the first is rounded up, so the sum stays within 1."""
    levels = np.moveaxis(probabilities, 2, 0) * CERTAIN
    levels[0] += 0.5
    return FrameResult(index, np.ascontiguousarray(np.moveaxis(ids, 2, 0)), np.ascontiguousarray(levels, np.uint8))


@helper
def _pool_rows(links: Links, first: int, last: int, starts: Array, offsets: Array, weights: Array) -> None:
    """List the mappings of these rows of patches, column by column, adding up those with the same offset."""
    count = starts[0] = 0
    for j in range(len(links.lefts)):
        for i in range(first, last):
            for mapping in range(links.weights.shape[2]):
                if links.weights[i, j, mapping] == 0:
                    continue
                down, right, entry = (
                    links.offsets[i, j, mapping, 0],
                    links.offsets[i, j, mapping, 1],
                    np.int64(starts[j]),
                )
                while entry < count and (offsets[entry, 0] != down or offsets[entry, 1] != right):
                    entry += 1
                if entry == count:
                    offsets[entry, 0], offsets[entry, 1], weights[entry] = down, right, 0
                    count += 1
                weights[entry] += links.weights[i, j, mapping]
        starts[j + 1] = count


@helper
def _add(totals: Array, seen: Array, count: int, class_id: int, vote: float) -> int:
    if totals[class_id] == 0:
        seen[count] = class_id
        count += 1
    totals[class_id] += vote
    return count


@helper
def _keep_largest(
    totals: Array, seen: Array, count: int, scale: float, ids: Array, values: Array, row: int, column: int
) -> None:
    """Move the largest totals into one pixel of `ids` and `values`, and clear the totals."""
    for position in range(count):
        class_id = seen[position]
        value, totals[class_id] = np.float32(totals[class_id] * scale), 0
        for rank in range(CLASSES_KEPT):
            if value > values[row, column, rank]:
                value, values[row, column, rank] = values[row, column, rank], value
                class_id, ids[row, column, rank] = ids[row, column, rank], class_id
