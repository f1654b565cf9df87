"""An object's shape and colours on a small grid that moves and grows with it.

The grid keeps the parts that are hidden for now, as the layers of Tao, Sawhney and Kumar do ("Object tracking with
Bayesian estimation of dynamic layer representations", 2002). Its size is fixed, so each object costs the same.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import Array
from ..runtime.jit import helper, kernel, step
from .view import STUFF, Owners, Things

SIDE, INNER = 48, 32  # cells across the grid, and across the object when the grid is laid on it
MIDDLE = (SIDE - 1) / 2
# The channels. From 0 to 1: the cell is part of the object, was lately seen to be, and was lately a class without
# objects. Then its distance from the shape in cells, below 0 inside, and three opponent colours, below 0 if unknown.
SHAPE, SEEN, CLEAR, DISTANCE, COLOUR = range(5)
CHANNELS = COLOUR + 3

Grids: TypeAlias = NDArray[np.float32]  # (objects, SIDE, SIDE, CHANNELS)
Poses: TypeAlias = NDArray[np.float32]  # (objects, 4): the grid's centre as x and y, and a cell's width and height
Slots: TypeAlias = NDArray[np.intp]  # rows of those

_GROWING, _SHRINKING, _RECOLOURING = 0.35, 0.25, 0.4  # how fast the grid follows what is seen
_WHOLLY_SEEN = 0.75  # with less of an object in sight, the rest is taken to be hidden rather than gone
_COVERED_STEP = 0.4  # distance grows this slowly where another thing, or the frame's edge, may hide more of the object


@helper
def blur_level(pose: Any) -> int:
    """Which of `View.blurred` suits the cells."""
    cell = np.sqrt(pose[2] * pose[3])
    return int(cell > 1.5) + int(cell > 4)


@helper
def colour_gap(cell: Any, colours: Any, row: int, column: int) -> Any:
    gap = np.float32(0)
    for channel in range(3):
        gap += abs(cell[COLOUR + channel] - np.float32(colours[row, column, channel]))
    return gap


@kernel
def observe(
    grids: Grids, poses: Poses, slots: Slots, owners: Owners, things: Things, blurred: Array, seen_shares: Array
) -> None:
    """Learn from one frame. It sets the share of each shape that is in sight. An empty grid takes all that it sees."""
    height, width = owners.shape
    found = np.empty((SIDE, SIDE), np.int8)
    for slot in slots:
        grid, pose = grids[slot], poses[slot]
        colours, whole, seen = blurred[blur_level(pose)], 0.0, 0.0
        rows = np.rint(pose[1] + (np.arange(SIDE) - MIDDLE) * pose[3]).astype(np.int64)
        columns = np.rint(pose[0] + (np.arange(SIDE) - MIDDLE) * pose[2]).astype(np.int64)
        for v, row in enumerate(rows):
            for u, column in enumerate(columns):
                inside = 0 <= row < height and 0 <= column < width
                own = inside and owners[row, column] == slot
                found[v, u] = 1 if own else -1 if inside and things[row, column] == STUFF else 0
                if grid[v, u, SHAPE] > 0.5:
                    whole += 1
                    seen += own
        fresh = whole == 0
        seen_shares[slot] = 1 if fresh else seen / whole
        growing, shrinking = 1 if fresh else _GROWING, _SHRINKING * (seen_shares[slot] > _WHOLLY_SEEN)
        for v, row in enumerate(rows):
            for u, column in enumerate(columns):
                cell, own, clear = grid[v, u], found[v, u] > 0, found[v, u] < 0
                cell[SHAPE] += own * growing * (1 - cell[SHAPE]) - clear * shrinking * cell[SHAPE]
                cell[SEEN] += (1 if fresh else 0.6) * (own - cell[SEEN])
                cell[CLEAR] += (1 if fresh else 0.5 if own or clear else 0.1) * (clear - cell[CLEAR])
                if own:
                    rate = 1 if cell[COLOUR] < 0 else _RECOLOURING
                    for channel in range(3):
                        cell[COLOUR + channel] += rate * (colours[row, column, channel] - cell[COLOUR + channel])
        _measure_distances(grid)


@step
def _measure_distances(grid: Array) -> None:
    """A chamfer distance, outwards from the shape and inwards from what surrounds it."""
    distances = np.full((2, SIDE + 2, SIDE + 2), np.float32(SIDE))
    for v in range(SIDE):
        for u in range(SIDE):
            distances[int(grid[v, u, SHAPE] <= 0.5), v + 1, u + 1] = 0
    for sign in (1, -1):
        for v in range(1, SIDE + 1) if sign > 0 else range(SIDE, 0, -1):
            for u in range(1, SIDE + 1) if sign > 0 else range(SIDE, 0, -1):
                cell = grid[v - 1, u - 1]
                side = int(cell[SHAPE] > 0.5)
                plane, cost = distances[side], 1 if side else _COVERED_STEP + (1 - _COVERED_STEP) * cell[CLEAR]
                straight = min(plane[v, u - sign], plane[v - sign, u]) + cost
                slanting = min(plane[v - sign, u - 1], plane[v - sign, u + 1]) + 1.4 * cost
                plane[v, u] = min(plane[v, u], straight, slanting)
                cell[DISTANCE] = 0.5 - plane[v, u] if side else plane[v, u] - 0.5 * cost
