"""Which tracks are one object: those that the two sweeps laid on the same pixels, and those that look the same."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from .appearance import likeness
from .tracks import Origin, Sighting, Track

Key = TypeVar("Key")
Overlaps: TypeAlias = Counter[tuple[int, int]]  # pixels by pair of owners

_MOSTLY = 0.5  # of a track's pixels
_CLINGING = 0.6  # of a thing's frames
_LEAD = 0.02  # by which an object's likeness must beat the next one's for it to be known again
_CANDIDATES = 200  # the objects that were seen last, among which one is looked for


class Needed(NamedTuple):
    """The likeness of colours that an object needs to be known again."""

    nearby: float
    anywhere: float


_FOR_FOUND = Needed(0.88, 0.96)


def count_pairs(some: NDArray[np.integer], others: NDArray[np.integer]) -> Overlaps:
    """How often each pair of values occurs. They are -1 or more."""
    pairs, counts = np.unique((some.astype(np.int64) + 1) << 32 | (others.astype(np.int64) + 1), return_counts=True)
    values = zip(((pairs >> 32) - 1).tolist(), ((pairs & 0xFFFFFFFF) - 1).tolist(), strict=True)
    return Counter(dict(zip(values, counts.tolist(), strict=True)))


class Identities:
    """Groups of tracks, each of which is one object, or a crowd."""

    def __init__(self, tracks: Sequence[Track]) -> None:
        self._tracks, self._groups = tracks, DisjointSet(range(len(tracks)))
        by_number: dict[int, int] = {}
        for place, track in enumerate(tracks):
            if track.number:
                self._groups.merge(by_number.setdefault(track.number, place), place)

    def groups(self) -> list[tuple[list[int], Track]]:
        """The places of each object's tracks, and their sum."""
        return sorted(((sorted(group), self._sum(group)) for group in self._groups.subsets()), key=lambda pair: pair[0])

    def join_overlapping(self, overlaps: Overlaps) -> None:
        """`overlaps` has the pixels that each track of one sweep shares with each of the other, or with none."""
        areas: Counter[int] = Counter()
        for pair, pixels in overlaps.items():
            areas.update(dict.fromkeys(pair, pixels))
        for pair, pixels in overlaps.most_common():
            if min(pair) < 0 or pixels <= _MOSTLY * min(areas[each] for each in pair):
                continue
            origins = [max(self._tracks[place].origin for place in self._groups.subset(each)) for each in pair]
            for joining, origin, others in zip(pair, origins, origins[::-1], strict=True):
                # One person's number must not spread to the crowd around them.
                area = max(areas[each] for each in pair) if origin == Origin.CROWD else areas[joining]
                if origin < Origin.PAINTED and origin <= others and pixels > _MOSTLY * area:
                    self._groups.merge(*pair)

    def join_parts(self) -> None:
        """Give each found thing to the object that it has clung to on most of its frames."""
        for places, whole in self.groups():
            hosts: Counter[int] = Counter()
            if whole.origin != Origin.FOUND or any(self._tracks[place].is_set_apart for place in places):
                continue
            for place in places:
                for host, frames in self._tracks[place].hosts.items():
                    hosts[self._groups[host]] += frames
            seen = sum(self._tracks[place].frames_seen for place in places)
            for host, frames in hosts.most_common(1):
                if frames >= _CLINGING * seen and not self._sum(self._groups.subset(places[0])).origin:
                    self._groups.merge(places[0], host)

    def join_returning(self) -> None:
        """Give each found thing to an object that looks the same and is out of sight while the thing is seen."""
        objects = {
            group[0]: [self._tracks[place] for place in group]
            for group, whole in self.groups()
            if whole.origin != Origin.CROWD and whole.first
        }
        found = [(whole.first, group[0]) for group, whole in self.groups() if whole.first and not whole.origin]
        for _, key in sorted(found):
            if (other := returning(self._sum(self._groups.subset(key)), objects, _FOR_FOUND)) is not None:
                self._groups.merge(key, other)
                objects[other] += objects.pop(key)

    def _sum(self, places: Iterable[int]) -> Track:
        tracks = [self._tracks[place] for place in sorted(places)]
        leader = max(tracks, key=lambda track: (track.origin, track.number > 0))
        return Track(
            leader.class_id,
            leader.origin,
            leader.number,
            np.sum([track.colours for track in tracks], 0),
            min((track.first for track in tracks if track.first), default=None),
            max((track.last for track in tracks if track.last), default=None),
            max(track.frames_seen for track in tracks),
        )


def returning(thing: Track, objects: Mapping[Key, Sequence[Track]], needed: Needed) -> Key | None:
    """The object that `thing` is, if one clearly looks the same and none of its tracks is seen at the same time."""
    gaps = {key: _gap(thing, tracks, needed) for key, tracks in objects.items() if tracks[0].class_id == thing.class_id}
    near = sorted(((gap, key) for key, gap in gaps.items() if gap), key=lambda pair: pair[0])[:_CANDIDATES]
    if not near:
        return None
    colours = np.array([np.sum([track.colours for track in objects[key]], 0) for _, key in near])
    margins = likeness(thing.colours[None], colours)[0] - [least for (_, least), _ in near]
    best, *rest = np.argsort(-margins)
    return near[best][1] if margins[best] > 0 and (not rest or margins[best] - margins[rest[0]] > _LEAD) else None


def _gap(thing: Track, tracks: Sequence[Track], needed: Needed) -> tuple[int, float] | None:
    """The frames from the thing to the nearest track, and the likeness that bridges them. None if they meet."""
    gaps = []
    for track in tracks:
        if thing.first and thing.last and track.first and track.last:
            earlier, later = (track.last, thing.first) if track.first < thing.first else (thing.last, track.first)
            if later.frame <= earlier.frame:
                return None
            gaps.append((later.frame - earlier.frame, _needed_likeness(earlier, later, needed)))
    return min(gaps, default=None)


def _needed_likeness(earlier: Sighting, later: Sighting, needed: Needed) -> float:
    small, large = sorted((earlier.height, later.height))
    reach = 2 * large + max(earlier.speed, later.speed) * min(later.frame - earlier.frame, 20)
    if np.hypot(later.x - earlier.x, later.y - earlier.y) < reach and large < 3 * small:
        return needed.nearby
    return needed.anywhere if large < 1.6 * small else np.inf
