"""What follows from adding paint to one frame: its effect there, and the revision of the results around it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

import numpy as np

from ..labels.result import CERTAIN, FrameResult, with_paint
from ..paint import Region
from ..runtime.control import Control
from .background import BackgroundEdit, Delivery
from .document import Document
from .freshness import stored
from .history import Step
from .layout import any_within
from .object_masks import grown
from .quick_fill import can_fill, quick_fill
from .records import QUICK_FILL, Key, Result
from .snapshot import Snapshot

if TYPE_CHECKING:
    from ..motion import Footage
    from ..propagation import Edit

_FILL_LEVEL = 179  # of 255: a quick fill has no probabilities of its own, and must not look certain


def _layers(result: Result | None) -> object:
    """Equal for results that differ in their bases alone."""
    return result and (result.pixels, result.objects)


class Correction(BackgroundEdit):
    """Deliver its `effect`, then its `revisions`, and finish it. Corrections take their turns in the strokes' order.

    A local edit leaves fresh whatever was fresh before it. After any other, `Project.update` does the rest.
    """

    def __init__(
        self,
        document: Document,
        step: Step,
        earlier: Snapshot,
        index: int,
        under_way: WeakValueDictionary[int, Delivery],
        brush_stroke: Region | None,
        is_scribble: bool = False,
    ) -> None:
        super().__init__(document, step)
        self.index, self.snapshot = index, self.snapshot.unfrozen
        self._earlier, self._under_way = earlier.unfrozen, under_way
        self._brush_stroke, self._is_scribble = brush_stroke, is_scribble
        self._before_and_after: tuple[Result, Result] | None = None
        self._share = 0.0  # of the frame, which the edit changed
        self._left_fresh: set[int] = set()  # frames that are fresh once revised
        self._spans = range(0)  # the frames that the edit may change; others only learn appearance from it
        self._is_intact = True  # no other work has come between its deliveries
        self._is_final = False
        self._undelivered: set[int] = set()

    def effect(self) -> Delivery | None:
        """The frame's own new result, unless it is a keyframe or has none yet. For a worker thread."""
        from ..paint.touchup import touch_up

        then, index, before = self.snapshot, self.index, self._latest()
        if then.is_keyframe(index) or (strokes := then.strokes(index)) is None:
            return None
        if self._is_scribble and (before is None or before.basis == QUICK_FILL):
            return self._fill(before)
        if before is None:
            return None
        result = earlier = then.inferred(index, before)
        if self._brush_stroke:
            stroke = self._brush_stroke.whole(then.source.size)
            result = touch_up(then.source[index], result.without_objects(), strokes, stroke)
        after = self._record(self._with_objects(with_paint(result, strokes), earlier), before.basis, before.revised)
        self._before_and_after = before, after
        return self._send(after, before)

    def _with_objects(self, result: FrameResult, earlier: FrameResult) -> FrameResult:
        """Pixels that kept their class keep their objects, and the others join the nearest."""
        if earlier.objects is None or earlier.identity_levels is None:
            return result
        changed, painted = result.labels != earlier.labels, self.snapshot.stroke_numbers(self.index)
        assert painted is not None
        kept = np.where(painted > 0, painted, earlier.objects * ~changed)
        classes = self.snapshot.object_classes
        # What a stroke took is that stroke's object, even where another is nearer.
        taken = grown(result.labels, painted, changed | (kept == 0), classes)
        objects = grown(result.labels, np.where(kept > 0, kept, taken), changed, classes)
        levels = np.where(changed | (painted > 0), np.uint8(CERTAIN), earlier.identity_levels)
        return replace(result, objects=objects, identity_levels=levels)

    def _latest(self) -> Result | None:
        """The frame's result, counting effects not yet delivered, so that quick strokes build on each other."""
        delivery = self._under_way.get(self.index)
        stored = self._document.snapshot.contents.results.get(self.index)
        latest = delivery.result if delivery and delivery.edit.active else stored
        # A result from after a later merge has ids that this correction's snapshot does not know.
        return latest if latest and latest.merges_seen <= len(self.snapshot.contents.class_list.merges) else None

    def _fill(self, before: Result | None) -> Delivery | None:
        then, index = self.snapshot, self.index
        if (scribbles := then.brush_strokes(index)) is None or not can_fill(scribbles):
            return None
        labels = quick_fill(then.source[index], scribbles, then.inferred(index, before).labels if before else None)
        result = FrameResult(index, labels[None], np.full((1, *labels.shape), _FILL_LEVEL, np.uint8))
        if then.object_classes and (strokes := then.strokes(index)) is not None:
            result = self._with_objects(with_paint(result, strokes), then.inferred(index, None))
        return self._send(self._record(result, QUICK_FILL), before)

    def _send(self, result: Result, replaces: Result | None) -> Delivery:
        delivery = self._under_way[self.index] = Delivery(self, self.index, result, replaces)
        return delivery

    def _edit(self) -> "Edit | None":
        from ..propagation import Edit

        index, earlier, then = self.index, self._earlier, self.snapshot
        if (earlier.keyframes, earlier.object_classes) != (then.keyframes, then.object_classes):
            return None
        if then.is_keyframe(index):
            return Edit(earlier.result(index), then.result(index))
        if not self._before_and_after:
            return None
        before, after = (then.inferred(index, record) for record in self._before_and_after)
        strokes = earlier.strokes(index)
        return Edit(before if strokes is None else with_paint(before, strokes, earlier.stroke_numbers(index)), after)

    def revisions(self, footage: "Footage", control: Control | None = None, preview: bool = True) -> Iterator[Delivery]:
        """Carry the edit into the results around it, outwards. For a worker thread.

        Reviewed frames get proposals. Without `preview`, it does nothing if those frames must be labelled again anyway.
        """
        from ..propagation import revise
        from ..propagation.revision import PREVIEW

        shown, then = self._document.snapshot, self.snapshot
        now = shown.unfrozen
        if not self.active or now.contents.class_list.merges != then.contents.class_list.merges:
            return
        if not (edit := self._edit()):
            return
        results, self._share, self._spans = now.contents.results, edit.share, self._own_spans()
        frames = self._revisable(now)
        # A keyframe's edit also changes what the strokes beside it learn, anywhere in the picture.
        meets_strokes = self.index in then.layout.keyframe_set and any_within(then.layout.touch_ups, self._spans)
        is_local = edit.is_local and self._is_intact and not meets_strokes
        self._left_fresh = self._within_tolerance(now, frames) if is_local else set()
        if not self._left_fresh:
            frames = range(max(frames.start, self.index - PREVIEW), min(frames.stop, self.index + PREVIEW + 1))
        if len(frames) > 1 and (preview or self._left_fresh):
            for result in revise(footage, then.annotation(), edit, now.result, frames, control):
                if not self.active:
                    return
                if shown.is_frozen(result.index) or not self._is_shielded(result.index, shown):
                    old = results[result.index]
                    self._undelivered.add(result.index)
                    yield self._delivery(result.index, self._record(result, old.basis, old.revised), old)
        self._is_final = is_local

    def _is_shielded(self, index: int, now: Snapshot) -> bool:
        """Whether a frozen frame lies between the edit and this frame, which then follows that one."""
        return any_within(now.frozen, range(min(index, self.index) + 1, max(index, self.index)))

    def _own_spans(self) -> range:
        layout, index = self.snapshot.layout, self.index
        if index not in layout.keyframe_set:
            return layout.span_around(index).frames
        beside = [i for i in (index - 1, index + 1) if i in layout.shot_around(index) and i not in layout.keyframe_set]
        spans = [range(index, index + 1), *(layout.span_around(i).frames for i in beside)]
        return range(min(each.start for each in spans), max(each.stop for each in spans))

    def _revisable(self, now: Snapshot) -> range:
        """The consecutive frames around the edited one that have results."""
        before, after = (
            len(list(takewhile(now.contents.results.__contains__, side)))
            for side in (range(self.index - 1, self._spans.start - 1, -1), range(self.index + 1, self._spans.stop))
        )
        return range(self.index - before, self.index + after + 1)

    def _was_fresh(self, index: int, result: Result) -> bool:
        return self._earlier.would_be_fresh(index, result.basis)

    def _within_tolerance(self, now: Snapshot, frames: range) -> set[int]:
        """Those that were fresh, in sections where revisions have not changed too much since their last whole run."""
        from ..propagation.revision import TOLERANCE

        results, kept = now.contents.results, set()
        for section in self.snapshot.layout.index.sections(frames):
            fresh = [i for i in section.frames if i in frames and i in results and self._was_fresh(i, results[i])]
            if all(results[index].revised + self._share <= TOLERANCE for index in fresh):
                kept.update(fresh)
        return kept

    def _made_fresh(self, index: int, result: Result) -> Result:
        revised = result.revised + self._share * (index in self._spans)
        return replace(result, basis=self.snapshot.layout.basis(index), revised=revised)

    def refuse(self, delivery: Delivery) -> None:
        if self._under_way.get(delivery.index) is delivery:
            del self._under_way[delivery.index]
        self._is_intact = False

    def admit(self, delivery: Delivery, now: Snapshot) -> Result | None:
        index, result = delivery.index, delivery.result
        if self._under_way.get(index) is delivery:
            del self._under_way[index]
        self._undelivered.discard(index)
        present = now.contents.results.get(index)
        undisturbed = _layers(present) == _layers(delivery.replaces)
        self._is_intact &= undisturbed
        if now.is_keyframe(index) or now.is_fresh(index):
            return None
        if index == self.index:  # the frame's own stroke outranks a revision that came meanwhile
            if index not in now.contents.paint or (delivery.replaces and not present):
                return None
            return (
                replace(result, basis=present.basis, revised=present.revised)
                if present and result.basis != QUICK_FILL
                else result
            )
        if not undisturbed:
            return None
        return self._made_fresh(index, result) if index in self._left_fresh else result

    def last_changes(self, now: Snapshot) -> dict[Key, Any]:
        """After a local edit, the results that it did not change are fresh as they are."""
        if self._undelivered or not (self._is_final and self._is_intact):
            return {}
        layout, results = self.snapshot.layout, now.unfrozen.contents.results
        learners = [
            index
            for section in layout.index.sections(layout.reach_of_changes(self._earlier.layout))
            if layout.basis(section.frames.start) != self._earlier.layout.basis(section.frames.start)
            for index in section.frames
            if index not in self._spans
        ]
        fresh = {
            index: self._made_fresh(index, results[index])
            for index in (*self._left_fresh, *learners)
            if index in results and self._was_fresh(index, results[index])
        }
        return stored(now, fresh)
