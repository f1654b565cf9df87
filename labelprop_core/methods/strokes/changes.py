"""Keeping only those changes to a frame that strokes account for, so that a stroke changes what it is about."""

from collections.abc import Collection, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from ...labels.arrays import VOID, BytePlane, Labels, Mask
from ...labels.result import CERTAIN, FrameResult, overlaid

_THICK, _NEAR, _FAR_AND_WIDE = 0.008, 0.012, 0.06  # of the frame's diagonal
_DOUBTFUL_BASE, _SURE_CHANGE = 0.75 * CERTAIN, 0.85 * CERTAIN
_SURE_BASE = 0.9 * CERTAIN
# How much a region may take of what the base is sure of: against its trace, and without one, of the frame.
_GROWTH, _LARGEST_UNTRACED = 3, 0.06


def accounted_for(
    base: FrameResult, new: FrameResult, classes: Collection[int], traces: Sequence[Labels], anywhere: bool = True
) -> FrameResult:
    """`base`, with the connected regions that `new` gives to one of the stroked `classes`, if there is a reason.

    A reason is that one of `traces`, which are of any size, has that class in the region. With `anywhere`, it is also
    one that the region is thick, and that the base doubts it or the new result is sure of it. A region that would
    overrule far more than its reason warrants takes only what is near its trace or in doubt. And with `anywhere`,
    the new result stands wherever the base is lost.
    """
    from skimage.measure import label  # a run without strokes starts sooner without it

    size, changed = base.labels.shape, new.labels != base.labels
    taken = changed & np.isin(new.labels, list(classes))
    if taken.any():
        regions, count = label((new.labels.astype(np.int32) + 1) * taken, return_num=True, connectivity=2)

        def area(mask: Mask, weights: BytePlane | None = None) -> NDArray[np.float64]:
            return np.bincount(regions[mask], None if weights is None else weights[mask], count + 1).astype(float)

        traced = np.zeros(size, bool)
        for trace in traces:
            traced |= cv2.resize(trace, size[::-1], interpolation=cv2.INTER_NEAREST_EXACT) == new.labels
        traced, was_sure = traced & taken, base.levels[0] >= _SURE_BASE
        allowance = _GROWTH * area(traced)
        kept = allowance > 0
        if anywhere:
            cores = cv2.erode(taken.view(np.uint8), _square(_THICK / 2, size)).view(bool)
            is_sure = area(cores, new.levels[0]) > _SURE_CHANGE * area(cores)
            allowance[is_sure] = np.maximum(allowance[is_sure], _LARGEST_UNTRACED * taken.size)
            kept |= is_sure | (area(cores, base.levels[0]) < _DOUBTFUL_BASE * area(cores))
        near = cv2.dilate(traced.view(np.uint8), _square(_NEAR, size)).view(bool)
        taken &= kept[regions] & ((area(taken & was_sure) <= allowance)[regions] | near | ~was_sure)
    # Where both agree and the base was in doubt, the strokes may have settled it.
    confirmed = ~changed & (base.levels[0] < _SURE_BASE) & (new.levels[0] > base.levels[0]) & anywhere
    return overlaid(base, new, taken | confirmed | (anywhere and _is_lost(base)))


def _is_lost(base: FrameResult) -> Mask:
    """Where the base is in doubt far and wide, as on scenery that no keyframe shows."""
    side = len(_square(_FAR_AND_WIDE, base.labels.shape))
    return (cv2.blur(base.levels[0], (side, side)) < _DOUBTFUL_BASE) & (base.labels != VOID)


def _square(reach: float, size: tuple[int, ...]) -> NDArray[np.uint8]:
    return np.ones((2 * round(reach * np.hypot(size[0], size[1])) + 1,) * 2, np.uint8)
