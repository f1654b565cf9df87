"""Bringing a result from the working size to the source's."""

import cv2
import numpy as np

from ..runtime.jit import kernel
from .arrays import Array, Size
from .result import FrameResult


def enlarge(result: FrameResult, size: Size) -> FrameResult:
    """Interpolate the probabilities across borders, so that they come out smooth and not as steps."""
    if result.labels.shape == size:
        return result
    small = np.ascontiguousarray(result.ids), np.ascontiguousarray(result.levels)
    shape = len(result.ids), *size
    ids, levels = np.empty(shape, np.uint16), np.empty(shape, np.uint8)
    for plane, out in zip((*small[0], *small[1]), (*ids, *levels), strict=True):
        cv2.resize(plane, size[::-1], out, interpolation=cv2.INTER_NEAREST_EXACT)
    _interpolate_borders(*small, ids, levels)
    return FrameResult(result.index, ids, levels)


@kernel
def _interpolate_borders(ids: Array, levels: Array, out_ids: Array, out_levels: Array) -> None:
    kept, height, width = ids.shape
    tall, wide = out_ids.shape[1] / height, out_ids.shape[2] / width
    names, sums = np.empty(4 * kept, np.uint16), np.empty(4 * kept, np.float32)
    for y in range(height - 1):
        for x in range(width - 1):
            if ids[0, y, x] == ids[0, y, x + 1] == ids[0, y + 1, x] == ids[0, y + 1, x + 1]:
                continue
            # The output pixels whose centres lie between these four centres.
            for row in range(int((y + 0.5) * tall + 0.5), int((y + 1.5) * tall + 0.5)):
                for column in range(int((x + 0.5) * wide + 0.5), int((x + 1.5) * wide + 0.5)):
                    down, right = (row + 0.5) / tall - 0.5 - y, (column + 0.5) / wide - 0.5 - x
                    found = 0
                    for corner in range(4):
                        below, beyond = corner >> 1, corner & 1
                        weight = abs(1 - below - down) * abs(1 - beyond - right)
                        for rank in range(kept):
                            slot = 0
                            names[found], sums[found] = ids[rank, y + below, x + beyond], 0
                            while names[slot] != names[found]:
                                slot += 1
                            found = max(found, slot + 1)
                            sums[slot] += weight * levels[rank, y + below, x + beyond]
                    for rank in range(kept):
                        best = 0
                        for slot in range(found):
                            if sums[slot] > sums[best]:
                                best = slot
                        out_ids[rank, row, column], out_levels[rank, row, column] = names[best], max(sums[best], 0)
                        sums[best] = -1
