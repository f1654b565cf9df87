"""The loops over pixels that numpy cannot do quickly."""

import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import BytePlane, Mask, Picture, Plane
from ..runtime.jit import kernel


@kernel
def geodesic(lengths: NDArray[np.float32], seeds: Mask) -> tuple[Plane, NDArray[np.int32]]:
    """Each pixel's distance from the nearest seed, and that seed's flat index.

    `lengths` (4, height, width) is the length of each of the solver's `STEPS`. Four raster scans find paths that
    turn back up to three times.
    """
    height, width = seeds.shape
    distance = np.empty((height, width), np.float32)
    origin = np.empty((height, width), np.int32)
    for row in range(height):
        for column in range(width):
            distance[row, column] = 0 if seeds[row, column] else 1e6
            origin[row, column] = row * width + column
    for scan in range(4):
        sign = 1 - 2 * (scan % 2)
        for y in range(height):
            row = y if sign > 0 else height - 1 - y
            for x in range(width):
                column = x if sign > 0 else width - 1 - x
                best, nearest = distance[row, column], origin[row, column]
                for step in range(4):
                    r = row - sign * (step > 0)
                    c = column - sign * (-1 if step == 3 else 0 if step == 1 else 1)
                    if 0 <= r < height and 0 <= c < width:
                        way = distance[r, c] + (lengths[step, r, c] if sign > 0 else lengths[step, row, column])
                        if way < best:
                            best, nearest = way, origin[r, c]
                distance[row, column], origin[row, column] = best, nearest
    return distance, origin


@kernel
def sharpen(smooth: BytePlane, small: BytePlane, small_picture: Picture, picture: Picture) -> None:
    """Move the slopes of `smooth`, an enlargement of `small`, onto the edges of `picture` (joint bilateral)."""
    height, width = smooth.shape
    rows, columns = small.shape
    for row in range(height):
        y = (row + 0.5) * rows / height - 0.5
        top, bottom = max(int(y + 0.5) - 1, 0), min(int(y + 0.5) + 2, rows)
        for column in range(width):
            if not 40 < smooth[row, column] < 240:
                continue
            x = (column + 0.5) * columns / width - 0.5
            total = weighted = 0.0
            for r in range(top, bottom):
                for c in range(max(int(x + 0.5) - 1, 0), min(int(x + 0.5) + 2, columns)):
                    difference = 60.0
                    for channel in range(3):
                        difference += (np.float32(picture[row, column, channel]) - small_picture[r, c, channel]) ** 2
                    weight = 1 / (difference * (0.5 + (r - y) ** 2 + (c - x) ** 2)) ** 2
                    total += weight
                    weighted += weight * small[r, c]
            smooth[row, column] = weighted / total + 0.5


@kernel
def raise_class(
    ids: NDArray[np.uint16], levels: NDArray[np.uint8], class_id: int, chance: BytePlane, top: int, left: int
) -> None:
    """In a box of a result, raise one class's level to `chance`, at the cost of the others.

    The class becomes the label exactly where its chance is over a half.
    """
    last = len(ids) - 1
    for y in range(chance.shape[0]):
        for x in range(chance.shape[1]):
            level = int(chance[y, x])
            if level == 0:
                continue
            row, column = top + y, left + x
            place, old = last, 0
            for rank in range(last, -1, -1):
                if ids[rank, row, column] == class_id and (rank == 0 or levels[rank, row, column] > 0):
                    place, old = rank, int(levels[rank, row, column])
            if level <= old or (old == 0 and level <= levels[last, row, column]):
                continue
            kept = (255 - level) / (255 - old)
            for rank in range(last + 1):
                levels[rank, row, column] *= kept
            if level < 128 and place > 0:
                level = min(level, int(levels[0, row, column]))
            while place > 0 and level > levels[place - 1, row, column]:
                ids[place, row, column] = ids[place - 1, row, column]
                levels[place, row, column] = levels[place - 1, row, column]
                place -= 1
            ids[place, row, column], levels[place, row, column] = class_id, level
