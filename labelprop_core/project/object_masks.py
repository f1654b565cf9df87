"""Operations on one frame's objects. Every array is (height, width)."""

from collections.abc import Iterable

import cv2
import numpy as np

from ..labels.arrays import Labels, Mask
from ..labels.objects import ObjectMap
from ..paint import Region

_CORE = 0.5  # of the greatest distance from the border
_LEAST_PIECE = 0.1  # of an object's area


def grown(labels: Labels, objects: ObjectMap, free: Mask, classes: Iterable[int]) -> ObjectMap:
    """Each `free` pixel without a number joins the nearest object that it is connected to within its class."""
    from skimage.segmentation import watershed

    objects = objects.copy()
    for class_id in classes:
        if (free & (labels == class_id) & (objects == 0)).any():
            region = Region.of((labels == class_id) & (free | (objects > 0)))
            part = objects[region.box]
            flooded = watershed(np.zeros(part.shape, np.uint8), part * region.mask, mask=region.mask)
            part[region.mask] = flooded[region.mask]
    return objects


def core(mask: Mask) -> Mask:
    """The middle of each large piece: where a brush stroke says which object it is, and nothing of its border."""
    region, middle = Region.of(mask), np.zeros(mask.shape, bool)
    if region:
        inside = np.pad(region.mask, 1).view(np.uint8)
        depth = cv2.distanceTransform(inside, cv2.DIST_L2, 3)[1:-1, 1:-1]
        pieces = cv2.connectedComponents(inside)[1][1:-1, 1:-1]
        areas = np.bincount(pieces[region.mask])
        for piece in np.flatnonzero(areas >= min(_LEAST_PIECE * areas.sum(), areas.max())):
            own = pieces == piece
            middle[region.box] |= own & (depth > _CORE * depth[own].max())
    return middle


def surroundings(hole: Mask, labels: Labels, objects: ObjectMap) -> tuple[Labels, ObjectMap]:
    """The labels and objects, with each pixel of the hole like the nearest one outside it."""
    from scipy.ndimage import distance_transform_edt

    rows, columns = distance_transform_edt(hole, return_distances=False, return_indices=True)
    return labels[rows, columns], objects[rows, columns]
