"""Steadying a frame's draft by those of the frames around it, seen along the flow."""

from collections.abc import Callable, Container

import cv2
import numpy as np

from ...features.topk import TopK
from ...labels.arrays import Plane
from ...labels.sections import DRAFT_REACH
from ...motion import Footage
from ...motion.flow import follow, length, mismatch, pixel_grid, sample
from .pooling import averaged

_ROUND_TRIP, _MISMATCH = 2.5, 25  # pixels and levels in one step, at which a neighbour's weight halves
_AGEING = 0.95


def steadied(footage: Footage, index: int, drafts: Callable[[int], TopK], drafted: Container[int]) -> TopK:
    """The mean of the drafts around each pixel's track. `drafts` are at the coarse size, and `drafted` in one shot."""
    grid = pixel_grid(footage.coarse_size)
    maps, weights = [drafts(index)], [np.ones(footage.coarse_size, np.float32)]
    for direction in (-1, 1):
        places, weight = grid, weights[0]
        frames = range(index + direction, index + direction * (DRAFT_REACH + 1), direction)
        for count, other in enumerate(frames):
            if not any(each in drafted for each in frames[count:]):
                break
            before = other - direction
            weight = weight * sample(_step_weight(footage, before, other), places)
            places = places + sample(footage.coarse_flow(before, other), places)
            weight *= cv2.inRange(places, (-0.5, -0.5), tuple(np.subtract(footage.coarse_size[::-1], 0.5))) > 0
            if other in drafted:
                maps.append(sample(drafts(other).view(np.float32), places, nearest=True).view(np.uint32))
                weights.append(weight)
    return averaged(np.array(maps), np.array(weights))


def _step_weight(footage: Footage, index: int, other: int) -> Plane:
    def compute() -> Plane:
        flow = footage.coarse_flow(index, other)
        round_trip = length(follow(flow, footage.coarse_flow(other, index))) / (_ROUND_TRIP + 0.1 * length(flow))
        change = mismatch(footage.coarse_picture(index), footage.coarse_picture(other), flow) / _MISMATCH
        return np.divide(_AGEING, 1 + round_trip**2 + change**2, dtype=np.float32)

    return footage.remembered(("step weight", index, other), compute)
