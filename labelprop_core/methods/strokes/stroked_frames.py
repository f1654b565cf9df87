"""Turning each stroked frame into a keyframe whose labels are probabilities."""

from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from ...features.topk import NO_TOPK, WHOLE, TopK, labels_of
from ...labels.arrays import UNTOUCHED, VOID, Labels, Mask, ids_in
from ...labels.enlarge import enlarge
from ...labels.result import FrameResult, overlaid, with_paint
from ...motion.lighting import SteadiedFrames
from ...paint.touchup import touch_up
from ...runtime.spool import Spool
from ..fused.evidence import ClassTraits
from ..fused.keyframe import Keyframe
from ..fused.numbering import UNPAINTED, Numbering
from ..fused.traits import cover_of
from .changes import accounted_for
from .completion import log_share
from .task import StrokeTask

_VOID_LEVEL = 220  # how sure the rest of a frame is to be void, when nothing but one thing is painted
_RIM = 0.01  # of the frame's diagonal: a selection's class gains nothing this near to it


class Completed(NamedTuple):
    """A stroked frame's classes. `overruled` holds the base's entries where the strokes changed the label."""

    coarse: TopK
    fine: TopK
    overruled: TopK


class StrokedFrames:
    def __init__(self, task: StrokeTask, spool: Spool) -> None:
        self._task, self._spool, self.base = task, spool, task.base
        paint = [task.strokes, task.keyframes, task.references]
        own = np.setdiff1d(np.concatenate([ids_in(each) for each in task.strokes.values()]), np.uint16(UNTOUCHED))
        self.classes: list[int] = own.tolist()
        further = [ids_in(each)[None] for masks in paint for each in masks.values()]
        if task.settled:
            further.append(ids_in(task.settled.labels)[None])
        elif task.base:  # drafts bring classes of their own
            further += [ids_in(task.base(index).labels)[None] for index in task.strokes]
        # One thing that is painted on an empty frame stands against void.
        self.on_void = not task.base and (
            len(Numbering(further)) < 2 or not any(self._brushed(i).any() for i in task.strokes)
        )
        if self.on_void:
            self.base = self._void
        self.numbering = Numbering([*further, np.full((1, int(self.on_void)), VOID, np.uint16)])
        size = task.footage.coarse_size
        self.paint = {index: self.numbering.of_paint(task.strokes[index], size) for index in sorted(task.strokes)}

    @cached_property
    def class_traits(self) -> ClassTraits:
        """How much of each class is painted in the section, and how widely."""
        classes, size = len(self.numbering), self._task.footage.coarse_size
        amounts, spread = np.zeros((2, classes))
        for paint in self.paint.values():
            rows, columns = np.nonzero(paint != UNPAINTED)
            amounts += np.bincount(paint[rows, columns], minlength=classes) / paint.size
            cells = np.unique(paint[rows, columns].astype(int) * 64 + rows * 8 // size[0] * 8 + columns * 8 // size[1])
            spread = np.maximum(spread, np.bincount(cells // 64, minlength=classes) / 64)
        keyframes = [cover_of(self.numbering.of(labels[::2, ::2]), classes) for labels in self._task.keyframes.values()]
        return {
            "painted": log_share(amounts),
            "spread": 3 * np.sqrt(spread),
            "on_keyframes": log_share(np.max([np.zeros(classes), *keyframes], 0)),
        }

    def _void(self, index: int) -> FrameResult:
        result = FrameResult.unlabelled(index, self._task.footage.source.size)
        result.levels[:] = _VOID_LEVEL
        return result

    def _brushed(self, index: int) -> Mask:
        painted, selections = self._task.strokes[index] != UNTOUCHED, self._task.selections
        return painted & ~selections[index] if index in selections else painted

    def brush_strokes(self, index: int) -> Labels:
        """The paint that may grow, as class numbers at the coarse size."""
        if index not in self._task.selections:
            return self.paint[index]
        strokes = np.where(self._brushed(index), self._task.strokes[index], np.uint16(UNTOUCHED))
        return self.numbering.of_paint(strokes, self._task.footage.coarse_size)

    def grown(self, index: int) -> FrameResult | None:
        """The base after each brush stroke's graph cut."""
        task = self._task
        if task.settled or not self.base:
            return task.settled
        if ("grown", index) not in self._spool:
            picture = task.footage.source[index]
            grown = touch_up(picture, self.base(index), task.strokes[index], self._brushed(index))
            self._spool["grown", index] = [grown.ids, grown.levels]
        return FrameResult(index, *self._spool["grown", index])

    def result(self, index: int, inferred: TopK | None, traces: list[Labels]) -> FrameResult:
        """The frame's final result, given its completion at the coarse size and traces of other frames' strokes."""
        task, grown = self._task, self.grown(index)
        if inferred is None:
            assert grown
            return grown
        strokes, size = task.strokes[index], task.footage.source.size
        result = enlarge(self.numbering.result(index, inferred), size)
        if grown:
            assert self.base
            gained = self._brushed(index) | (grown.labels != self.base(index).labels)
            # The greatest id nearby, with the values shifted so that "untouched" is the least.
            near = cv2.dilate(np.where(gained, grown.labels + 2, np.uint16(0)), np.ones((7, 7), np.uint8)) - 2
            result = accounted_for(grown, result, self.classes, [near, *traces])
        if grown and index in task.selections:
            side = 2 * round(_RIM * np.hypot(*size)) + 1
            rim = cv2.dilate(task.selections[index].view(np.uint8), np.ones((side, side), np.uint8)).view(bool)
            result = overlaid(result, grown, rim)
        return with_paint(result, strokes)

    def completed(self, result: FrameResult) -> Completed:
        footage, numbering = self._task.footage, self.numbering
        coarse, overruled = numbering.topk(result, footage.coarse_size), NO_TOPK
        paint = self.paint[result.index]
        painted = paint != UNPAINTED
        coarse[painted] = 0
        coarse[painted, 0] = np.uint32(WHOLE << 16) | paint[painted]
        if self.base:
            base = numbering.topk(self.base(result.index), footage.coarse_size)
            overruled = base * (labels_of(base) != labels_of(coarse))[..., None]
        return Completed(coarse, numbering.topk(result, footage.size), overruled)

    def keyframe(self, index: int, completed: Completed) -> Keyframe:
        footage = self._task.footage
        painted = self.numbering.of_paint(self._task.strokes[index], footage.size) != UNPAINTED
        return Keyframe(
            SteadiedFrames.of(footage, index), completed.coarse, completed.fine, painted, completed.overruled
        )
