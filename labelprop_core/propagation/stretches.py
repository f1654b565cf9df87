"""Stretches: the frames of a span that the identity pass must go over to give objects to some of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from ..labels.by_frame import ByFrame
from ..labels.objects import ObjectMap
from ..labels.result import FrameResult
from ..labels.spans import Span
from ..motion import Footage
from ..objects.numbering import FoundNumbers
from ..objects.task import LEAST_FRAMES, IdentityTask, Start
from ..runtime.control import Control
from .annotation import Annotation

Results: TypeAlias = Callable[[int], FrameResult | None]
Previous: TypeAlias = Callable[[int], ObjectMap | None]

_RUN_UP = 30  # frames before the wanted ones, from where an earlier result may stand in for the paint
_REFERENCES = 2  # keyframes on each side beyond the span's own, whose objects may come back


@dataclass(frozen=True, eq=False)
class Stretch:
    annotation: Annotation
    span: Span
    wanted: range
    frames: range
    before: Start | None
    after: Start | None

    def task(
        self,
        footage: Footage,
        classes: Callable[[int], FrameResult],
        numbers: FoundNumbers,
        control: Control,
        previous: Previous | None,
    ) -> IdentityTask:
        annotation, span = self.annotation, self.span
        shot = annotation.index.shot_around(span.frames.start)
        keys = sorted(
            i for i in annotation.objects if i in shot and i in annotation.keyframes and i not in span.anchors
        )
        earlier, later = [i for i in keys if i < span.frames.start], [i for i in keys if i > span.frames.start]
        return IdentityTask(
            footage,
            self.frames,
            self.wanted,
            classes,
            annotation.object_classes,
            numbers,
            control,
            self.before,
            self.after,
            ByFrame(_numbered_strokes(annotation, self.frames), annotation.numbered_paint),
            annotation.selections,
            ByFrame([*earlier[-_REFERENCES:], *later[:_REFERENCES]], annotation.numbered_paint),
            previous,
        )


def plan_stretch(
    annotation: Annotation,
    wanted: range,
    results: Results | None = None,
    at_hand: range = range(0),
    resume: bool = True,
) -> Stretch:
    """From the wanted frames, which lie in one span, out to the paint on either side.

    With `results`, it stops short of a frame that has none and is not `at_hand`, and may `resume` from their objects.
    """
    span = annotation.index.span_around(wanted.start)
    stroked = _numbered_strokes(annotation, span.frames)
    painted = [*span.anchors, *stroked]

    def reach(edge: int, step: int, end: int, anchor: int | None) -> tuple[int, Start | None]:
        # Without a keyframe, the sweep begins with the span, so that a thing is found on the same frame in every run.
        if anchor is None and (step > 0 or span.anchors):
            end = step * min(step * end, max([step * edge + LEAST_FRAMES - 1, *(step * index for index in stroked)]))
        last: FrameResult | None = None
        for index in range(edge + step, end + step, step) if results else ():
            assert results
            result = results(index)
            last = result if resume and result and result.objects is not None else last
            is_missing = result is None and index not in at_hand
            if last and (is_missing or abs(last.index - edge) >= _RUN_UP):
                distance = min((abs(last.index - each) for each in painted), default=_RUN_UP)
                return last.index - step, Start(last, max(distance, 1))
            if is_missing:
                return index - step, None
        return end, None if anchor is None else Start(annotation.keyframe_result(anchor))

    first, before = reach(wanted[0], -1, span.frames[0], span.before)
    last, after = reach(wanted[-1], 1, span.frames[-1], span.after)
    return Stretch(annotation, span, wanted, range(first, last + 1), before, after)


def _numbered_strokes(annotation: Annotation, frames: range) -> list[int]:
    return sorted(index for index in annotation.objects if index in frames and index in annotation.strokes)
