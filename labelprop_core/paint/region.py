"""A set of pixels as a box and a mask, so that small edits cost little on large frames."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self, TypeAlias

import cv2
import numpy as np

from ..labels.arrays import VOID, Labels, Mask, Size

Point: TypeAlias = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Region:
    top: int
    left: int
    mask: Mask

    @classmethod
    def empty(cls) -> Self:
        return cls(0, 0, np.zeros((0, 0), bool))

    @classmethod
    def of(cls, mask: Mask, top: int = 0, left: int = 0) -> Self:
        """The true pixels of a mask that lies at (top, left), in the tightest box."""
        if not mask.any():
            return cls.empty()
        column, row, width, height = cv2.boundingRect(np.ascontiguousarray(mask, bool).view(np.uint8))
        return cls(top + row, left + column, np.array(mask[row : row + height, column : column + width], bool))

    @property
    def box(self) -> tuple[slice, slice]:
        """For `frame[region.box][region.mask] = value`."""
        height, width = self.mask.shape
        return slice(self.top, self.top + height), slice(self.left, self.left + width)

    def whole(self, size: Size) -> Mask:
        mask = np.zeros(size, bool)
        mask[self.box] = self.mask
        return mask

    def __bool__(self) -> bool:
        return bool(self.mask.any())

    def __or__(self, other: "Region") -> "Region":
        if not (self and other):
            return self or other
        top, left = min(self.top, other.top), min(self.left, other.left)
        parts = [Region(part.top - top, part.left - left, part.mask) for part in (self, other)]
        mask = np.zeros([max(part.box[axis].stop for part in parts) for axis in (0, 1)], bool)
        for part in parts:
            mask[part.box] |= part.mask
        return Region(top, left, mask)


def paintable(region: Region, labels: Labels, locked: Collection[int] = (), only_void: bool = False) -> Region:
    """The part of a region that is not locked or, with `only_void`, that is still void."""
    below = labels[region.box]
    if only_void:
        return Region(region.top, region.left, region.mask & (below == VOID))
    if not locked:
        return region
    free = np.ones(VOID + 1, bool)
    free[list(locked)] = False
    return Region(region.top, region.left, region.mask & free[below])
