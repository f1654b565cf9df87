"""A mask as one polygon."""

from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from ...labels.arrays import Mask

Ring: TypeAlias = NDArray[np.int32]  # (x, y) of pixel corners, (n, 2)

_DEVIATION = 0.8  # pixels: enough to straighten the steps of a diagonal edge
_AREA_CHANGE = 0.05  # a ring whose area would change by a larger share keeps all its corners


def polygon_of(mask: Mask) -> Ring:
    """The outline of a mask that is not empty. Its parts and holes are joined by cuts that have no area."""
    # At twice the size, the pixels on a border tell on which side of a true pixel the border runs.
    doubled = mask.view(np.uint8).repeat(2, 0).repeat(2, 1)
    contours = cv2.findContours(doubled, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    rings = sorted((_simplified((each[:, 0] + 1) // 2) for each in contours), key=len, reverse=True)
    return _joined(rings) if len(rings) > 1 else rings[0]


def _simplified(corners: NDArray[np.integer]) -> Ring:
    ring = corners[(corners != np.roll(corners, 1, 0)).any(1)].astype(np.int32)
    simple = cv2.approxPolyDP(ring, _DEVIATION, closed=True)[:, 0].astype(np.int32)
    area = cv2.contourArea(ring)
    return simple if abs(cv2.contourArea(simple) - area) <= _AREA_CHANGE * area else ring


def _joined(rings: list[Ring]) -> Ring:
    """Each ring hangs from the nearest corner of the first, which keeps the cuts short."""
    from scipy.spatial import KDTree

    first, tree = rings[0], KDTree(rings[0])
    detours: dict[int, list[Ring]] = {}
    for ring in rings[1:]:
        distances, nearest = tree.query(ring)
        start = int(np.argmin(distances))
        corner = int(np.asarray(nearest)[start])
        detours.setdefault(corner, []).extend([ring[start:], ring[: start + 1], first[corner : corner + 1]])
    return np.concatenate([part for at in range(len(first)) for part in (first[at : at + 1], *detours.get(at, ()))])
