"""Objects for a result whose classes were corrected in a few places."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
from scipy.ndimage import distance_transform_edt

from ..labels.arrays import ids_in
from ..labels.result import CERTAIN, FrameResult

_REACH = 24  # pixels
_BESIDE, _ALONE = 215, 100  # identity levels with and without an object within reach


def with_objects_of(
    result: FrameResult, old: FrameResult, object_classes: Collection[int], fallback: Mapping[int, int]
) -> FrameResult:
    """Pixels whose class changed join the nearest object of their new class, or else that class's in `fallback`."""
    changed = result.labels != old.labels
    objects = np.zeros(changed.shape, np.uint16) if old.objects is None else old.objects * ~changed
    levels = np.full(changed.shape, CERTAIN, np.uint8) if old.identity_levels is None else old.identity_levels.copy()
    levels[changed] = CERTAIN
    for class_id in set(ids_in(result.labels[changed]).tolist()).intersection(object_classes):
        of_class = result.labels == class_id
        rows, columns = np.nonzero(changed & of_class)
        box = tuple(slice(max(side.min() - _REACH, 0), side.max() + _REACH + 1) for side in (rows, columns))
        gained, kept = (changed & of_class)[box], (~changed & of_class)[box]
        objects[box][gained], levels[box][gained] = fallback.get(class_id, 0), _ALONE
        if kept.any():
            distances, nearest = distance_transform_edt(~kept, return_indices=True)
            near = gained & (distances <= _REACH) if class_id in fallback else gained
            objects[box][near] = objects[box][tuple(nearest[:, near])]
            levels[box][near] = np.minimum(levels[box][tuple(nearest[:, near])], _BESIDE)
    return replace(result, objects=objects, identity_levels=levels)
