"""Labelling frames from the paint of their sections."""

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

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
        self.remaining = set(frames)  # those that are still to be delivered
        by_section = groupby(frames, self.snapshot.layout.index.section_around)
        self._plan = [(section, list(wanted)) for section, wanted in by_section]

    @property
    def sections(self) -> list[Section]:
        return [section for section, _ in self._plan]

    def is_overtaken(self, now: Snapshot) -> bool:
        """Whether edits have made some of the remaining work useless."""
        return any(not now.would_be_fresh(index, self.snapshot.layout.basis(index)) for index in self.remaining)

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
            for result in propagate_sections(footage, annotation, [section], only=only, method=method, control=part):
                if not self.active:
                    return
                if result.index in wanted:
                    yield self.pack(result)
            done += len(frames)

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
        same = self._is_update and then.is_reviewed(index) and (then.labels(index) != result.labels).mean() < _UNNOTICED
        return Delivery(self, index, record, then.contents.results.get(index), bool(same))

    def admit(self, delivery: Delivery, now: Snapshot) -> Result | None:
        index, merges = delivery.index, self.snapshot.contents.class_list.merges
        if now.contents.class_list.merges[: len(merges)] != merges:
            return None
        if not now.would_be_fresh(index, self.snapshot.layout.basis(index)):
            return None
        present = now.contents.results.get(index)
        if delivery.result.basis == FIRST_LOOK:
            return None if present else delivery.result
        self.remaining.discard(index)
        return None if present is not delivery.replaces and now.is_fresh(index) else delivery.result
