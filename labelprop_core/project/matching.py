"""Finding where a project's frames are in a source that has changed."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Mapping

from .records import FrameRecord, Moves


def frames_by_digest(frames: Mapping[int, FrameRecord]) -> dict[str, list[int]]:
    """The numbers, ascending, of the frames that show each picture."""
    groups = defaultdict(list)
    for index in sorted(frames):
        groups[frames[index].digest].append(index)
    return dict(groups)


def same_pictures(old: Mapping[int, FrameRecord], new: Mapping[int, FrameRecord], painted: Collection[int]) -> Moves:
    """The new number of each old frame whose picture is still there. No two frames get the same one.

    A picture that occurs several times is told apart by its name, unless files were renamed. Failing that it keeps its
    order, if it occurs as often as before, or else goes nearest to where its neighbours went, painted ones first.
    """
    before, free = frames_by_digest(old), frames_by_digest(new)
    single = {
        frames[0]: free[digest][0] for digest, frames in before.items() if len(frames) == len(free.get(digest, ())) == 1
    }
    moves: Moves = {}
    if all(old[index].name == new[moved].name for index, moved in single.items()):
        named = {frame: index for index, frame in new.items() if frame.name}
        moves = {index: named[frame] for index, frame in old.items() if frame in named}
    taken, unsettled = set(moves.values()), []
    for digest in before.keys() & free.keys():
        frames = [index for index in before[digest] if index not in moves]
        free[digest] = [index for index in free[digest] if index not in taken]
        if len(frames) == len(free[digest]):
            moves.update(zip(frames, free[digest], strict=True))
        else:
            unsettled += frames
    settled = sorted(moves)
    for index in sorted(unsettled, key=lambda index: (index not in painted, index)):
        if candidates := free[old[index].digest]:
            neighbour = settled[_nearest(settled, index)] if settled else None
            expected = index if neighbour is None else index + moves[neighbour] - neighbour
            moves[index] = candidates.pop(_nearest(candidates, expected))
    return moves


def _nearest(ascending: list[int], value: int) -> int:
    """The position of the entry that is nearest to the value."""
    place = bisect_left(ascending, value)
    around = range(max(place - 1, 0), min(place + 1, len(ascending)))
    return min(around, key=lambda position: abs(ascending[position] - value))


def successors(old: Mapping[int, FrameRecord], count: int, new: Mapping[int, FrameRecord], moves: Moves) -> Moves:
    """For each of the `count` old frames whose picture is gone, the new picture that has taken its place, if any.

    That may be the same scene retouched or encoded again, or another: only the annotator can tell. A place is a file's
    name, or else a number, and counts only if the pictures that remain have kept theirs.
    """
    by_name = {frame.name: index for index, frame in new.items() if frame.name}
    places = {index: by_name[frame.name] for index, frame in old.items() if frame.name in by_name}
    if not places and count == len(new):
        places = {index: index for index in range(count)}
    if any(places.get(index) != moved for index, moved in moves.items()):
        return {}
    return {index: place for index, place in places.items() if index not in moves}
