"""The connected parts of a labelled picture."""

import numpy as np

from ...arrays import Array
from ...jit import helper, kernel

LEFT, TOP, RIGHT, BOTTOM, AREA, CLASS = range(6)


@helper
def _root(parents: Array, part: int) -> int:
    while parents[part] != part:
        parents[part] = parents[parents[part]]
        part = parents[part]
    return part


@kernel
def connected_parts(labels: Array) -> tuple[Array, Array]:
    """Each pixel's part, and a row of facts for each. Boxes include their last pixel. Some rows have no area.

    OpenCV would take a pass for each class, and importing scikit-image takes longer than a short span.
    """
    height, width = labels.shape
    parts, parents, count = np.empty((height, width), np.int32), np.empty(labels.size, np.int32), 0
    for y in range(height):
        for x in range(width):
            part = -1
            for row, column in ((y, x - 1), (y - 1, x - 1), (y - 1, x), (y - 1, x + 1)):
                if (
                    row >= 0
                    and 0 <= column < width
                    and labels[row, column] == labels[y, x]
                    and parts[row, column] != part
                ):
                    other = _root(parents, parts[row, column])
                    part = other if part < 0 else part
                    parents[other] = part
            if part < 0:
                part = parents[count] = count
                count += 1
            parts[y, x] = part
    facts = np.zeros((count, 6), np.int64)
    for y in range(height):
        for x in range(width):
            part = parts[y, x] = _root(parents, parts[y, x])
            if facts[part, AREA] == 0:
                facts[part, LEFT], facts[part, TOP], facts[part, CLASS] = x, y, labels[y, x]
            facts[part, LEFT], facts[part, RIGHT], facts[part, BOTTOM] = (
                min(facts[part, LEFT], x),
                max(facts[part, RIGHT], x),
                y,
            )
            facts[part, AREA] += 1
    return parts, facts
