"""Planning propagations, and storing the results that workers deliver."""

from collections.abc import Sequence
from typing import Any

from ..formats.labelling import FrameState
from ..runtime.errors import LabelPropError
from . import planning
from .background import Correction, Delivery, Run
from .document import Document
from .history import Step
from .records import Key


class ResultEdits:
    """Changes a document's results. Planning computes nothing: a worker does that, with `Run.deliveries`."""

    def __init__(self, document: Document) -> None:
        self._document = document

    def fill_between(self, index: int) -> Run:
        """Plan the whole span around a frame, or the spans beside a keyframe."""
        return self._start(planning.plan_between(self._document.snapshot, self._document.checked_frame(index)))

    def advance(self, index: int, count: int = 5) -> Run:
        """Plan the group after a frame, or before it if `count` is negative. It stops at a keyframe or a cut."""
        return self._start(*planning.plan_advance(self._document.snapshot, self._document.checked_frame(index), count))

    def propagate(self, frames: range | None = None, redo: bool = False) -> Run:
        """Plan a range or the whole video: the frames that are stale or unlabelled, or with `redo` all of them."""
        frames = (
            range(len(self._document.source))
            if frames is None
            else range(max(frames.start, 0), min(frames.stop, len(self._document.source)))
        )
        if not self._document.snapshot.keyframes:
            raise LabelPropError("There is no keyframe to propagate from. Paint one first.")
        return self._start(planning.plan_range(self._document.snapshot, frames, redo))

    def refresh_stale(self) -> Run:
        stale = planning.frames_in_state(self._document.snapshot, range(len(self._document.source)), FrameState.STALE)
        return self._start(planning.plan_frames(self._document.snapshot, stale, redo=False))

    def _start(self, plan: Sequence[planning.PlannedSpan], end: int | None = None) -> Run:
        work = [planned for planned in plan if planned.span.anchors and planned.wanted]
        if not work:  # "up to date" would be untrue of an overwritten source
            self._document.source.check_unchanged()
        # Frames of a shot without a keyframe go back to being unlabelled.
        orphans = [
            i
            for planned in plan
            if not planned.span.anchors
            for i in planned.wanted
            if i in self._document.contents.results
        ]
        step = Step("Propagate", None)
        run = Run(self._document.store, self._document.snapshot, step, work, end, self._document.identify_frame)
        if orphans:
            self._document.extend(step, {(name, index): None for index in orphans for name in ("results", "reviewed")})
        return run

    def deliver(self, delivery: Delivery) -> bool:
        """Store a worker's result, unless edits have overtaken it. New labels need reviewing again."""
        edit, index = delivery.edit, delivery.index
        if self._document.read_only or not edit.active or not (result := edit.admit(delivery, self._document.snapshot)):
            return False
        values: dict[Key, Any] = {("results", index): result}
        if index in self._document.contents.reviewed and not (isinstance(edit, Correction) and edit.index == index):
            values["reviewed", index] = None
        self._document.extend(edit.step, values, in_batch=isinstance(edit, Run))
        return True

    def finish(self, run: Run) -> None:
        """End a run, whether it was completed, cancelled or failed. What it delivered stays, and is now saved."""
        run.finished = True
        store = self._document.store
        if store.unsaved and not (store.refused or self._document.read_only):
            self._document.apply({})
