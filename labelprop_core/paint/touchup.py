"""Inferring a frame's labels again around new strokes."""

from collections.abc import Iterator

import cv2
import numpy as np

from ..labels.arrays import UNTOUCHED, Mask, Picture, Strokes, ids_in
from ..labels.result import CERTAIN, FrameResult, pin
from ..motion.flow import brightened
from .binary_cut import binary_cut, joined_to
from .kernels import raise_class
from .stroke_classifier import stroke_probability
from .stroke_evidence import stroke_evidence
from .view import Box, View

_CAUTION = 0.9
# In frame diagonals:
_LEAST_MARGIN = 0.06
_SAME_STROKE = 0.02


def touch_up(picture: Picture, result: FrameResult, strokes: Strokes, new_stroke: Mask | None = None) -> FrameResult:
    """Let each new stroke take the region that it lies in. Everything is at the source's size.

    `strokes` is all the frame's paint, and comes back unchanged. `new_stroke` marks the part that `result` does not
    reflect yet; by default, all of it.
    """
    touched, painted, picture = result.copy(2), strokes != UNTOUCHED, brightened(picture)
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
        chance = stroke_probability(evidence, ~barred)
        levels = binary_cut(view, seen, class_id, chance, seeds, seeds | barred, 0 if is_new else _CAUTION)
        # Wider views are coarser and spill more easily. Only for a new object is a hint enough to try one.
        goes_on = (levels > (CERTAIN // 10 if is_new else CERTAIN // 2)) & (seen.labels != class_id)
        if not ((view.open_border & goes_on).any() or (class_id not in seen.labels and _is_plain(view, seeds))):
            break
    raise_class(result.ids, result.levels, class_id, view.enlarge(levels), view.box.top, view.box.left)


def _is_plain(view: View, seeds: Mask) -> bool:
    """Whether the stroke's colour fills much of the view, so that its region's edges lie further out."""
    differences = np.abs(cv2.blur(view.lab, (3, 3)) - np.median(view.lab[seeds], axis=0).astype(np.float32))
    return bool(joined_to(differences @ np.ones(3, np.float32) < 12, seeds).mean() > 0.4)
