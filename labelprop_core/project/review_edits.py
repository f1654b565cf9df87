"""Signing frames off, and reopening them."""

import time
from collections.abc import Iterable
from typing import Any

from ..runtime.errors import LabelPropError
from .comment_edits import new_comment
from .document import Document
from .records import Comment, Key, Review, new_id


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
        values: dict[Key, Any] = {
            ("reviews", index): Review(new_id(), document.author, time.time(), now.is_keyframe(index))
            for index in chosen
            if not now.is_reviewed(index)
        }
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
        return {(name, index): None for index in frames for name in ("reviews", "proposals")}
