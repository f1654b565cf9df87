"""Carrying one edit into the results that exist, at a cost that follows the edit's size.

The engine runs on a window that moves with the edited pixels, and only changes that stem from them are kept.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np

from ..labels.arrays import UNTOUCHED, Mask, Strokes
from ..labels.enlarge import enlarge
from ..labels.result import FrameResult, pin
from ..labels.sections import Section
from ..labels.spans import common_frames
from ..methods import DEFAULT_METHOD, load_method
from ..methods.fused.stage_classifiers import shipped_classifiers
from ..methods.protocol import Anchor, Task
from ..methods.strokes.changes import accounted_for
from ..motion import Footage
from ..motion.moving_window import MovingWindow
from ..runtime.control import Control
from .annotation import Annotation
from .sections import in_colour_or_grey

TOLERANCE = 0.004  # the share of a frame that revisions may change before its section must be labelled again
_DOUBTFUL = 0.08  # the expected error above which any stroke teaches appearance enough to matter everywhere
PREVIEW = 5  # frames each way that an edit which is not local revises
_RECENT_RESULTS = 16  # each is read when a sweep nears it, and again when it is finished


@dataclass(frozen=True, eq=False)
class Edit:
    """One frame's result before and after paint was added to it, at the source's size.

    On a keyframe both are certain. On another frame, `after` is what `touch_up` or `with_paint` made of `before`.
    """

    before: FrameResult
    after: FrameResult

    @cached_property
    def changed(self) -> Mask:
        return self.before.labels != self.after.labels

    @property
    def share(self) -> float:
        """Of the frame's pixels, which changed their class."""
        return float(self.changed.mean())

    @property
    def is_local(self) -> bool:
        """Whether `revise` alone comes within `TOLERANCE` of labelling the sections again."""
        return self.share <= TOLERANCE and self.before.expected_error < _DOUBTFUL


def revise(
    footage: Footage,
    annotation: Annotation,
    edit: Edit,
    results: Callable[[int], FrameResult],
    frames: range,
    control: Control | None = None,
) -> Iterator[FrameResult]:
    """Yield those of `frames` that the edit changes, about in order of distance from it, with their paint on top.

    `frames` are consecutive, hold the edited frame, and all have `results`, which worker threads call. `annotation`
    includes the edit. If the edit is not local, this is a preview of five frames each way.
    """
    index, control = edit.after.index, control or Control()
    if not edit.changed.any():
        return
    if not edit.is_local:
        frames = range(max(frames.start, index - PREVIEW), min(frames.stop, index + PREVIEW + 1))
    window = MovingWindow(footage, index, edit.changed)
    revision = _Revision(window, annotation, edit, results, control)
    yield from in_colour_or_grey(Footage(window), partial(revision.run, frames))
    control.advance_to(1)


class _Revision:
    def __init__(
        self,
        window: MovingWindow,
        annotation: Annotation,
        edit: Edit,
        results: Callable[[int], FrameResult],
        control: Control,
    ) -> None:
        self._window, self._annotation, self._edit = window, annotation, edit
        self._results = lru_cache(_RECENT_RESULTS)(results)
        self._index, self._control = edit.after.index, control
        self._paint: Strokes = window.cut(self._index, np.where(edit.changed, edit.after.labels, np.uint16(UNTOUCHED)))

    def run(self, frames: range, footage: Footage) -> Iterator[FrameResult]:
        self._footage = footage
        index, paint_index = self._index, self._annotation.index
        if not paint_index.is_keyframe(index):
            yield from self._pasted(self._as_stroke(common_frames(frames, paint_index.span_around(index).frames)))
            return
        for beside in (index + 1, index - 1):
            if beside in frames and beside in paint_index.shot_around(index) and not paint_index.is_keyframe(beside):
                section = paint_index.section_around(beside)
                wanted = common_frames(frames, section.span.frames)
                if len(section.span.anchors) == 2 and wanted == section.span.frames:
                    yield from self._pasted(self._between_keyframes(section))
                else:
                    yield from self._pasted(
                        self._as_stroke(range(min(index, wanted.start), max(index + 1, wanted.stop)))
                    )

    def _as_stroke(self, frames: range) -> Iterator[FrameResult]:
        from ..methods.strokes.passes import follow_strokes
        from ..methods.strokes.task import StrokeTask

        settled, strokes = self._cut(self._edit.after), {self._index: self._paint}
        task = StrokeTask(self._footage, frames, strokes, self._control, base=self._present, settled=settled)
        return follow_strokes(task, shipped_classifiers("strokes"))

    def _between_keyframes(self, section: Section) -> Iterator[FrameResult]:
        """The other keyframe has its say, as it has in a whole run."""
        window, span = self._window, section.span
        anchors = [Anchor(key, window.cut(key, self._annotation.keyframes[key])) for key in span.anchors]
        classes = np.unique(self._edit.after.labels[self._edit.changed]).tolist()
        for result in load_method(DEFAULT_METHOD)(Task(self._footage, span.frames, anchors, self._control)):
            result = enlarge(result, window.size)
            trace = np.where(window.near_points(result.index), result.labels, np.uint16(UNTOUCHED))
            yield accounted_for(self._present(result.index), result, classes, [trace], anywhere=False)

    def _present(self, index: int) -> FrameResult:
        return self._cut(self._edit.before if index == self._index else self._results(index))

    def _cut(self, result: FrameResult) -> FrameResult:
        cut = partial(self._window.cut, result.index)
        return FrameResult(result.index, np.stack(list(map(cut, result.ids))), np.stack(list(map(cut, result.levels))))

    def _pasted(self, parts: Iterator[FrameResult]) -> Iterator[FrameResult]:
        for part in parts:
            index, box = part.index, self._window.box(part.index)
            if index != self._index and (part.labels != (whole := self._results(index)).labels[box]).any():
                result = whole.copy(len(part.ids))
                result.ids[:, *box], result.levels[:, *box] = part.ids, part.levels
                if index in self._annotation.strokes:
                    pin(result, self._annotation.strokes[index])
                yield result
