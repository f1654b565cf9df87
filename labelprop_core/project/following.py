"""Moving a project's records to the frames that now show their pictures."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import count
from typing import Any

from .matching import frames_by_digest
from .records import (
    BY_FRAME,
    DETACHED,
    NO_LONGER_VALID,
    Comment,
    Contents,
    CutEdits,
    DetachedFrame,
    FoundCuts,
    FrameRecord,
    Key,
    Moves,
    new_id,
)


def renumbered(old: Contents, moves: Moves) -> Contents:
    """The records of the frames in `moves`, under their new numbers. Those of other frames are left out.

    Stamps stay as they are, so a result is still fresh if its section has the same paint.
    """
    by_frame: dict[str, Any] = {
        name: {moves[index]: record for index, record in getattr(old, name).items() if index in moves}
        for name in BY_FRAME
    }
    return replace(
        old,
        cut_edits=_moved_cut_edits(old, moves),
        found_cuts=FoundCuts(_moved_cuts(old, old.found_cuts.frames, moves)),
        comments={key: _moved_comment(old, comment, moves) for key, comment in old.comments.items()},
        journal={moves.get(i, i): entries for i, entries in old.journal.items() if i in moves or i < 0},
        **by_frame,
    )


def _moved_comment(old: Contents, comment: Comment, moves: Moves) -> Comment:
    """One whose picture is gone waits on the nearest frame that remains."""
    frames = [moves[index] for index in comment.frames if index in moves]
    lost = comment.lost_picture
    if not frames:
        frames = [moves[min(moves, key=lambda index: abs(index - comment.frame))] if moves else 0]
        lost = lost or (old.frames[comment.frame].digest if comment.frame in old.frames else None)
    last = None if comment.last_frame is None else max(frames)
    return replace(comment, frame=min(frames), last_frame=last, lost_picture=lost)


def _returned_comments(contents: Contents) -> dict[Key, Any]:
    waiting = [comment for comment in contents.comments.values() if comment.lost_picture]
    by_digest, values = frames_by_digest(contents.frames) if waiting else {}, dict[Key, Any]()
    for comment in waiting:
        if showing := by_digest.get(comment.lost_picture or ""):
            last = None if comment.last_frame is None else showing[0]
            values["comments", comment.id] = replace(comment, frame=showing[0], last_frame=last, lost_picture=None)
    return values


def _moved_cuts(old: Contents, cuts: Iterable[int], moves: Moves) -> frozenset[int]:
    """A shot whose first pictures are gone begins with the first that remains."""
    firsts = (next(i for i in count(cut) if i in moves or i not in old.frames) for cut in cuts)
    return frozenset(moves[index] for index in firsts if index in moves) - {0}


def _moved_cut_edits(old: Contents, moves: Moves) -> CutEdits:
    added = _moved_cuts(old, old.cut_edits.added, moves)
    return CutEdits(added, _moved_cuts(old, old.cut_edits.removed, moves) - added)


def followed(
    old: Contents, frames: Mapping[int, FrameRecord], moves: Moves, successors: Moves, keep_results: bool
) -> Contents:
    """The records for a source with these `frames`. Work whose picture is gone is detached, until it is back.

    A result whose picture is gone is dropped, or with `keep_results` left stale on the picture's successor.
    """
    new = renumbered(old, moves)
    new.frames, new.cut_edits = dict(frames), _moved_cut_edits(old, successors | moves)
    for index in sorted((old.paint.keys() | old.reviews.keys() | old.drafts.keys()) - moves.keys()):
        successor = frames[successors[index]].digest if index in successors else None
        review = old.reviews.get(index)
        work = old.paint.get(index), review, old.results.get(index) if review else None, old.drafts.get(index)
        new.detached += (DetachedFrame(old.frames[index], successor, *work),)
    if keep_results:
        for index in old.results.keys() & successors.keys():
            new.results[successors[index]] = replace(old.results[index], basis=NO_LONGER_VALID)
    new.update(_attached(new, lambda entry: entry.frame.digest, lambda entry: entry))
    new.update(_returned_comments(new))
    return new


def paint_on_successors(contents: Contents) -> dict[Key, Any]:
    """The changes that put detached work on the pictures that took its own pictures' places. There may be none."""
    return _attached(contents, lambda entry: entry.successor, _for_another_picture)


def _for_another_picture(entry: DetachedFrame) -> DetachedFrame:
    """Nobody has reviewed the labels on that picture."""
    return replace(
        entry,
        paint=entry.paint and replace(entry.paint, stamp=new_id()),
        review=None,
        result=entry.result and replace(entry.result, basis=NO_LONGER_VALID),
        draft=entry.draft and replace(entry.draft, stamp=new_id()),
    )


def _attached(
    contents: Contents,
    wanted_digest: Callable[[DetachedFrame], str | None],
    adapt: Callable[[DetachedFrame], DetachedFrame],
) -> dict[Key, Any]:
    values: dict[Key, Any] = {}
    by_digest, rest = frames_by_digest(contents.frames) if contents.detached else {}, []
    taken = contents.paint.keys() | contents.reviews.keys()
    for entry in contents.detached:
        if free := [index for index in by_digest.get(wanted_digest(entry) or "", []) if index not in taken]:
            index = next((index for index in free if contents.frames[index].name == entry.frame.name), free[0])
            values.update(((name, index), record) for name, record in adapt(entry).records.items() if record)
            taken.add(index)
        else:
            rest.append(entry)
    return {**values, DETACHED: tuple(rest)} if values else {}
