"""Edits to comments."""

import time
from dataclasses import replace
from typing import Any

from ..runtime.errors import LabelPropError
from .document import Document
from .records import Comment, Reply, new_id

MAX_COMMENT_LENGTH = 10_000  # characters


def _checked(text: str) -> str:
    if not text.strip():
        raise LabelPropError("A comment needs some text")
    if len(text) > MAX_COMMENT_LENGTH:
        raise LabelPropError(f"A comment holds at most {MAX_COMMENT_LENGTH:,} characters, and this has {len(text):,}")
    return text.strip()


def new_comment(document: Document, index: int, text: str, **fields: Any) -> Comment:
    return Comment(new_id(), document.author, time.time(), _checked(text), document.checked_frame(index), **fields)


class CommentEdits:
    """Changes a document's comments, which are known by their ids."""

    def __init__(self, document: Document) -> None:
        self._document = document

    def _comment(self, comment_id: int) -> Comment:
        if not (comment := self._document.contents.comments.get(comment_id)):
            raise LabelPropError(f"There is no comment {comment_id}")
        return comment

    def _store(self, step_name: str, comment: Comment) -> Comment:
        self._document.edit(step_name, comment.frame, {("comments", comment.id): comment})
        return comment

    def add_comment(
        self, index: int, text: str, place: tuple[int, int] | None = None, object_number: int = 0
    ) -> Comment:
        """Comment on a frame, on a `place` there as (row, column), or on an object as that frame shows it."""
        now = self._document.snapshot
        if place is not None:
            (row, column), (height, width) = place, now.source.size
            if not (0 <= row < height and 0 <= column < width):
                raise LabelPropError(f"Row {row}, column {column} is outside the frame, which is {width}x{height}")
            place = int(row), int(column)
        if object_number and object_number not in now.tracks:
            raise LabelPropError(f"There is no object {object_number}")
        comment = new_comment(self._document, index, text, place=place, object_number=int(object_number))
        return self._store("Add comment", comment)

    def reply(self, comment_id: int, text: str) -> Comment:
        old, reply = self._comment(comment_id), Reply(new_id(), self._document.author, time.time(), _checked(text))
        return self._store("Reply", replace(old, replies=(*old.replies, reply)))

    def resolve_comment(self, comment_id: int, resolved: bool = True) -> None:
        if (old := self._comment(comment_id)).is_resolved != resolved:
            new = replace(old, is_resolved=bool(resolved), resolved_by=self._document.author, resolved_time=time.time())
            self._store("Resolve comment" if resolved else "Reopen comment", new)

    def delete_comment(self, comment_id: int) -> None:
        self._document.edit("Delete comment", self._comment(comment_id).frame, {("comments", comment_id): None})
