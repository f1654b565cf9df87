"""Signing frames off, reopening them, and settling what newer paint proposes for them."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from .background import result_record
from .comment_edits import new_comment
from .disputes import with_proposal
from .document import Document
from .history import Step
from .records import CLASSES, NO_LONGER_VALID, Comment, Key, Proposal, Result, Review, new_id
from .snapshot import Snapshot


def _settled_paint(now: Snapshot, index: int) -> tuple[int, ...]:
    """The stamps of the paint that a flagged frame's proposal is known to take in."""
    return now.layout.stamps(index) if now.unfrozen.is_fresh(index) else now.contents.reviews[index].seen


@dataclass(frozen=True, eq=False)
class PreparedProposals:
    """The results that flagged frames would have after taking their proposals."""

    then: Snapshot
    results: dict[int, Result]

    def result(self, now: Snapshot, index: int) -> Result | None:
        """None if anything that it was made from has changed."""
        keys: list[Key] = [CLASSES, ("paint", index), ("results", index), ("proposals", index)]
        is_current = all(now.contents[key] is self.then.contents[key] for key in keys)
        return self.results.get(index) if is_current and now.object_classes == self.then.object_classes else None


class ReviewEdits:
    """Changes which of a document's frames are reviewed."""

    def __init__(self, document: Document) -> None:
        self._document = document

    def set_reviewed(self, frames: Iterable[int], reviewed: bool = True) -> None:
        """Freeze frames as they are shown, or reopen them."""
        document, now = self._document, self._document.snapshot
        chosen = list(map(document.checked_frame, frames))
        if not reviewed:
            document.edit("Unmark as reviewed", None, self._reopened(chosen))
            return
        values = dict[Key, Any]()
        for index in chosen:
            if not now.is_reviewed(index):
                seen = now.layout.stamps(index)
                values["reviews", index] = Review(new_id(), document.author, time.time(), now.is_keyframe(index), seen)
        document.edit("Mark as reviewed", None, values)

    def send_back(self, frames: range, text: str) -> Comment:
        """Reopen consecutive frames, with a comment that says what they need."""
        if not frames:
            raise LabelPropError("There are no frames to send back")
        first, last = map(self._document.checked_frame, sorted((frames[0], frames[-1])))
        comment = new_comment(self._document, first, text, last_frame=last)
        self._document.edit("Send back", first, {**self._reopened(comment.frames), ("comments", comment.id): comment})
        return comment

    def _reopened(self, frames: Iterable[int]) -> dict[Key, Any]:
        """A frame with which the paint had no open dispute stays fresh."""
        now, values = self._document.snapshot, dict[Key, Any]()
        for index in frames:
            values["reviews", index] = None
            if now.is_frozen(index) and (proposal := now.contents.proposals.get(index)):
                basis = NO_LONGER_VALID if proposal.area else proposal.result.basis
                values["results", index] = replace(now.contents.results[index], basis=basis)
        return values

    def _flagged(self, frames: Iterable[int]) -> list[int]:
        return sorted(set(map(self._document.checked_frame, frames)) & set(self._document.snapshot.flagged))

    def leave_proposals(self, frames: Iterable[int]) -> None:
        """Keep flagged frames as they were signed off. Only what later paint changes can flag them again."""
        document, now, values = self._document, self._document.snapshot, dict[Key, Any]()
        for index in (chosen := self._flagged(frames)):
            values["proposals", index] = Proposal(now.contents.proposals[index].result)
            values["reviews", index] = replace(now.contents.reviews[index], seen=_settled_paint(now, index))
        document.edit("Leave proposed changes", min(chosen, default=None), values)

    def prepare_proposals(self, frames: Iterable[int], control: Control | None = None) -> PreparedProposals:
        """Do the slow part of `take_proposals` on a worker thread. Nothing changes yet."""
        now, control, results = self._document.snapshot, control or Control(), dict[int, Result]()
        chosen = sorted(set(frames).intersection(now.flagged))
        for index in chosen:
            control.advance_to(len(results) / len(chosen))
            results[index] = self._with_proposal(now, index)
        return PreparedProposals(now, results)

    def _with_proposal(self, now: Snapshot, index: int) -> Result:
        basis, merges_seen = now.contents.proposals[index].result.basis, len(now.contents.class_list.merges)
        return result_record(self._document.store, with_proposal(now, index), basis, merges_seen)

    def take_proposals(self, frames: Iterable[int], prepared: PreparedProposals | None = None) -> None:
        """Change the disputed pixels of flagged frames, which stay reviewed. Frames labelled from them go stale."""
        document, now, values = self._document, self._document.snapshot, dict[Key, Any]()
        document.check_writable()
        for index in (chosen := self._flagged(frames)):
            values["results", index] = (prepared and prepared.result(now, index)) or self._with_proposal(now, index)
            values["proposals", index] = Proposal(now.contents.proposals[index].result)
            values["reviews", index] = Review(new_id(), document.author, time.time(), False, _settled_paint(now, index))
            for beside in (index - 1, index + 1):
                if beside in now.layout.shot_around(index) and not now.evidence.is_keyframe(beside):
                    for other in now.contents.results.keys() & now.evidence.span_around(beside).frames:
                        values["results", other] = replace(now.contents.results[other], basis=NO_LONGER_VALID)
        if chosen:
            document.extend(Step("Take proposed changes", chosen[0], outdates_results=True), values)
