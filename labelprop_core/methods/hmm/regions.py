"""Deterministic mappings along region tracks."""

from itertools import pairwise

import numpy as np

from ...labels.arrays import Array, Flow
from ...motion import Footage
from ...runtime.control import Control
from ...runtime.jit import kernel
from ...runtime.parallel import parallel_map
from ...runtime.spool import Spool
from .flows import flow_step
from .inference import Step
from .search import window_offsets
from .segmentation import hierarchy, smooth_inside
from .tracks import Overlaps, best_predecessors, mutual, overlaps

_SMOOTHING_LEVEL = 1
_SMOOTHING_STRIDE = 3
_NEARBY = window_offsets((5, 5))
_DOUBT_OFF_TRACK = 4


class RegionTracks:
    """The tracks through a run of frames. They wait in `spool`."""

    def __init__(self, footage: Footage, frames: range, spool: Spool, control: Control) -> None:
        self._footage, self._spool, self._control = footage, spool, control
        pairs = list(pairwise(frames))
        for done, _ in enumerate(parallel_map(self._hierarchy, frames), 1):
            control.advance_to(0.5 * done / len(frames))
        for done, (pair, found) in enumerate(zip(pairs, parallel_map(self._overlaps, pairs), strict=True), 1):
            spool["overlaps", pair], spool["overlaps", pair[::-1]] = found, found.reversed()
            control.advance_to(0.5 + 0.5 * done / len(pairs))
        for way in (pairs, list(pairwise(frames[::-1]))):
            choices = best_predecessors(Overlaps(*spool["overlaps", pair]) for pair in way)
            for (other, index), chosen in zip(way, choices, strict=True):
                spool[index, other] = (chosen,)
                control.check()

    def step(self, index: int, other: int) -> Step:
        """Follow the smoothed flow, but end inside the next region on the track of the pixel's own."""
        step = flow_step(self._flow(index, other), self._footage.flow(other, index))
        partners = mutual(self._spool[index, other][0], self._spool[other, index][0])
        regions = self._hierarchy(index), self._hierarchy(other)
        off_track = _keep_on_track(step.links.offsets, step.links.weights, *regions, partners, _NEARBY)
        return Step(step.links, step.doubt + np.float32(_DOUBT_OFF_TRACK) * off_track)

    def _overlaps(self, pair: tuple[int, int]) -> Overlaps:
        earlier, later = pair
        return overlaps(self._hierarchy(earlier), self._hierarchy(later), self._flow(later, earlier))

    def _hierarchy(self, index: int) -> Array:
        self._control.check()
        return self._footage.cached(f"regions-{index}", lambda: hierarchy(self._footage.picture(index), self._control))

    def _flow(self, index: int, other: int) -> Flow:
        def compute() -> Array:
            flow, regions = self._footage.flow(index, other), self._hierarchy(index)[_SMOOTHING_LEVEL]
            return smooth_inside(flow, regions, _SMOOTHING_STRIDE).astype(np.float16)

        return self._footage.cached(f"region-flow-{index}-{other}", compute).astype(np.float32)


@kernel
def _keep_on_track(offsets: Array, weights: Array, here: Array, there: Array, partners: Array, nearby: Array) -> Array:
    """Move each pixel whose likeliest end misses the partner of its finest tracked region to the nearest that hits.

    Returns the pixels that have no track, or no such end nearby.
    """
    levels, height, width = here.shape
    level_starts = there[:, 0, 0].copy()
    for level in range(levels):
        level_starts[level] = there[level].min()
    off_track = np.ones((height, width), np.bool_)
    for row in range(height):
        for column in range(width):
            partner = -1
            for level in range(levels):
                partner = partners[here[level, row, column]]
                if partner >= 0:
                    break
            if partner < 0:
                continue
            level = int(np.searchsorted(level_starts, partner, "right")) - 1
            likeliest = weights[row, column].argmax()
            for position in range(len(nearby)):
                down = offsets[row, column, likeliest, 0] + nearby[position, 0]
                right = offsets[row, column, likeliest, 1] + nearby[position, 1]
                y, x = row + down, column + right
                if 0 <= y < height and 0 <= x < width and there[level, y, x] == partner:
                    off_track[row, column] = False
                    if position:
                        offsets[row, column, :, 0], offsets[row, column, :, 1] = down, right
                    break
    return off_track
