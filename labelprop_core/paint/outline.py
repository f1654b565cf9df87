"""A region's outline as polygons, and what dragging one of their corners does to the region."""

from dataclasses import dataclass
from typing import Self, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import Size
from .region import Point, Region
from .shapes import brush, polygon

Ring: TypeAlias = NDArray[np.float64]  # the (row, column) of each corner of a closed line, (corners, 2)

_LEAST_HOLE = 4  # across, in tolerances; smaller ones would be all corners


@dataclass(frozen=True, eq=False)
class Grip:
    """A corner of an outline that is held. Taking hold of a side makes a corner there."""

    place: int  # of its ring in the outline
    ring: Ring  # turned so that the held corner comes first

    @property
    def sides(self) -> Ring:
        """The held corner between its two neighbours."""
        return self.ring[[-1, 0, 1]]


@dataclass(frozen=True, eq=False)
class Outline:
    """Polygons around a region and its holes, which stray no more than `tolerance` pixels from its border."""

    region: Region
    rings: list[Ring]
    tolerance: float

    @classmethod
    def of(cls, region: Region, tolerance: float) -> Self:
        # At twice the size, the centres of the border's pixels are all but on the border.
        doubled = region.mask.view(np.uint8).repeat(2, 0).repeat(2, 1)
        rings: list[Ring] = []
        contours = cv2.findContours(doubled, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        for contour in sorted(contours, key=cv2.contourArea, reverse=True):
            if rings and cv2.contourArea(contour) < (2 * _LEAST_HOLE * tolerance) ** 2:
                break
            corners = cv2.approxPolyDP(contour, 2 * tolerance, closed=True)
            points = (corners if len(corners) >= 3 else contour)[:, 0, ::-1]
            rings.append((points + 1) // 2 + np.array([region.top, region.left], float))
        return cls(region, rings, tolerance)

    def grip(self, point: Point, reach: float) -> Grip | None:
        """The nearest corner within `reach` pixels, or else the nearest point of a side."""
        corners = np.concatenate(self.rings)
        sides = np.concatenate([np.roll(ring, -1, 0) for ring in self.rings]) - corners
        along = ((point - corners) * sides).sum(1) / np.maximum(np.square(sides).sum(1), 1e-9)
        starts = np.cumsum([0, *map(len, self.rings)])
        for points in (corners, corners + along.clip(0, 1)[:, None] * sides):
            distances = np.hypot(*(points - point).T)
            if distances[nearest := distances.argmin()] <= reach:
                place = int(np.searchsorted(starts, nearest, "right")) - 1
                following = np.roll(self.rings[place], starts[place] - nearest - 1, 0)
                return Grip(place, np.vstack([points[nearest], following[:-1] if points is corners else following]))
        return None

    def dragged(self, grip: Grip, to: Point, size: Size) -> tuple[Region, Region]:
        """The pixels that the region gains and loses. Away from the two sides that move, it keeps every pixel."""
        inside = np.zeros(size, bool)
        for place, ring in enumerate(self.rings):
            part = polygon(np.vstack([to, grip.ring[1:]]) if place == grip.place else ring, size)
            inside[part.box] ^= part.mask
        # The border itself lies a little to either side of the old sides, and no sliver of it may stay behind.
        swept = brush(grip.sides, self.tolerance + 1, size)
        for neighbour in grip.ring[[-1, 1]]:
            swept |= polygon(np.vstack([neighbour, grip.ring[0], to]), size)
        changed, was = swept.whole(size), self.region.whole(size)
        return Region.of(changed & inside & ~was), Region.of(changed & was & ~inside)
