"""Deciding whether pixels that no object explains are a new thing, or more of the one beside them."""

from collections.abc import Container, Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import find_objects
from skimage.measure import label

from ..labels.arrays import Flow, Mask, Plane
from .appearance import histograms, likeness
from .view import STUFF, Owners, View, least_area

_THICK = 0.2  # a region beside an object is judged once it is this thick, against the root of that object's area
_SAME_COLOURS = 0.8
_SAME_MOTION = 1.0, 0.3  # pixels a frame, plus this share of the neighbour's speed


class Region(NamedTuple):
    box: tuple[slice, slice]
    mask: Mask  # within the box
    class_id: int
    part_of: int = 0  # a slot, or 0 if it is a new thing


def regions_of(view: View, chosen: Mask) -> Iterator[Region]:
    """The connected parts of each class among the chosen pixels that are large enough for an object."""
    chosen = chosen & (view.things != STUFF)
    least = least_area(view.size)
    if np.count_nonzero(chosen) < least:
        return
    parts = label(np.where(chosen, view.things, STUFF), background=STUFF, connectivity=2)
    boxes = find_objects(parts)
    for part in np.flatnonzero(np.bincount(parts[chosen]) >= least):
        rows, columns = padded(boxes[part - 1])
        mask = parts[rows, columns] == part
        yield Region((rows, columns), mask, int(view.things[rows, columns][mask][0]))


def unexplained_regions(view: View, owners: Owners, flow: Flow, emerging: Container[int]) -> list[Region]:
    """Those that can be judged by now. Thin ones beside an object wait, as they may be errors of its class's border.

    The `emerging` slots are still coming into sight, so more of them is expected.
    """
    judged, own = [], owners.ravel()[view.pixels]
    for region in regions_of(view, owners == 0):
        box, mask = region.box, region.mask
        if not (neighbour := neighbour_of(view, owners, region)):
            judged.append(region)
            continue
        theirs = view.pixels[own == neighbour]
        alike = likeness(histograms(view.bins[box][mask]), histograms(view.bins.ravel()[theirs])).item()
        together = move_together(np.median(flow[box][mask], 0), np.median(flow.reshape(-1, 2)[theirs], 0))
        signs = int(alike > _SAME_COLOURS) + together
        if neighbour in emerging and signs:
            judged.append(region._replace(part_of=neighbour))
        elif 2 * depth_of(mask).max() >= min(_THICK * len(theirs) ** 0.5, 2 * least_area(view.size) ** 0.5):
            judged.append(region._replace(part_of=neighbour if signs == 2 else 0))
    return judged


def padded(box: tuple[slice, slice]) -> tuple[slice, slice]:
    rows, columns = (slice(max(side.start - 2, 0), side.stop + 2) for side in box)
    return rows, columns


def neighbour_of(view: View, owners: Owners, region: Region) -> int:
    """The owner of the same class with which the region has the longest border, or 0."""
    around = cv2.dilate(region.mask.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool) & ~region.mask
    return int(
        np.bincount(owners[region.box][around & (view.things[region.box] == region.class_id)], minlength=1).argmax()
    )


def move_together(motion: NDArray[np.float32], other: NDArray[np.float32]) -> bool:
    return bool(np.hypot(*motion - other) < _SAME_MOTION[0] + _SAME_MOTION[1] * np.hypot(*other))


def depth_of(mask: Mask) -> Plane:
    """Each pixel's distance from the mask's outside, which includes what lies beyond the array."""
    return cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
