"""All of a source's paint and drafts."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from ..labellers import Labeller
from ..labels.arrays import Labels, Mask, Strokes
from ..labels.by_frame import ByFrame
from ..labels.objects import ObjectMap
from ..labels.result import FrameResult
from ..labels.sections import PaintIndex


@dataclass(frozen=True, eq=False)
class Annotation:
    """Masks are at the source's size, and may be loaded on demand. No frame is both a keyframe and stroked.

    `objects` has the numbers on painted frames. 0 is a crowd on a keyframe, and says nothing under a stroke.
    Results have objects only if there are `object_classes`.
    """

    index: PaintIndex
    keyframes: Mapping[int, Labels]
    strokes: Mapping[int, Strokes]
    selections: Mapping[int, Mask] = field(default_factory=dict)  # those of the strokes' pixels that do not grow
    objects: Mapping[int, ObjectMap] = field(default_factory=dict)
    object_classes: Collection[int] = ()
    painted_objects: Collection[int] = ()  # every number in `objects`, and any other that no found object may get
    drafts: Mapping[int, FrameResult] = field(default_factory=dict)
    labeller: Labeller | None = None  # it drafts the frames that `drafts` lacks

    def paint_of(self, frames: Iterable[int]) -> Mapping[int, Strokes]:
        return ByFrame(frames, lambda index: (self.keyframes if index in self.keyframes else self.strokes)[index])

    def numbered_paint(self, index: int) -> tuple[Strokes, ObjectMap]:
        """A painted frame's classes and numbers. Only painted pixels of classes with objects keep a number."""
        paint = self.paint_of([index])[index]
        if index not in self.objects:
            return paint, np.zeros(paint.shape, np.uint16)
        return paint, self.objects[index] * np.isin(paint, list(self.object_classes))

    def keyframe_result(self, index: int) -> FrameResult:
        if not self.object_classes:
            return FrameResult.certain(index, self.keyframes[index])
        return FrameResult.certain(index, *self.numbered_paint(index))
