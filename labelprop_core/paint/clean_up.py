"""Removing islands, filling holes and smoothing borders in one frame's labels."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import VOID, Labels, Mask
from ..labels.objects import ObjectMap
from ..runtime.errors import LabelPropError

PanopticIds: TypeAlias = NDArray[np.uint32]  # an object's number above a class id or VOID, (height, width)
Components: TypeAlias = NDArray[np.integer]  # connected regions of one panoptic id, numbered from 1, (height, width)

MAX_SMOOTHING = 10


@dataclass(frozen=True)
class CleanUp:
    """How much to clean, in the source's pixels. 0 leaves a step out."""

    islands: int = 20  # regions of one class and object with fewer pixels join what lies around them
    holes: int = 200  # and so do regions of void
    smoothing: int = 2  # the radius of a majority filter along borders

    def __post_init__(self) -> None:
        if min(self.islands, self.holes, self.smoothing) < 0 or self.smoothing > MAX_SMOOTHING:
            raise LabelPropError(f"A clean-up takes areas from 0, and a smoothing from 0 to {MAX_SMOOTHING} pixels")


def cleaned(labels: Labels, objects: ObjectMap | None, fixed: Mask, amounts: CleanUp) -> tuple[Labels, ObjectMap]:
    """New labels and objects. Every array is (height, width).

    `fixed` pixels stay, as does any island or hole that holds one. No object vanishes, and smoothing spares thin lines.
    """
    ids = labels.astype(np.uint32)
    if objects is not None:
        ids |= objects.astype(np.uint32) << 16
    ids = _without_specks(ids, fixed, amounts)
    if amounts.smoothing:
        # Smoothing can pinch off new specks.
        ids = _without_specks(_smoothed(ids, fixed, amounts.smoothing), fixed, amounts)
    return ids.astype(np.uint16), (ids >> 16).astype(np.uint16)


def like_nearest(gaps: Mask, planes: Iterable[NDArray[np.generic]]) -> None:
    """In each (height, width) plane, overwrite every gap with the nearest pixel that is none. There must be one."""
    nearest = cv2.distanceTransformWithLabels(gaps.view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)[1]
    sources = np.flatnonzero(~gaps)[nearest[gaps] - 1]
    for plane in planes:
        plane[gaps] = plane.take(sources)


def _components(ids: PanopticIds) -> tuple[Components, NDArray[np.intp], NDArray[np.uint32]]:
    """The components, and each one's area and panoptic id."""
    from skimage.measure import label

    components = label(ids.view(np.int32), background=np.iinfo(np.int32).max, connectivity=2)
    areas = np.bincount(components.ravel())
    owners = np.zeros(len(areas), np.uint32)
    owners[components] = ids
    return components, areas, owners


def _without_specks(ids: PanopticIds, fixed: Mask, amounts: CleanUp) -> PanopticIds:
    if not (amounts.islands or amounts.holes):
        return ids
    components, areas, owners = _components(ids)
    small = areas < np.where(owners == VOID, amounts.holes, amounts.islands)
    small[components[fixed]] = False
    largest_first = np.argsort(-areas, kind="stable")
    largest = largest_first[np.unique(owners[largest_first], return_index=True)[1]]
    small[largest[owners[largest] > VOID]] = False  # of each object
    specks, ids = small[components], ids.copy()
    if specks.any() and not specks.all():
        like_nearest(specks, [ids])
    return ids


def _smoothed(ids: PanopticIds, fixed: Mask, radius: int) -> PanopticIds:
    from .label_kernels import majority_filter

    smooth = majority_filter(ids, np.ascontiguousarray(fixed), radius)
    # What would vanish altogether is a small thing, and no ragged border.
    components, areas, _ = _components(ids)
    changed = smooth != ids
    vanishes = np.bincount(components[changed], minlength=len(areas)) == areas
    return np.where(vanishes[components], ids, smooth)
