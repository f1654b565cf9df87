"""An object's shape and colours on a small grid that moves and grows with it.

The grid keeps the parts that are hidden for now, as the layers of Tao, Sawhney and Kumar do ("Object tracking with
Bayesian estimation of dynamic layer representations", 2002). Its size is fixed, so each object costs the same.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import Array
from ..runtime.jit import helper, kernel, step
from .view import STUFF, Owners, Things

SIDE, INNER = 48, 32  # cells across the grid, and across the object when the grid is laid on it
MIDDLE = (SIDE - 1) / 2
# The channels. From 0 to 1: the cell is part of the object, was lately seen to be, and lately showed something
# behind it. Then its distance from the shape in cells, below 0 inside, and three opponent colours, below 0 if unknown.
SHAPE, SEEN, CLEAR, DISTANCE, COLOUR = range(5)
CHANNELS = COLOUR + 3

Grids: TypeAlias = NDArray[np.float32]  # (objects, SIDE, SIDE, CHANNELS)
Poses: TypeAlias = NDArray[np.float32]  # (objects, 4): the grid's centre as x and y, and a cell's width and height
Slots: TypeAlias = NDArray[np.intp]  # rows of those


class Rates(NamedTuple):
    """How fast a grid follows what is seen, from 0 to 1 a frame."""

    growing: float = 0.35
    growing_into_clear: float = 0.1
    shrinking: float = 0.15
    recolouring: float = 0.15
    wholly_seen: float = 0.75  # with less of an object in sight, the rest is taken to be hidden rather than gone
    covered_step: float = 0.3  # distance grows this slowly where something may hide more of the object
    nearer: float = 1.0  # cells by which an object's foot must be lower than another's to be in front of it


RATES = Rates()


@helper
def blur_level(pose: Any) -> int:
    """Which of `View.blurred` suits the cells."""
    cell = np.sqrt(pose[2] * pose[3])
    return int(cell > 1.5) + int(cell > 4)


@kernel
def observe(
    grids: Grids, poses: Poses, feet: Array, slots: Slots, owners: Owners, things: Things, blurred: Array, rates: Rates
) -> None:
    """Learn from one frame. `feet` has the row of each object's lowest point. An empty grid takes all that it sees."""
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
                other = owners[row, column] if inside else 0
                is_behind = other and feet[other] < feet[slot] - rates.nearer * max(pose[3], 1)
                found[v, u] = 1 if own else -1 if is_behind or (inside and things[row, column] == STUFF) else 0
                if grid[v, u, SHAPE] > 0.5:
                    whole += 1
                    seen += own
        fresh = whole == 0
        shrinking = rates.shrinking * (seen > rates.wholly_seen * whole)
        for v, row in enumerate(rows):
            for u, column in enumerate(columns):
                own, clear, shape = found[v, u] > 0, found[v, u] < 0, grid[v, u, SHAPE]
                growing = rates.growing + grid[v, u, CLEAR] * (rates.growing_into_clear - rates.growing)
                grid[v, u, SHAPE] += own * (1 if fresh else growing) * (1 - shape) - clear * shrinking * shape
                grid[v, u, SEEN] += (1 if fresh else 0.6) * (own - grid[v, u, SEEN])
                grid[v, u, CLEAR] += (1 if fresh else 0.5 if clear else 0.1) * (clear - grid[v, u, CLEAR])
                if own and grid[v, u, SHAPE] > 0.5:
                    rate = 1 if grid[v, u, COLOUR] < 0 else rates.recolouring
                    for channel in range(3):
                        known = grid[v, u, COLOUR + channel]
                        grid[v, u, COLOUR + channel] += rate * (colours[row, column, channel] - known)
        _measure_distances(grid, rates.covered_step)


@step
def _measure_distances(grid: Array, covered_step: float) -> None:
    """A chamfer distance, outwards from the shape and inwards from what surrounds it."""
    distances = np.full((2, SIDE + 2, SIDE + 2), np.float32(SIDE))
    for v in range(SIDE):
        for u in range(SIDE):
            distances[int(grid[v, u, SHAPE] <= 0.5), v + 1, u + 1] = 0
    for sign in (1, -1):
        for v in range(1, SIDE + 1) if sign > 0 else range(SIDE, 0, -1):
            for u in range(1, SIDE + 1) if sign > 0 else range(SIDE, 0, -1):
                side = int(grid[v - 1, u - 1, SHAPE] > 0.5)
                cost = 1 if side else covered_step + (1 - covered_step) * grid[v - 1, u - 1, CLEAR]
                straight = min(distances[side, v, u - sign], distances[side, v - sign, u]) + cost
                slanting = min(distances[side, v - sign, u - 1], distances[side, v - sign, u + 1]) + 1.4 * cost
                distances[side, v, u] = distance = min(distances[side, v, u], straight, slanting)
                grid[v - 1, u - 1, DISTANCE] = 0.5 - distance if side else distance - 0.5 * cost
