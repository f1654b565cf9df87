"""Which pixels the numbered strokes of one frame claim for their objects."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ..labels.arrays import Mask, Plane
from .births import depth_of
from .spreading import spread
from .tracks import Origin, Track
from .view import Owners, View

_CORE = 0.5  # of an object's greatest depth. A stroke that reaches so far in is about the whole object
_MARGIN = 3  # pixels around a selection, where the classes' border may be wrong


class Marks(NamedTuple):
    """Numbered paint at the working size."""

    numbers: Owners
    selected: Mask


def claimed(view: View, owners: Owners, tracks: Sequence[Track | None], marks: Marks) -> tuple[Owners, Plane]:
    """The number that each pixel takes from a stroke, or 0, and how far it is from that stroke in pixels.

    `tracks` has one entry a slot. Strokes compete for the objects that they contradict, and for nothing else.
    """
    numbers = np.array([track.number if track else 0 for track in tracks])
    marked = marks.numbers > 0
    contested = np.unique(owners[marked & (marks.numbers != numbers[owners])])
    in_view = set(numbers[np.unique(owners)].tolist())
    keeps = int(marks.numbers.max()) + 1  # stands for a pixel's present owner
    area = np.isin(owners, contested[contested > 0]) | marked
    seeds = np.where(area, marks.numbers, 0).astype(np.int32)
    for slot in contested[contested > 0]:
        track, own = tracks[slot], owners == slot
        assert track
        rivals = own & marked & (marks.numbers != track.number)
        is_neighbour = not in_view.isdisjoint(marks.numbers[rivals].tolist())
        seeds[_kept(own, rivals, track.origin, is_neighbour, marks.selected) & ~marked] = keeps
    nearest, distances = spread(view, seeds, pixels=np.flatnonzero(area))
    # Parts of an object that no path reaches, as when a pole divides it, go with the rest.
    for slot in contested[contested > 0]:
        own = owners == slot
        nearest[own & (nearest == 0)] = np.bincount(nearest[own & (nearest > 0)]).argmax()
    return np.where(nearest == keeps, 0, nearest), distances


def _kept(own: Mask, rivals: Mask, origin: Origin, is_neighbour: bool, selected: Mask) -> Mask:
    """The pixels of an object that stay its own, although strokes of other numbers lie on it."""
    away = cv2.distanceTransform((~rivals).view(np.uint8), cv2.DIST_L2, 3)
    if selected[rivals].all():
        return own & (away > _MARGIN)
    depth = depth_of(own)
    if origin == Origin.CROWD:
        return own & (away > 2 * depth[rivals].max())
    core = depth >= _CORE * depth.max()
    is_about_border = (origin == Origin.PAINTED or is_neighbour) and not core[rivals].any()
    return core if is_about_border else np.zeros_like(own)
