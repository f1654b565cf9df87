"""Spreading class probabilities within regions but not across edges.

Gastal and Oliveira, "Domain transform for edge-aware image and video processing", 2011: the recursive filter.
"""

import cv2
import numpy as np

from ..features.topk import NO_TOPK, TopK, classes_of, probabilities_of, store_topk
from ..labels.arrays import Array, Colours, Plane
from ..runtime.jit import kernel

_MOST_CLASSES = 48  # the commonest


def diffused(topk: TopK, colours: Colours, reach: float, edge: float) -> TopK:
    """At half the size. Probability goes about `reach` pixels, and a contrast of `edge` times the mean stops it.

    Pixels without entries add nothing, so sparse paint fills the picture.
    """
    size = (len(colours) + 1) // 2, (colours.shape[1] + 1) // 2
    shares, classes = probabilities_of(topk), classes_of(topk)
    totals = np.bincount(classes.ravel(), shares.ravel())
    kept = np.argsort(-totals, kind="stable")[: min(np.count_nonzero(totals), _MOST_CLASSES)]
    if not len(kept):
        return NO_TOPK
    slots = np.full(len(totals), len(kept))
    slots[kept] = np.arange(len(kept))
    cells = (np.arange(len(colours)) // 2 * size[1])[:, None] + np.arange(colours.shape[1]) // 2
    entries = cells[..., None] * (len(kept) + 1) + slots[classes]
    sums = np.bincount(entries.ravel(), shares.ravel(), size[0] * size[1] * (len(kept) + 1)).reshape(*size, -1)

    small = cv2.resize(colours, size[::-1], interpolation=cv2.INTER_AREA).astype(np.float32)
    across, down = (np.abs(np.diff(small, axis=axis, prepend=small.take([0], axis))).sum(2) for axis in (1, 0))
    unit = edge * ((across.mean() + down.mean()) / 2 + 2)
    _filter(sums, *(np.exp(-2 / reach - np.minimum(np.square(each / unit), 6)) for each in (across, down)))

    probabilities = (sums / (sums.sum(2, keepdims=True) + 1e-200)).reshape(-1, len(kept) + 1).T
    result = np.zeros((*size, topk.shape[2]), np.uint32)
    store_topk(
        np.arange(cells.max() + 1), kept.astype(np.int32)[:, None], probabilities.astype(np.float32, order="C"), result
    )
    return result


@kernel
def _filter(values: Array, across: Plane, down: Plane) -> None:
    """`across` and `down` say how much of a pixel passes to and from its left and its upper neighbour."""
    height, width, channels = values.shape
    for _ in range(3):
        for y in range(height):
            for x in range(1, width):
                for channel in range(channels):
                    values[y, x, channel] += across[y, x] * (values[y, x - 1, channel] - values[y, x, channel])
            for x in range(width - 2, -1, -1):
                for channel in range(channels):
                    values[y, x, channel] += across[y, x + 1] * (values[y, x + 1, channel] - values[y, x, channel])
        for y in range(1, height):
            for x in range(width):
                for channel in range(channels):
                    values[y, x, channel] += down[y, x] * (values[y - 1, x, channel] - values[y, x, channel])
        for y in range(height - 2, -1, -1):
            for x in range(width):
                for channel in range(channels):
                    values[y, x, channel] += down[y + 1, x] * (values[y + 1, x, channel] - values[y, x, channel])
