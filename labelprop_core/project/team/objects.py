"""Merging two projects' objects: their numbers, names and classes."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from scipy.cluster.hierarchy import DisjointSet

from ...labels.arrays import VOID
from ...labels.objects import MAX_OBJECT
from ...runtime.errors import LabelPropError
from ..object_codec import all_entries
from ..records import Key, ObjectRecord, new_id
from .conflicts import Chooser, Kind, Version
from .divergence import Divergence, Side
from .journal import Entry, Topic
from .translation import Translation

# From two sides with distinct numbers, the pairs of our number and theirs that are one object.
FindSame = Callable[[Mapping[Side, Translation]], list[tuple[int, int]]]


class ObjectMerge:
    """Objects are told apart by their ids, and ours keep their numbers. `sides` translate to the merged ones."""

    def __init__(
        self, sides: Mapping[Side, Translation], divergence: Divergence, chooser: Chooser, find_same: FindSame
    ) -> None:
        self._divergence, self._chooser = divergence, chooser
        self._records = {side: each.now.contents.objects for side, each in sides.items()}
        self._groups = DisjointSet(record.id for records in self._records.values() for record in records.values())
        for entry in (entry for side in Side for entry in divergence.entries(side) if entry.topic == Topic.SAME_OBJECT):
            self._join(entry.before, entry.after)
        self._number(sides)
        ids = {number: group for group, number in self._numbers.items()}
        same = [(ids[one], ids[other]) for one, other in find_same(self.sides) if one in ids and other in ids]
        for one, other in same:
            self._join(one, other)
            divergence.add(Entry(new_id(), Topic.SAME_OBJECT, 0, one, other))
        self.joined = len(same)
        self._number(sides)
        self._agree_on_classes()

    def _join(self, one: int, other: int) -> None:
        self._groups.add(one)
        self._groups.add(other)
        self._groups.merge(one, other)

    def _number(self, sides: Mapping[Side, Translation]) -> None:
        ours, theirs = self._records[Side.OURS], self._records[Side.THEIRS]
        self._numbers: dict[int, int] = {}  # by group
        unused = (number for number in range(1, MAX_OBJECT + 1) if number not in ours and number not in theirs)
        for number in sorted(ours):
            self._numbers.setdefault(self._groups[ours[number].id], number)
        for number in sorted(theirs):
            if (group := self._groups[theirs[number].id]) not in self._numbers:
                self._numbers[group] = next(unused, 0) if number in ours else number
                if not self._numbers[group]:
                    raise LabelPropError(f"Merged, there would be more objects than the limit, {MAX_OBJECT:,}")
        self.sides = {}
        for side, records in self._records.items():
            numbers = {number: self._numbers[self._groups[record.id]] for number, record in records.items()}
            self.sides[side] = replace(sides[side], numbers={old: new for old, new in numbers.items() if old != new})

    def _ids(self, record: ObjectRecord) -> list[int]:
        return sorted(self._groups.subset(record.id))

    def _classes(self, side: Side) -> dict[int, int]:
        """The merged class of each painted object, by the side's number."""
        translation = self.sides[side]
        contents = translation.now.contents
        entries = all_entries(
            (each.objects for each in contents.paint.values() if each.objects), contents.class_list.merges
        )
        classes = {
            n: translation.class_ids.get(i, VOID) for n, i in entries[["number", "class_id"]].tolist() if i != VOID
        }
        return {number: i for number, i in classes.items() if i != VOID and number in self._records[side]}

    def _agree_on_classes(self) -> None:
        """An object has one class. If one side changed it, the other's paint of that object follows."""
        own = {side: self._classes(side) for side in Side}
        merged = {side: {self.sides[side].numbers.get(n, n): i for n, i in own[side].items()} for side in Side}
        class_list, decided = self.sides[Side.OURS].class_list, merged[Side.THEIRS] | merged[Side.OURS]
        for number in merged[Side.OURS].keys() & merged[Side.THEIRS].keys():
            ids = {side: merged[side][number] for side in Side}
            restoring = [side for side in Side if ids[side] in self.sides[side.other].restored]
            names = {side: class_list.by_id(ids[side]).name for side in Side}
            summary, subjects = f"The class of object {number}", self._ids(self._records[Side.OURS][number])
            side = next(iter(restoring), None) or self._chooser.side_of_value(
                Kind.OBJECT, Topic.OBJECT_CLASS, summary, names, subjects=subjects
            )
            decided[number] = ids[side]
        for side, translation in self.sides.items():
            changed = {n: new for n, i in own[side].items() if (new := decided[translation.numbers.get(n, n)]) != i}
            self.sides[side] = replace(translation, object_classes=changed)

    def values(self) -> dict[Key, Any]:
        """The changes to our records. Whether an object is hidden or locked is each side's own affair."""
        ours = self._records[Side.OURS]
        values: dict[Key, Any] = {("objects", number): None for number in self.sides[Side.OURS].numbers}
        for their_number, theirs in sorted(self._records[Side.THEIRS].items()):
            number = self.sides[Side.THEIRS].numbers.get(their_number, their_number)
            if number not in ours:
                values.setdefault(("objects", number), ObjectRecord(theirs.id, theirs.name))
            elif ours[number].name != theirs.name and ("objects", number) not in values:
                names = {Side.OURS: ours[number].name, Side.THEIRS: theirs.name}
                side = self._chooser.side_of_value(
                    Kind.OBJECT,
                    Topic.OBJECT_NAME,
                    f"The name of object {number}",
                    {side: name or None for side, name in names.items()},
                    {side: Version(repr(name)) for side, name in names.items()},
                    self._ids(theirs),
                )
                values["objects", number] = replace(ours[number], name=names[side])
        return values
