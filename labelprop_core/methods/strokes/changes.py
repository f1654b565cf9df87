"""Keeping only those changes to a frame that strokes account for, so that a stroke changes what it is about."""

from collections.abc import Collection, Sequence

import cv2
import numpy as np
from skimage.measure import label

from ...labels.arrays import Labels, Mask
from ...labels.result import CERTAIN, FrameResult

_THICK = 0.008  # of the frame's diagonal
_DOUBTFUL_BASE, _SURE_CHANGE = 0.75 * CERTAIN, 0.85 * CERTAIN
_SURE_BASE = 0.9 * CERTAIN


def accounted_for(
    base: FrameResult, new: FrameResult, classes: Collection[int], traces: Sequence[Labels], anywhere: bool = True
) -> FrameResult:
    """`base`, with the connected regions that `new` gives to one of the stroked `classes`, if there is a reason.

    A reason is that one of `traces`, which are of any size, has that class in the region. With `anywhere`, it is also
    one that the region is thick, and that the base doubts it or the new result is sure of it.
    """
    size, changed = base.labels.shape, new.labels != base.labels
    taken = changed & np.isin(new.labels, list(classes))
    if taken.any():
        regions, count = label((new.labels.astype(np.int32) + 1) * taken, return_num=True, connectivity=2)
        kept = np.zeros(count + 1, bool)
        for trace in traces:
            kept[regions[cv2.resize(trace, size[::-1], interpolation=cv2.INTER_NEAREST_EXACT) == new.labels]] = True
        if anywhere:
            side = round(_THICK * np.hypot(*size)) | 1
            cores = cv2.erode(taken.view(np.uint8), np.ones((side, side), np.uint8)).view(bool)
            areas = np.bincount(regions[cores], minlength=count + 1)
            old, sure = (np.bincount(regions[cores], each.levels[0][cores], count + 1) for each in (base, new))
            kept |= (old < _DOUBTFUL_BASE * areas) | (sure > _SURE_CHANGE * areas)
        taken &= kept[regions]
    # Where both agree and the base was in doubt, the strokes may have settled it.
    confirmed = ~changed & (base.levels[0] < _SURE_BASE) & (new.levels[0] > base.levels[0]) & anywhere
    return overlaid(base, new, taken | confirmed)


def overlaid(below: FrameResult, above: FrameResult, where: Mask) -> FrameResult:
    result, ranks = below.copy(len(above.ids)), len(above.ids)
    np.copyto(result.ids[:ranks], above.ids, where=where)
    np.copyto(result.levels[:ranks], above.levels, where=where)
    np.copyto(result.levels[ranks:], 0, where=where)
    return result
