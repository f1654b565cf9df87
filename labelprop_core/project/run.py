"""Labelling frames from the paint of their sections."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..labels.objects import ObjectMap
from ..labels.result import FrameResult
from ..labels.sections import Section
from ..methods import DEFAULT_METHOD
from ..runtime.control import Control
from .background import BackgroundEdit, Delivery
from .clean_up import cleaned_result
from .document import Document
from .history import Step
from .records import FIRST_LOOK, QUICK_FILL, Basis, Result
from .snapshot import Snapshot

if TYPE_CHECKING:
    from ..motion import Footage
    from ..propagation import Annotation

_SHORT = 8  # a span of no more frames is labelled about as soon as a first look would be
_INTO_SPAN = 4  # from a keyframe in view, the first look goes this many frames


class Batch(NamedTuple):
    """Frames of one section, and the project as they are labelled from it."""

    section: Section
    frames: list[int]
    seen: Snapshot


def _wants_first_look(snapshot: Snapshot, index: int) -> bool:
    """A draft with the frame's scribbles on it is better than a fill from those alone."""
    result = snapshot.contents.results.get(index)
    return result is None or (result.basis == QUICK_FILL and snapshot.layout.has_drafts_for(index))


class Run(BackgroundEdit):
    """A planned propagation of `frames`, which ascend.

    Frames are labelled from paint, drafts and reviewed frames. Reviewed ones among them get proposals, from the paint
    and the drafts alone.
    """

    def __init__(self, document: Document, step: Step, frames: list[int], end: int | None = None) -> None:
        super().__init__(document, step)
        self.frames, self.end = frames, end
        self._wanted = frozenset(frames)
        self.remaining = set(frames)  # those that are still to be delivered
        self._packed: dict[int, Result] = {}  # the results so far, if there are objects to go on from
        then = self.snapshot
        self.batches = [
            Batch(section, list(wanted), seen)
            for seen, reviewed in ((then, False), (then.unfrozen, True))
            for section, wanted in groupby(
                (index for index in frames if then.is_reviewed(index) == reviewed), seen.evidence.section_around
            )
        ]

    @property
    def sections(self) -> list[Section]:
        return [batch.section for batch in self.batches]

    def is_overtaken(self, now: Snapshot) -> bool:
        """Whether edits have made some of the remaining work useless."""
        return not all(self._still_holds(index, now) for index in self.remaining)

    def _still_holds(self, index: int, now: Snapshot) -> bool:
        layout = self.snapshot.layout
        if not now.would_be_fresh(index, layout.basis(index)):
            return False
        if self.snapshot.frozen and not self.snapshot.is_reviewed(index):  # a proposal may have been taken
            old, new = self.snapshot.contents.results, self._document.snapshot.contents.results
            anchors = filter(self.snapshot.is_frozen, self.snapshot.evidence.span_around(index).anchors)
            if any(each in new and new[each].pixels is not old[each].pixels for each in anchors):
                return False
        return not layout.object_classes or layout.object_stamps(index) == now.layout.object_stamps(index)

    def deliveries(
        self, footage: "Footage", method: str = DEFAULT_METHOD, control: Control | None = None, near: int | None = None
    ) -> Iterator[Delivery]:
        """Do the work, on any thread. Raises `SourceOverwritten` rather than label pictures that have changed.

        With `near`, the frame in view, sections are taken outwards from it, and unlabelled frames there first get
        rough results, which count as stale.
        """
        from ..propagation import propagate_sections

        control, then, batches, done = control or Control(), self.snapshot, self.batches, 0
        if not batches:
            return
        labeller = then.labeller()
        annotations = {seen: seen.annotation(labeller) for seen in {batch.seen for batch in batches}}
        if near is not None:
            batches = sorted(batches, key=lambda batch: min(abs(index - near) for index in batch.frames))
            yield from self._first_look(
                footage, annotations[batches[0].seen], batches[0], near, Control(control.cancel)
            )
        for section, frames, seen in batches:
            part = control.part(done / len(self.frames), (done + len(frames)) / len(self.frames))
            wanted, only = set(frames), range(frames[0], frames[-1] + 1)
            used = [*section.painted, only[0], only[-1]]
            self.snapshot.source.check_unchanged(range(min(used), max(used) + 1))  # cached motion reads no picture
            results = propagate_sections(
                footage,
                annotations[seen],
                [section],
                only=only,
                method=method,
                control=part,
                results=partial(self._fresh_result, seen),
                previous=self._previous_objects,
            )
            for result in results:
                if not self.active:
                    return
                if result.index in wanted:
                    yield self.pack(result)
            done += len(frames)
        if then.object_classes and self.end is None and then in annotations:
            yield from self._across_sections(footage, annotations[then], Control(control.cancel))

    def _result_at_hand(self, index: int) -> Result | None:
        """This run's, or else the one from before it."""
        return self._packed.get(index) or self.snapshot.contents.results.get(index)

    def _result(self, seen: Snapshot, index: int) -> FrameResult | None:
        if index in self._packed and not seen.is_reviewed(index):
            return seen.inferred(index, self._packed[index])
        return seen.result(index) if index in seen.contents.results else None

    def _fresh_result(self, seen: Snapshot, index: int) -> FrameResult | None:
        is_fresh = index in self._packed or (index not in self._wanted and seen.is_fresh(index))
        return self._result(seen, index) if is_fresh or seen.is_frozen(index) else None

    def _previous_objects(self, index: int) -> ObjectMap | None:
        return self.snapshot.objects(index) if index in self.snapshot.contents.results else None

    def _across_sections(self, footage: "Footage", annotation: "Annotation", control: Control) -> Iterator[Delivery]:
        """Objects depend on all the paint of a span, so they are followed once more where it has several sections."""
        from ..propagation import identify

        then = self.snapshot
        sections = (batch.section for batch in self.batches if batch.seen is then)
        for span in dict.fromkeys(section.span for section in sections if section.frames != section.span.frames):
            for result in identify(footage, annotation, span.frames, partial(self._result, then), control):
                index, old = result.index, self._result_at_hand(result.index)
                if not self.active:
                    return
                if old and np.any(result.objects != then.inferred(index, old).objects):
                    yield Delivery(self, index, self._record(result, old.basis, old.revised), old)

    def _first_look(
        self, footage: "Footage", annotation: "Annotation", batch: Batch, near: int, control: Control
    ) -> Iterator[Delivery]:
        from ..propagation import first_look

        section, frames, _ = batch
        if near in section.span.anchors:
            near += _INTO_SPAN if near == section.span.before else -_INTO_SPAN
        blank = {index for index in frames if _wants_first_look(self.snapshot, index)}
        if near in blank and (len(frames) > _SHORT or (annotation.labeller and len(frames) > 1)):
            for result in first_look(footage, annotation, near, control):
                if result.index in blank:
                    yield self.pack(self._touched_up(result) if section.drafted else result, FIRST_LOOK)

    def _touched_up(self, result: FrameResult) -> FrameResult:
        from ..paint.touchup import touch_up

        strokes = self.snapshot.brush_strokes(result.index)
        return result if strokes is None else touch_up(self.snapshot.source[result.index], result, strokes)

    def pack(self, result: FrameResult, basis: Basis | None = None) -> Delivery:
        """Prepare the result of one of `frames`. For a worker thread."""
        index, then = result.index, self.snapshot
        then.source.check_unchanged(range(index, index + 1))
        self._document.identify_frame(index)
        if old := then.contents.results.get(index):
            result = cleaned_result(then, result, old.clean_up)
        record = self._record(result, basis or then.layout.basis(index))
        if then.object_classes and not basis:
            self._packed[index] = record
        return self._delivery(index, record, then.unfrozen.contents.results.get(index))

    def refuse(self, delivery: Delivery) -> None:
        self.remaining.discard(delivery.index)

    def admit(self, delivery: Delivery, now: Snapshot) -> Result | None:
        index, merges = delivery.index, self.snapshot.contents.class_list.merges
        if now.contents.class_list.merges[: len(merges)] != merges:
            return None
        if not self._still_holds(index, now):
            return None
        present = now.contents.results.get(index)
        if delivery.result.basis == FIRST_LOOK:
            return delivery.result if _wants_first_look(now, index) else None
        self.remaining.discard(index)
        return None if present is not delivery.replaces and now.is_fresh(index) else delivery.result
