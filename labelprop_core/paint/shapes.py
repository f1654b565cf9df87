"""Brush strokes and polygons. A pixel belongs to a shape when its centre does."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..labels.arrays import Array, Size
from .region import Point, Region


def _box(points: Array, margin: float, size: Size) -> tuple[range, range]:
    low = np.clip(np.floor(points.min(0) - margin), 0, size).astype(int)
    high = np.clip(np.floor(points.max(0) + margin) + 1, 0, size).astype(int)
    return range(low[0], high[0]), range(low[1], high[1])


def brush(points: Sequence[Point] | Array, radius: float, size: Size) -> Region:
    """Everything within `radius` of the line through the points, and at least an unbroken line of single pixels.

    Drawing a stroke two points at a time gives the same pixels as drawing it whole.
    """
    path = np.asarray(points, float).reshape(-1, 2)
    if not len(path):
        return Region.empty()
    rows, columns = _box(path, radius, size)
    mask = np.zeros((len(rows), len(columns)), bool)
    corner = np.array([rows.start, columns.start])
    for start, end in pairwise(path if len(path) > 1 else path[[0, 0]]):
        # Short pieces keep the boxes of a long diagonal small.
        pieces = int(np.abs(end - start).min() // max(64, 2 * radius)) + 1
        for piece in pairwise(np.linspace(start, end, pieces + 1)):
            near_rows, near_columns = _box(np.array(piece), radius, size)
            box = tuple(
                slice(near.start - at, near.stop - at)
                for near, at in zip((near_rows, near_columns), corner, strict=True)
            )
            mask[box] |= _near_line(near_rows, near_columns, start, end, radius)
        if radius < 1:
            line = np.floor(np.linspace(start, end, int(np.abs(end - start).max()) + 2)).astype(int) - corner
            mask[tuple(line[((line >= 0) & (line < mask.shape)).all(1)].T)] = True
    return Region(rows.start, columns.start, mask)


def _near_line(rows: range, columns: range, start: Array, end: Array, radius: float) -> Array:
    down = (np.arange(rows.start, rows.stop)[:, None] + 0.5 - start[0]).astype(np.float32)
    across = (np.arange(columns.start, columns.stop) + 0.5 - start[1]).astype(np.float32)
    rise, run = (end - start).tolist()
    scale = 1 / max(rise * rise + run * run, 1e-12)  # a segment may have next to no length
    along = np.clip(down * (rise * scale) + across * (run * scale), 0, 1)
    return np.square(down - along * rise) + np.square(across - along * run) <= radius * radius


def polygon(points: Sequence[Point] | Array, size: Size) -> Region:
    """The inside of a closed outline. A lasso that runs past its start, or loops twice, leaves no hole."""
    corners = np.asarray(points, float).reshape(-1, 2)
    if len(corners) < 3:
        return Region.empty()
    rows, columns = _box(corners, 0, size)
    starts, ends = corners, np.roll(corners, -1, 0)
    first, last = (np.clip(np.ceil(side[:, 0] - 0.5), rows.start, rows.stop).astype(int) for side in (starts, ends))
    # One entry for each crossing of an edge with a row of pixel centres.
    lengths = np.abs(last - first)
    edge = np.repeat(np.arange(len(corners)), lengths)
    row = np.minimum(first, last)[edge] + np.arange(len(edge)) - (np.cumsum(lengths) - lengths)[edge]
    rise, run = (ends - starts)[edge].T
    crossing = starts[edge, 1] + (row + 0.5 - starts[edge, 0]) * run / rise
    column = np.clip(np.ceil(crossing - 0.5), columns.start, columns.stop).astype(int)
    winding = np.zeros((len(rows), len(columns) + 1), np.int8)
    np.add.at(winding, (row - rows.start, column - columns.start), np.sign(rise).astype(np.int8))
    return Region(rows.start, columns.start, winding[:, :-1].cumsum(1, np.int8) != 0)
