"""Matching the objects of keyframes that were numbered each on its own."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import count
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet
from scipy.optimize import linear_sum_assignment

from ..labels.objects import MAX_OBJECT
from ..runtime.errors import LabelPropError
from ..runtime.spool import Spool
from .appearance import likeness
from .linking import Identities, Needed, Overlaps, returning
from .sweeps import Sweeps
from .task import IdentityTask
from .tracks import Origin, Track

Node: TypeAlias = tuple[int, int]  # a keyframe, and a number on it

_LEAST_AFFINITY = 0.08
_COLOUR_POWER = 3  # how much a difference in colour lowers the affinity
_TO_RETURN = Needed(0.96, 0.99)  # strict, since many cars look alike and nobody is asked to confirm a match
_REMEMBERED = 200  # objects that have gone, and may come back on a later keyframe


class Matcher:
    """Give it the spans in order. Numbers on `fixed` keyframes already mean the same object everywhere."""

    def __init__(self, nodes: Iterable[Node], fixed: Collection[int]) -> None:
        self._nodes, self._fixed = sorted(nodes), fixed
        self._groups = DisjointSet(self._nodes)
        self._gone: dict[Node, list[Track]] = {}
        self._reached: int | None = None
        firsts: dict[int, Node] = {}
        for node in self._nodes:
            if node[0] in fixed:
                self._groups.merge(firsts.setdefault(node[1], node), node)

    def match(self, task: IdentityTask) -> None:
        """`task.before` and `task.after` are keyframes."""
        first, last = task.frames.start - 1, task.frames.stop
        if first != self._reached:
            self._gone.clear()
        self._reached = last
        earlier, later, overlaps = _followed(task)
        numbers, others = list(earlier), list(later)
        affinities = _affinities(earlier, later, overlaps)
        for row, column in zip(*linear_sum_assignment(affinities, maximize=True), strict=True):
            if affinities[row, column] and self._join((first, numbers[row]), (last, others[column])):
                del earlier[numbers[row]], later[others[column]]
        self._gone.update({(first, number): [track] for number, track in earlier.items()})
        for number, track in later.items():
            if (node := returning(track, self._gone, _TO_RETURN)) and self._join(node, (last, number)):
                del self._gone[node]
        self._gone = dict(list(self._gone.items())[-_REMEMBERED:])

    def numbers(self, reserved: Collection[int]) -> dict[int, dict[int, int]]:
        """Each keyframe's new numbers by its old ones. An object keeps its first number if that is free."""
        given = {self._groups[node]: node[1] for node in self._nodes if node[0] in self._fixed}
        used = {*given.values(), *reserved}
        for node in self._nodes:
            if self._groups[node] not in given and node[1] not in used:
                given[self._groups[node]] = node[1]
                used.add(node[1])
        free = (number for number in count(1) if number not in used)
        numbers: dict[int, dict[int, int]] = {}
        for node in self._nodes:
            if (root := self._groups[node]) not in given:
                given[root] = next(free)
            if given[root] > MAX_OBJECT:
                raise LabelPropError(f"By frame {node[0]} the keyframes show more objects than the limit, {MAX_OBJECT}")
            numbers.setdefault(node[0], {})[node[1]] = given[root]
        return numbers

    def _join(self, node: Node, other: Node) -> bool:
        """Unless that would make one object of two that share a keyframe, or of two fixed ones."""
        nodes = self._groups.subset(node) | self._groups.subset(other)
        fixed = {number for frame, number in nodes if frame in self._fixed}
        if possible := len(fixed) < 2 and len(dict(nodes)) == len(nodes):
            self._groups.merge(node, other)
        return possible


def _followed(task: IdentityTask) -> tuple[dict[int, Track], dict[int, Track], Overlaps]:
    """Each keyframe's objects as followed to the other, and the pixels that they share, by their numbers or 0."""
    with Spool(16 << 20) as spool:
        sweeps = Sweeps(task, spool, task.control)
        sweeps.run(0, task.before, frames := range(task.frames.start - 1, task.frames.stop + 1))
        forward = len(sweeps.tracks)
        sweeps.run(1, task.after, frames[::-1])
    sides: list[dict[int, Track]] = []
    numbers: dict[int, int] = {}
    for start, stop in ((0, forward), (forward, len(sweeps.tracks))):
        identities = Identities(sweeps.tracks[start:stop])
        identities.join_returning()
        painted = [(places, whole) for places, whole in identities.groups() if whole.origin == Origin.PAINTED]
        numbers |= {start + place: whole.number for places, whole in painted for place in places}
        sides.append({whole.number: whole for _, whole in painted})
    overlaps: Overlaps = Counter()
    for (one, other), pixels in sweeps.overlaps.items():
        overlaps[numbers.get(one, 0), numbers.get(other, 0)] += pixels
    return sides[0], sides[1], overlaps


def _affinities(earlier: Mapping[int, Track], later: Mapping[int, Track], overlaps: Overlaps) -> NDArray[np.float64]:
    """From 0 to 1, (len(earlier), len(later)). It is 0 where a pair is too unlikely to be matched."""
    rows, columns = ({number: place for place, number in enumerate([0, *side])} for side in (earlier, later))
    shared = np.zeros((len(rows), len(columns)))
    for (number, other), pixels in overlaps.items():
        shared[rows[number], columns[other]] = pixels
    affinities = (shared / np.sqrt(np.maximum(np.outer(shared.sum(1), shared.sum(0)), 1)))[1:, 1:]
    if affinities.size:
        colours = (np.array([track.colours for track in side.values()]) for side in (earlier, later))
        affinities *= likeness(*colours) ** _COLOUR_POWER
    return np.where(affinities > _LEAST_AFFINITY, affinities, 0)
