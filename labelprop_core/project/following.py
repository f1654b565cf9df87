"""Moving a project's records to the frames that now show their pictures."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import count
from typing import Any

from .matching import frames_by_digest
from .records import (
    DETACHED,
    NO_LONGER_VALID,
    Contents,
    CutEdits,
    DetachedPaint,
    FoundCuts,
    FrameRecord,
    Key,
    Moves,
    Paint,
    new_id,
)


def renumbered(old: Contents, moves: Moves) -> Contents:
    """The records of the frames in `moves`, under their new numbers. Those of other frames are left out.

    Stamps stay as they are, so a result is still fresh if its section has the same paint.
    """
    return replace(
        old,
        cut_edits=_moved_cut_edits(old, moves),
        found_cuts=FoundCuts(_moved_cuts(old, old.found_cuts.frames, moves)),
        paint={moves[index]: paint for index, paint in old.paint.items() if index in moves},
        results={moves[index]: result for index, result in old.results.items() if index in moves},
        reviewed={moves[index]: True for index in old.reviewed if index in moves},
        frames={moves[index]: frame for index, frame in old.frames.items() if index in moves},
    )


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
    """The records for a source with these `frames`. Paint whose picture is gone is detached, until it is back.

    A result whose picture is gone is dropped, or with `keep_results` left stale on the picture's successor.
    """
    new = renumbered(old, moves)
    new.frames, new.cut_edits = dict(frames), _moved_cut_edits(old, successors | moves)
    for index in sorted(old.paint.keys() - moves.keys()):
        successor = frames[successors[index]].digest if index in successors else None
        new.detached += (DetachedPaint(old.paint[index], old.frames[index], successor),)
    if keep_results:
        for index in old.results.keys() & successors.keys():
            new.results[successors[index]] = replace(old.results[index], basis=NO_LONGER_VALID)
    new.update(_attached(new, lambda entry: entry.frame.digest, lambda paint: paint))
    return new


def paint_on_successors(contents: Contents) -> dict[Key, Any]:
    """The changes that put detached paint on the pictures that took its own pictures' places. There may be none."""
    return _attached(contents, lambda entry: entry.successor, lambda paint: replace(paint, stamp=new_id()))


def _attached(
    contents: Contents, wanted_digest: Callable[[DetachedPaint], str | None], adapt: Callable[[Paint], Paint]
) -> dict[Key, Any]:
    values: dict[Key, Any] = {}
    by_digest, rest = frames_by_digest(contents.frames) if contents.detached else {}, []
    for entry in contents.detached:
        showing = by_digest.get(wanted_digest(entry) or "", [])
        free = [index for index in showing if index not in contents.paint and ("paint", index) not in values]
        if free:
            named = [index for index in free if contents.frames[index].name == entry.frame.name]
            values["paint", (named or free)[0]] = adapt(entry.paint)
        else:
            rest.append(entry)
    return {**values, DETACHED: tuple(rest)} if values else {}
