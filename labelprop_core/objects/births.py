"""Deciding whether pixels that no object explains are a new thing, or more of the one beside them."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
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
    part_of: int  # a slot, or 0 if it is a new thing


def regions_of(view: View, chosen: Mask) -> Iterator[Region]:
    """The connected parts of each class among the chosen pixels that are large enough for an object."""
    chosen = chosen & (view.things != STUFF)
    least = least_area(view.size)
    if np.count_nonzero(chosen) < least:
        return
    parts = label(np.where(chosen, view.things, STUFF), background=STUFF, connectivity=2)
    boxes = find_objects(parts)
    for part in np.flatnonzero(np.bincount(parts[chosen]) >= least):
        rows, columns = (slice(max(side.start - 2, 0), side.stop + 2) for side in boxes[part - 1])
        mask = parts[rows, columns] == part
        yield Region((rows, columns), mask, int(view.things[rows, columns][mask][0]), 0)


def unexplained_regions(view: View, owners: Owners, flow: Flow) -> list[Region]:
    """Those that can be judged by now. Thin ones beside an object wait, as they may be errors of its class's border."""
    judged, own = [], owners.ravel()[view.pixels]
    for region in regions_of(view, owners == 0):
        box, mask = region.box, region.mask
        around = cv2.dilate(mask.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
        beside = owners[box][around & ~mask & (view.things[box] == region.class_id)]
        if not len(beside):
            judged.append(region)
            continue
        neighbour = int(np.bincount(beside).argmax())
        theirs = view.pixels[own == neighbour]
        if 2 * depth_of(mask).max() < min(_THICK * len(theirs) ** 0.5, 2 * least_area(view.size) ** 0.5):
            continue
        alike = likeness(histograms(view.colours[box][mask]), histograms(view.colours.reshape(-1, 3)[theirs])).item()
        motion, their_motion = np.median(flow[box][mask], 0), np.median(flow.reshape(-1, 2)[theirs], 0)
        together = np.hypot(*motion - their_motion) < _SAME_MOTION[0] + _SAME_MOTION[1] * np.hypot(*their_motion)
        judged.append(region._replace(part_of=neighbour if alike > _SAME_COLOURS and together else 0))
    return judged


def depth_of(mask: Mask) -> Plane:
    """Each pixel's distance from the mask's outside, which includes what lies beyond the array."""
    return cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
