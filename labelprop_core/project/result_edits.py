"""Planning propagations, and storing the results that workers deliver."""

from collections.abc import Iterable
from typing import Any

from . import planning
from .background import BackgroundEdit, Delivery
from .document import Document
from .history import Step
from .records import Key, Proposal
from .run import Run


def _outdates_results(step: Step) -> bool:
    return step.outdates_results or any(name in ("paint", "cut_edits", "drafts", "labeller") for name, _ in step.others)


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
        now = self._document.snapshot
        frames = (
            planning.whole(now) if frames is None else range(max(frames.start, 0), min(frames.stop, len(now.source)))
        )
        return self._start(planning.plan_range(now, frames, redo))

    def refresh_stale(self) -> Run:
        return self._start(planning.stale_frames(self._document.snapshot))

    def update(self, further: Iterable[int] = ()) -> Run:
        """Plan the stale frames and any `further` ones, within the undo step of the edit that caused them.

        Frames that have drafts and no labels yet are planned too. If history holds no such edit, the plan is empty.
        """
        steps = reversed(self._document.history.done)
        cause = next((step for step in steps if _outdates_results(step)), None)
        if cause is None:
            return Run(self._document, Step("Propagate", None), [])
        now = self._document.snapshot
        return self._start([*planning.stale_frames(now), *planning.awaiting_drafts(now), *further], cause=cause)

    def _start(self, frames: Iterable[int], end: int | None = None, cause: Step | None = None) -> Run:
        now, step = self._document.snapshot, cause or Step("Propagate", None)
        self._document.check_writable()
        wanted = {
            i for i in set(frames) - now.layout.keyframe_set if not now.is_reviewed(i) or planning.needs_check(now, i)
        }
        work = sorted(filter(now.can_label, wanted))
        if not work and not cause:  # "up to date" would be untrue of an overwritten source
            self._document.source.check_unchanged()
        run = Run(self._document, step, work, end)
        # Frames of a shot without paint go back to being unlabelled.
        if orphans := wanted.difference(work) & now.contents.results.keys():
            self._document.extend(step, {("results", index): None for index in orphans})
        return run

    def deliver(self, delivery: Delivery) -> bool:
        """Store a worker's result, unless edits have overtaken it. On a reviewed frame it is only a proposal."""
        edit, index, now = delivery.edit, delivery.index, self._document.snapshot
        if self._document.read_only or not edit.active:
            return False
        dispute = delivery.dispute
        if now.is_reviewed(index) != (dispute is not None) or (dispute and not dispute.holds(now, index)):
            edit.refuse(delivery)
            return False
        if not (result := edit.admit(delivery, now.unfrozen)):
            return False
        values: dict[Key, Any] = {("results", index): result}
        if dispute:
            values = {("proposals", index): Proposal(result, dispute.pixels, dispute.area)}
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
