"""Turning the ids that files give their objects into object numbers."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import UNTOUCHED, Labels, Size, runs_of
from ..labels.objects import MAX_OBJECT, ObjectMap
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from ..runtime.parallel import parallel_map
from .codes import RunLengths
from .found import Annotation, Numbering
from .legend import Legend

_Pair: TypeAlias = tuple[int, int]  # an object's key in its file, and its class id


class ImportedObjects:
    """Numbers the objects of all frames in one pass, and then reads a frame's when it is wanted."""

    def __init__(
        self,
        annotations: Mapping[int, Annotation],
        labels: Callable[[int], Labels],
        size: Size,
        classes: Legend,
        numbering: Numbering,
        control: Control,
    ) -> None:
        self._annotations = {index: each for index, each in annotations.items() if each.load_objects}
        self._labels, self._size, self._classes = labels, size, classes
        self._names = {each.id: repr(each.name) for each in classes}
        self.conflict: str | None = None  # why numbers that should hold through the source do not
        areas: dict[int, dict[_Pair, int]] = {}
        with closing(parallel_map(self._areas, self._annotations)) as surveyed:
            for index, each in zip(self._annotations, surveyed, strict=True):
                control.check()
                areas[index] = each
        if numbering == Numbering.AS_GIVEN:
            self._numbers = {index: self._as_given(index, each) for index, each in areas.items()}
            self.conflict = self._class_change()
        else:
            self._numbers = self._by_track(areas) if numbering == Numbering.BY_TRACK else self._by_frame(areas)
        self.class_ids = {class_id for numbers in self._numbers.values() for _, class_id in numbers}
        self.are_linked = not self.class_ids or not (self.conflict or numbering == Numbering.BY_FRAME)
        self.frames = list(self._annotations) if self.class_ids else []

    def _runs(self, index: int) -> tuple[list[_Pair], NDArray[np.intp], RunLengths]:
        """The frame's distinct pairs, and for each run of pixels its place among them and its length."""
        load = self._annotations[index].load_objects
        assert load
        packed, lengths = runs_of((load(self._size).astype(np.int64) << 16 | self._labels(index)).ravel())
        distinct, places = np.unique(packed, return_inverse=True)
        return [(pair >> 16, pair & 0xFFFF) for pair in distinct.tolist()], places, lengths

    def _areas(self, index: int) -> dict[_Pair, int]:
        pairs, places, lengths = self._runs(index)
        areas = zip(pairs, np.bincount(places, lengths).tolist(), strict=True)
        return {(key, class_id): int(area) for (key, class_id), area in areas if key and class_id < UNTOUCHED}

    def _as_given(self, index: int, areas: Mapping[_Pair, int]) -> dict[_Pair, int]:
        """Where labels were edited and objects were not, a number reaches into classes that have no objects."""
        countable = {each.id for each in self._classes if each.has_objects}
        covered = defaultdict(list)
        for number, class_id in sorted(areas, key=lambda pair: -areas[pair]):
            covered[number].append(class_id)
        numbers = {}
        for number, class_ids in covered.items():
            owners = [class_id for class_id in class_ids if class_id in countable] or class_ids
            if len(owners) > 1:
                both = " and ".join(f"{self._names[each]} ({areas[number, each]:,} px)" for each in owners[:2])
                raise LabelPropError(
                    f"The objects of {self._annotations[index].what} give the number {number} to both {both}. "
                    "An object has one class, and no two objects share a number."
                )
            numbers[number, owners[0]] = number
        return numbers

    def _class_change(self) -> str | None:
        first_seen: dict[int, tuple[int, int]] = {}
        for index, numbers in self._numbers.items():
            for number, class_id in numbers:
                earlier, earlier_class = first_seen.setdefault(number, (index, class_id))
                if earlier_class != class_id:
                    return (
                        f"Object {number} is {self._names[earlier_class]} in {self._annotations[earlier].what}, "
                        f"but {self._names[class_id]} in {self._annotations[index].what}."
                    )
        return None

    def _by_track(self, areas: Mapping[int, Mapping[_Pair, int]]) -> dict[int, dict[_Pair, int]]:
        """A key stays its object's number if it can be one, and no class of an earlier name has it too."""
        pairs = sorted(
            {pair for each in areas.values() for pair in each}, key=lambda pair: (pair[0], self._names[pair[1]])
        )
        self._check_count(len(pairs), max(areas, default=0))
        owners = {key: (key, class_id) for key, class_id in reversed(pairs) if key <= MAX_OBJECT}
        free = (number for number in range(1, MAX_OBJECT + 1) if number not in owners)
        numbers = {pair: pair[0] if owners.get(pair[0]) == pair else next(free) for pair in pairs}
        return {index: {pair: numbers[pair] for pair in each} for index, each in areas.items()}

    def _by_frame(self, areas: Mapping[int, Mapping[_Pair, int]]) -> dict[int, dict[_Pair, int]]:
        """The numbers run on from frame to frame, and start again when they are used up."""
        numbers, first = {}, 1
        for index, pairs in areas.items():
            self._check_count(len(pairs), index)
            first = first if first + len(pairs) <= MAX_OBJECT + 1 else 1
            numbers[index] = {pair: number for number, pair in enumerate(pairs, first)}
            first += len(pairs)
        return numbers

    def _check_count(self, count: int, index: int) -> None:
        if count > MAX_OBJECT:
            raise LabelPropError(
                f"By {self._annotations[index].what} there are {count:,} objects, and the limit is {MAX_OBJECT:,}"
            )

    def read(self, index: int) -> ObjectMap:
        pairs, places, lengths = self._runs(index)
        numbers = np.array([self._numbers[index].get(pair, 0) for pair in pairs], np.uint16)
        return np.repeat(numbers[places], lengths).reshape(self._size)
