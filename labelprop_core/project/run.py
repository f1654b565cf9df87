"""Labelling frames from the paint of their sections."""

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from ..labels.objects import ObjectMap
from ..labels.result import FrameResult
from ..labels.sections import Section
from ..methods import DEFAULT_METHOD
from ..runtime.control import Control
from .background import BackgroundEdit, Delivery
from .document import Document
from .history import Step
from .records import FIRST_LOOK, Basis, Result
from .snapshot import Snapshot

if TYPE_CHECKING:
    from ..motion import Footage

_SHORT = 8  # a span of no more frames is labelled about as soon as a first look would be
_INTO_SPAN = 4  # from a keyframe in view, the first look goes this many frames
_UNNOTICED = 0.001  # the share of a reviewed frame that an update may change without clearing its mark


class Run(BackgroundEdit):
    """A planned propagation of `frames`, which ascend. With `is_update`, nobody asked for it."""

    def __init__(
        self, document: Document, step: Step, frames: list[int], end: int | None = None, is_update: bool = False
    ) -> None:
        super().__init__(document, step)
        self.frames, self.end, self._is_update = frames, end, is_update
        self._wanted = frozenset(frames)
        self.remaining = set(frames)  # those that are still to be delivered
        self._packed: dict[int, Result] = {}  # the results so far, if there are objects to go on from
        by_section = groupby(frames, self.snapshot.layout.index.section_around)
        self._plan = [(section, list(wanted)) for section, wanted in by_section]

    @property
    def sections(self) -> list[Section]:
        return [section for section, _ in self._plan]

    def is_overtaken(self, now: Snapshot) -> bool:
        """Whether edits have made some of the remaining work useless."""
        return not all(self._still_holds(index, now) for index in self.remaining)

    def _still_holds(self, index: int, now: Snapshot) -> bool:
        layout = self.snapshot.layout
        if not now.would_be_fresh(index, layout.basis(index)):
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

        control, annotation, plan, done = control or Control(), self.snapshot.annotation(), self._plan, 0
        if near is not None and plan:
            plan = sorted(plan, key=lambda entry: min(abs(index - near) for index in entry[1]))
            yield from self._first_look(footage, *plan[0], near, Control(control.cancel))
        for section, frames in plan:
            part = control.part(done / len(self.frames), (done + len(frames)) / len(self.frames))
            wanted, only = set(frames), range(frames[0], frames[-1] + 1)
            used = [*section.painted, only[0], only[-1]]
            self.snapshot.source.check_unchanged(range(min(used), max(used) + 1))  # cached motion reads no picture
            results = propagate_sections(
                footage,
                annotation,
                [section],
                only=only,
                method=method,
                control=part,
                results=self._fresh_result,
                previous=self._previous_objects,
            )
            for result in results:
                if not self.active:
                    return
                if result.index in wanted:
                    yield self.pack(result)
            done += len(frames)
        if self.snapshot.object_classes and self.end is None:
            yield from self._across_sections(footage, Control(control.cancel))

    def _result_at_hand(self, index: int) -> Result | None:
        """This run's, or else the one from before it."""
        return self._packed.get(index) or self.snapshot.contents.results.get(index)

    def _result(self, index: int) -> FrameResult | None:
        if index in self._packed:
            return self.snapshot.inferred(index, self._packed[index])
        return self.snapshot.result(index) if index in self.snapshot.contents.results else None

    def _fresh_result(self, index: int) -> FrameResult | None:
        is_fresh = index in self._packed or (index not in self._wanted and self.snapshot.is_fresh(index))
        return self._result(index) if is_fresh else None

    def _previous_objects(self, index: int) -> ObjectMap | None:
        return self.snapshot.objects(index) if index in self.snapshot.contents.results else None

    def _across_sections(self, footage: "Footage", control: Control) -> Iterator[Delivery]:
        """Objects depend on all the paint of a span, so they are followed once more where it has several sections."""
        from ..propagation import identify

        then = self.snapshot
        for span in dict.fromkeys(section.span for section in self.sections if section.frames != section.span.frames):
            for result in identify(footage, then.annotation(), span.frames, self._result, control):
                index, old = result.index, self._result_at_hand(result.index)
                if not self.active:
                    return
                if old and np.any(result.objects != then.inferred(index, old).objects):
                    yield Delivery(self, index, self._record(result, old.basis, old.revised), old)

    def _first_look(
        self, footage: "Footage", section: Section, frames: list[int], near: int, control: Control
    ) -> Iterator[Delivery]:
        from ..propagation import first_look

        if near in section.span.anchors:
            near += _INTO_SPAN if near == section.span.before else -_INTO_SPAN
        blank = set(frames) - self.snapshot.contents.results.keys()
        if near in blank and len(frames) > _SHORT:
            for result in first_look(footage, self.snapshot.annotation(), near, control):
                if result.index in blank:
                    yield self.pack(result, FIRST_LOOK)

    def pack(self, result: FrameResult, basis: Basis | None = None) -> Delivery:
        """Prepare the result of one of `frames`. For a worker thread."""
        index, then = result.index, self.snapshot
        then.source.check_unchanged(range(index, index + 1))
        self._document.identify_frame(index)
        record = self._record(result, basis or then.layout.basis(index))
        if then.object_classes and not basis:
            self._packed[index] = record
        same = self._is_update and then.is_reviewed(index) and self._changed_share(result) < _UNNOTICED
        return Delivery(self, index, record, then.contents.results.get(index), bool(same))

    def _changed_share(self, result: FrameResult) -> float:
        changed, objects = self.snapshot.labels(result.index) != result.labels, self.snapshot.objects(result.index)
        return float((changed if objects is None else changed | (objects != result.objects)).mean())

    def admit(self, delivery: Delivery, now: Snapshot) -> Result | None:
        index, merges = delivery.index, self.snapshot.contents.class_list.merges
        if now.contents.class_list.merges[: len(merges)] != merges:
            return None
        if not self._still_holds(index, now):
            return None
        present = now.contents.results.get(index)
        if delivery.result.basis == FIRST_LOOK:
            return None if present else delivery.result
        self.remaining.discard(index)
        return None if present is not delivery.replaces and now.is_fresh(index) else delivery.result
