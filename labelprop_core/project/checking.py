"""Finding damage in records as they are read, before it can fail a later step."""

import sys

from ..labels.arrays import VOID
from .codec import CLASS_ERROR
from .object_codec import ENTRY
from .records import BY_FRAME, Comment, Contents, Reply


def _is_count(value: object, most: int) -> bool:
    return isinstance(value, int) and 0 <= value <= most


def _holds_entries(data: object, entry_bytes: int) -> bool:
    return isinstance(data, bytes) and len(data) % entry_bytes == 0


def _check_settings(contents: Contents) -> None:
    class_list, part, last = contents.class_list, contents.part, contents.source.frames - 1
    pairs = [contents.source.size, *class_list.merges, *([part.frames] if part and part.frames else [])]
    pairs += [comment.place for comment in contents.comments.values() if comment.place]
    if not all(len(pair) == 2 and all(_is_count(value, sys.maxsize) for value in pair) for pair in pairs):
        raise ValueError("a pair of numbers in its settings is not one")
    if not all(_is_count(class_id, VOID) for merge in class_list.merges for class_id in merge):
        raise ValueError("a merged class has no possible id")
    if any(len(entry) != 3 for entry in class_list.lineage):
        raise ValueError("the history of its classes is cut short")
    if contents.labeller and any(len(entry) != 2 for entry in contents.labeller.classes):
        raise ValueError("its labeller's list of classes is cut short")
    cuts = contents.found_cuts.frames | contents.cut_edits.added | contents.cut_edits.removed
    if not all(_is_count(cut, last + 1) for cut in cuts):
        raise ValueError("a cut is not in the source")


def _check_comments(contents: Contents) -> None:
    for comment in contents.comments.values():
        remarks: list[Comment | Reply] = [comment, *comment.replies]
        if not all(isinstance(text, str) for each in remarks for text in (each.text, each.author)):
            raise ValueError("a comment's text is no text")
        if not all(abs(each.time) < sys.maxsize for each in remarks) or not comment.frames:
            raise ValueError("a comment has an impossible time or range")


def check(contents: Contents) -> None:
    """Raise `ValueError` for a frame number, a count or a summary that no project holds."""
    _check_settings(contents)
    _check_comments(contents)
    for name in BY_FRAME:
        if not all(_is_count(index, contents.source.frames - 1) for index in getattr(contents, name)):
            raise ValueError(f"a frame among its {name} is not in the source")
    results = [*contents.results.values(), *(proposal.result for proposal in contents.proposals.values())]
    layers = [record.objects for records in (contents.paint.values(), results) for record in records if record.objects]
    for records in (contents.paint.values(), contents.drafts.values(), results, layers):
        if not all(_is_count(record.merges_seen, sys.maxsize) for record in records):
            raise ValueError("a frame's count of class merges is no count")
    for result in results:
        numbers = result.error, result.revised
        if not all(isinstance(number, int | float) for number in numbers):
            raise ValueError("a frame's expected error is no number")
        if not _holds_entries(result.class_errors, CLASS_ERROR.itemsize):
            raise ValueError("a frame's errors by class are cut short")
    if not all(_holds_entries(layer.entries, ENTRY.itemsize) for layer in layers):
        raise ValueError("a frame's list of objects is cut short")
