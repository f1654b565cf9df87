"""Bringing a result from the working size to the source's."""

import cv2
import numpy as np

from ..arrays import Size
from ..result import FrameResult


def enlarge(result: FrameResult, size: Size) -> FrameResult:
    if result.labels.shape == size:
        return result
    ids, levels = (
        np.stack([cv2.resize(plane, size[::-1], interpolation=cv2.INTER_NEAREST_EXACT) for plane in planes])
        for planes in (result.ids, result.levels)
    )
    return FrameResult(result.index, ids, levels)
