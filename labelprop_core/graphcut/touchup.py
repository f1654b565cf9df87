"""Inferring a frame's labels again around new strokes."""

from collections.abc import Iterator

import cv2
import numpy as np

from ..arrays import UNTOUCHED, Mask, Picture, Strokes, ids_in
from ..result import CERTAIN, FrameResult
from .judge import judge
from .kernels import raise_class
from .settle import editable, pin, settle
from .stroke_evidence import distance_from, stroke_evidence
from .view import Box, View

# On unfamiliar footage the network is too bold far from the stroke, so its odds fall by this power of the distance.
_CAUTION = 0.3
# In frame diagonals:
_LEAST_MARGIN = 0.06
_SAME_STROKE = 0.02


def touch_up(picture: Picture, result: FrameResult, strokes: Strokes, new_stroke: Mask | None = None) -> FrameResult:
    """Let each new stroke take the region that it lies in. Everything is at the source's size.

    `strokes` is all the frame's paint, and comes back unchanged. `new_stroke` marks the part that `result` does not
    reflect yet; by default, all of it.
    """
    touched, painted = editable(result), strokes != UNTOUCHED
    fresh = painted if new_stroke is None else painted & new_stroke
    for class_id in np.unique(strokes[fresh]).tolist():
        own = strokes == class_id
        is_new = class_id not in ids_in(result.labels)
        for stroke in nearby_groups(fresh & own):
            _grow(picture, touched, class_id, stroke, painted & ~own, is_new)
    pin(touched, strokes)
    return touched


def warm_up() -> None:
    """Compile the kernels now, so that the first stroke does not wait for them."""
    blank = np.zeros((256, 256), np.uint16)
    diagonal = np.where(np.eye(256, dtype=bool), blank + 1, np.uint16(UNTOUCHED))
    touch_up(np.zeros((256, 256, 3), np.uint8), FrameResult.certain(0, blank), diagonal)


def nearby_groups(marked: Mask) -> Iterator[Mask]:
    """The marked pixels, in groups that lie close together."""
    box = Box.around(marked)
    cell = max(round(_SAME_STROKE * np.hypot(*marked.shape)), 1)
    rows, columns = np.divmod(np.flatnonzero(marked[box.slices]), box.size[1])
    coarse = np.zeros((box.size[0] // cell + 1, box.size[1] // cell + 1), np.uint8)
    coarse[rows // cell, columns // cell] = 1
    count, groups = cv2.connectedComponents(coarse)
    group_of_pixel = groups[rows // cell, columns // cell]
    for group in range(1, count):
        stroke, chosen = np.zeros(marked.shape, bool), group_of_pixel == group
        stroke[box.slices][rows[chosen], columns[chosen]] = True
        yield stroke


def views_of(picture: Picture, stroke: Mask) -> Iterator[View]:
    """Ever wider views around the stroke, ending with the whole frame."""
    box, size = Box.around(stroke), (stroke.shape[0], stroke.shape[1])
    margin = max(_LEAST_MARGIN * np.hypot(*size), 0.5 * max(box.size))
    for each in dict.fromkeys(box.grown(times * margin, size) for times in (1, 3, 1 / _LEAST_MARGIN)):
        yield View(picture, each)


def _grow(picture: Picture, result: FrameResult, class_id: int, stroke: Mask, rivals: Mask, is_new: bool) -> None:
    for view in views_of(picture, stroke):
        seen, seeds = view.result(result), view.cover(stroke)
        barred = view.cover(rivals) & ~seeds
        evidence = stroke_evidence(view, seen, class_id, seeds, barred, is_new)
        chance = judge("stroke", evidence, ~barred)
        if not is_new:
            discounted = chance * (1 + distance_from(seeds)) ** -_CAUTION
            chance = discounted / (discounted + 1 - chance)
        levels = settle(view, seen, class_id, chance, seeds, seeds | barred)
        if not (view.open_border & (levels > CERTAIN // 10) & (seen.labels != class_id)).any():
            break
    raise_class(result.ids, result.levels, class_id, view.enlarge(levels), view.box.top, view.box.left)
