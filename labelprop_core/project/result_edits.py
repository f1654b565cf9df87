"""Planning propagations, and storing the results that workers deliver."""

from collections.abc import Iterable
from typing import Any

from . import planning
from .background import BackgroundEdit, Delivery
from .document import Document
from .history import Step
from .records import Key
from .run import Run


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
        """Plan a range, or else the whole video or part: its stale and unlabelled frames, or with `redo` all."""
        if frames is None and (part := self._document.contents.part) and part.frames:
            frames = range(part.frames[0], part.frames[1] + 1)
        length = len(self._document.source)
        frames = range(length) if frames is None else range(max(frames.start, 0), min(frames.stop, length))
        return self._start(planning.plan_range(self._document.snapshot, frames, redo))

    def refresh_stale(self) -> Run:
        return self._start(planning.stale_frames(self._document.snapshot))

    def update(self, further: Iterable[int] = ()) -> Run:
        """Plan the stale frames and any `further` ones, within the undo step of the last edit to paint or cuts.

        If history holds no such edit, the plan is empty.
        """
        steps = reversed(self._document.history.done)
        cause = next((step for step in steps if any(name in ("paint", "cut_edits") for name, _ in step.others)), None)
        if cause is None:
            return Run(self._document, Step("Propagate", None), [])
        return self._start([*planning.stale_frames(self._document.snapshot), *further], cause=cause)

    def _start(self, frames: Iterable[int], end: int | None = None, cause: Step | None = None) -> Run:
        now, step = self._document.snapshot, cause or Step("Propagate", None)
        wanted = set(frames) - now.layout.keyframe_set
        work = sorted(filter(now.layout.has_paint_for, wanted))
        if not work and not cause:  # "up to date" would be untrue of an overwritten source
            self._document.source.check_unchanged()
        run = Run(self._document, step, work, end, is_update=cause is not None)
        # Frames of a shot without paint go back to being unlabelled.
        if orphans := wanted.difference(work) & now.contents.results.keys():
            self._document.extend(step, {(name, index): None for index in orphans for name in ("results", "reviews")})
        return run

    def deliver(self, delivery: Delivery) -> bool:
        """Store a worker's result, unless edits have overtaken it. New labels need reviewing again."""
        edit, index = delivery.edit, delivery.index
        if self._document.read_only or not edit.active or not (result := edit.admit(delivery, self._document.snapshot)):
            return False
        values: dict[Key, Any] = {("results", index): result}
        if index in self._document.contents.reviews and not delivery.stays_reviewed:
            values["reviews", index] = None
        self._document.extend(edit.step, values, in_batch=True)
        return True

    def finish(self, edit: BackgroundEdit) -> None:
        """End a run or a correction, be it completed, cancelled or failed. What it delivered stays, and is saved."""
        document = self._document
        values = edit.last_changes(document.snapshot) if edit.active and not document.read_only else {}
        edit.finished = True
        if values:
            document.extend(edit.step, values)
        elif document.store.unsaved and not (document.store.refused or document.read_only):
            document.apply({})
