"""Drafts: labels from a model or another tool, held as results whose void says nothing."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from .arrays import Size
from .result import CERTAIN, FrameResult

_RANKS = 3


def draft_from_probabilities(
    index: int, planes: NDArray[np.floating], class_ids: Sequence[int], size: Size
) -> FrameResult:
    """From each class's probability, (classes, height, width) of any height and width, at `size`."""
    # An entry is a probability above a class's place, so the greatest entries are the likeliest classes.
    best = np.zeros((min(_RANKS, len(planes)), *size), np.uint32)
    for place in np.flatnonzero(planes.reshape(len(planes), -1).max(1) > 0.5 / CERTAIN):
        plane = cv2.resize(np.asarray(planes[place], np.float32).clip(0, 1), size[::-1])
        entry = (plane * np.float32(0xFFFF)).astype(np.uint32) << 16 | np.uint32(place)
        for ranked in best:
            ranked[:], entry = np.maximum(ranked, entry), np.minimum(ranked, entry)
    ids = np.array(class_ids, np.uint16)[best.astype(np.uint16)]
    return FrameResult(index, ids, (best >> 24).astype(np.uint8))
