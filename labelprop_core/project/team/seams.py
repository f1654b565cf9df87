"""Finding the objects that two sides have each painted on their own, and that are one thing."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...labels.arrays import VOID
from ...labels.objects import ObjectMap
from ...runtime.control import Control
from ..object_codec import entries_of
from .divergence import Side
from .translation import Translation

_LEAST_OVERLAP = 0.5  # intersection over union, for two outlines on one frame to be one object


class _Painted(NamedTuple):
    """A side's objects on a frame on which the other side has not painted them."""

    frame: int
    side: Side
    numbers: frozenset[int]


class Seams:
    """The `sides` give distinct numbers to all objects that are not yet known to be the same."""

    def __init__(self, sides: Mapping[Side, Translation], cuts: frozenset[int]) -> None:
        self._sides, self._cuts = sides, cuts
        self._frames: dict[Side, dict[int, set[int]]] = {side: {} for side in Side}  # by number
        self._classes: dict[int, int] = {}
        painted = {side: {index: self._note(side, index) for index in sides[side].now.contents.paint} for side in Side}
        self._own = [
            _Painted(index, side, frozenset(own))
            for side in Side
            for index, numbers in painted[side].items()
            if (own := numbers - painted[side.other].get(index, set()))
        ]
        self._own.sort(key=lambda each: (each.frame, each.side))

    def _note(self, side: Side, index: int) -> set[int]:
        translation = self._sides[side]
        contents, numbers = translation.now.contents, set()
        entries = entries_of(contents.paint[index].objects, contents.class_list.merges)
        for own, own_class in entries[entries["area"] > 0][["number", "class_id"]].tolist():
            if (class_id := translation.class_ids.get(own_class, VOID)) != VOID:
                numbers.add(number := translation.numbers.get(own, own))
                self._classes[number] = class_id
                self._frames[side].setdefault(number, set()).add(index)
        return numbers

    def same_objects(self, control: Control) -> list[tuple[int, int]]:
        """Pairs of our number and theirs. Each object is in at most one."""
        pairs: dict[int, int] = {}
        seams = [(one, other) for one, other in self._neighbours() if self._candidates(one, other)]
        for done, (one, other) in enumerate(sorted(seams, key=lambda seam: seam[1].frame - seam[0].frame)):
            candidates = {pair for pair in self._candidates(one, other) if pairs.keys().isdisjoint(pair)}
            if one.frame == other.frame:
                found = self._overlapping(one, other)
            else:
                # Two things that are painted apart on one frame are two.
                frames = self._frames[one.side], self._frames[other.side]
                candidates = {(a, b) for a, b in candidates if frames[0][a].isdisjoint(frames[1][b])}
                found = self._followed(one, other, control.part(done / len(seams), (done + 1) / len(seams)))
            for a, b in candidates and candidates.intersection(found):
                pairs[a], pairs[b] = b, a
        return [(a, b) for a, b in pairs.items() if a in self._frames[Side.OURS] and b not in self._frames[Side.OURS]]

    def _neighbours(self) -> Iterator[tuple[_Painted, _Painted]]:
        """Where one side's work ends and the other's begins, within a shot."""
        frames = sorted({each.frame for each in self._own})
        by_place = {(each.frame, each.side): each for each in self._own}
        for first, last in [*zip(frames, frames, strict=True), *pairwise(frames)]:
            if not any(first < cut <= last for cut in self._cuts):
                for side in Side if first < last else [Side.OURS]:
                    if (first, side) in by_place and (last, side.other) in by_place:
                        yield by_place[first, side], by_place[last, side.other]

    def _candidates(self, one: _Painted, other: _Painted) -> set[tuple[int, int]]:
        """Pairs of one class that neither side has painted as two."""
        return {
            (a, b)
            for a in one.numbers
            for b in other.numbers
            if self._classes[a] == self._classes[b] and not any(a in own and b in own for own in self._frames.values())
        }

    def _objects(self, painted: _Painted) -> ObjectMap:
        translation = self._sides[painted.side]
        shown = translation.view(painted.frame).objects
        if shown is None:
            return np.zeros(translation.now.source.size, np.uint16)
        return shown * np.isin(shown, list(self._frames[painted.side]))

    def _overlapping(self, one: _Painted, other: _Painted) -> Iterator[tuple[int, int]]:
        first, second = self._objects(one), self._objects(other)
        areas = np.bincount(first.ravel()), np.bincount(second.ravel())
        pairs, shared = np.unique(
            (first.astype(np.uint32) << 16 | second)[(first > 0) & (second > 0)], return_counts=True
        )
        for pair, pixels in zip(pairs.tolist(), shared.tolist(), strict=True):
            a, b = divmod(pair, 1 << 16)
            if pixels > _LEAST_OVERLAP * (areas[0][a] + areas[1][b] - pixels):
                yield a, b

    def _followed(self, one: _Painted, other: _Painted, control: Control) -> Iterator[tuple[int, int]]:
        from ...motion import Footage
        from ...propagation import match_objects

        both = one, other
        numbers = match_objects(
            Footage(self._sides[Side.OURS].now.source),
            {each.frame: self._sides[each.side].view(each.frame).labels for each in both},
            {each.frame: self._objects(each) for each in both},
            fixed=[one.frame],
            reserved=self._classes.keys(),
            control=control,
        )
        yield from ((new, old) for old, new in numbers[other.frame].items())
