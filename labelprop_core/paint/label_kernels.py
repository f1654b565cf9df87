"""The loops over maps of labels that numpy cannot do quickly."""

import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import Labels, Mask, Picture
from ..runtime.jit import helper, kernel

_DIRECTIONS = 8  # in which a thin line may run


@helper
def _lies_on_a_line(ids: NDArray[np.uint32], row: int, column: int, reach: int) -> bool:
    """Whether the pixel's id goes on for `reach` pixels both ways, in some direction."""
    height, width = ids.shape
    for direction in range(_DIRECTIONS):
        rise, run = np.sin(np.pi * direction / _DIRECTIONS), np.cos(np.pi * direction / _DIRECTIONS)
        for step in range(-reach, reach + 1):
            r = min(max(row + round(step * rise), 0), height - 1)
            c = min(max(column + round(step * run), 0), width - 1)
            if ids[r, c] != ids[row, column]:
                break
        else:
            return True
    return False


@kernel
def majority_filter(ids: NDArray[np.uint32], fixed: Mask, radius: int) -> NDArray[np.uint32]:
    """Give each pixel the id that holds most of the square around it, unless it is fixed or on a thin line.

    `ids`, `fixed` and the result are (height, width). Where no id holds over half, the pixel stays.
    """
    height, width = ids.shape
    smooth, near_border = ids.copy(), np.zeros((height, width), np.bool_)
    for row in range(height):
        for column in range(width):
            own = ids[row, column]
            if own != ids[max(row - 1, 0), column] or own != ids[row, max(column - 1, 0)]:
                near_border[max(row - radius, 0) : row + radius, max(column - radius, 0) : column + radius] = True
    for row in range(height):
        for column in range(width):
            if fixed[row, column] or not near_border[row, column]:
                continue
            window = ids[max(row - radius, 0) : row + radius + 1, max(column - radius, 0) : column + radius + 1]
            leader, lead = ids[row, column], 0
            for value in window.flat:  # Boyer and Moore's majority vote
                if lead == 0:
                    leader = value
                lead += 1 if value == leader else -1
            if leader == ids[row, column] or 2 * (window == leader).sum() <= window.size:
                continue
            if not _lies_on_a_line(ids, row, column, radius + 1):
                smooth[row, column] = leader
    return smooth


@kernel
def enlarge_labels(small: Labels, small_picture: Picture, picture: Picture) -> Labels:
    """Labels at the size of `picture`, with their borders on its edges (a joint bilateral vote)."""
    height, width = picture.shape[:2]
    rows, columns = small.shape
    labels, votes = np.empty((height, width), np.uint16), np.zeros(1 << 16, np.float64)
    for row in range(height):
        y = (row + 0.5) * rows / height - 0.5
        top, bottom = max(int(y + 0.5) - 1, 0), min(int(y + 0.5) + 2, rows)
        for column in range(width):
            x = (column + 0.5) * columns / width - 0.5
            left, right = max(int(x + 0.5) - 1, 0), min(int(x + 0.5) + 2, columns)
            best, is_mixed = small[top, left], False
            for r in range(top, bottom):
                for c in range(left, right):
                    is_mixed |= small[r, c] != best
            if is_mixed:
                for r in range(top, bottom):
                    for c in range(left, right):
                        difference = 60.0
                        for channel in range(3):
                            difference += (
                                np.float32(picture[row, column, channel]) - small_picture[r, c, channel]
                            ) ** 2
                        votes[small[r, c]] += 1 / (difference * (0.5 + (r - y) ** 2 + (c - x) ** 2)) ** 2
                        if votes[small[r, c]] > votes[best]:
                            best = small[r, c]
                for r in range(top, bottom):
                    for c in range(left, right):
                        votes[small[r, c]] = 0
            labels[row, column] = best
    return labels
