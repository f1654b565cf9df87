"""Merging two class lists."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from ...labels.arrays import VOID
from ...labels.classes import MAX_CLASSES, LabelClass
from ...runtime.errors import LabelPropError
from ..records import ClassRecord, new_id
from ..snapshot import Snapshot
from .conflicts import Chooser, Kind, Version
from .divergence import Divergence, Side
from .journal import Entry, Topic
from .lineage import DELETED, Descent, class_keys, lineage_of


def _aliases(records: Mapping[Side, ClassRecord], divergence: Divergence) -> DisjointSet:
    """Sets of keys that stand for one class, because copies each added a class of that name."""
    keys = {side: lineage_of(record).keys() for side, record in records.items()}
    aliases = DisjointSet([*keys[Side.OURS], *keys[Side.THEIRS]])

    def join(one: int, other: int) -> None:
        aliases.add(one)
        aliases.add(other)
        if all(len((aliases.subset(one) | aliases.subset(other)) & keys[side]) <= 1 for side in Side):
            aliases.merge(one, other)

    for entry in (entry for side in Side for entry in divergence.entries(side) if entry.topic == Topic.SAME_CLASS):
        join(entry.before, entry.after)
    added = {}
    for side, record in records.items():
        by_id = class_keys(record)
        by_name = {each.name.casefold(): by_id[each.id] for each in record.classes}
        added[side] = {name: key for name, key in by_name.items() if aliases.subset(key).isdisjoint(keys[side.other])}
    for name in sorted(added[Side.OURS].keys() & added[Side.THEIRS].keys()):
        join(*(pair := (added[Side.OURS][name], added[Side.THEIRS][name])))
        divergence.add(Entry(new_id(), Topic.SAME_CLASS, 0, *pair))
    return aliases


class ClassMerge:
    """`record` is the merged list, in which our classes keep their ids. `notes` are sentences for the annotator."""

    def __init__(self, sides: Mapping[Side, Snapshot], divergence: Divergence, chooser: Chooser) -> None:
        self._sides, self._divergence, self._chooser = sides, divergence, chooser
        records = {side: now.contents.class_list for side, now in sides.items()}
        self._aliases = _aliases(records, divergence)
        own_keys = {self._aliases[key]: key for key in lineage_of(records[Side.OURS])}
        self._lineages: dict[Side, dict[int, Descent]] = {}  # with our keys for the classes that both have
        self._present: dict[Side, dict[int, LabelClass]] = {}  # by key, in the list's order
        for side, record in records.items():
            lineage, by_id = lineage_of(record), class_keys(record)
            keys = {key: own_keys.get(self._aliases[key], key) for key in lineage} | {DELETED: DELETED}
            self._lineages[side] = {keys[k]: Descent(keys[k], keys[parent], i) for k, parent, i in lineage.values()}
            self._present[side] = {keys[by_id[each.id]]: each for each in record.classes}
        self.notes: list[str] = []
        known = self._lineages[Side.THEIRS] | self._lineages[Side.OURS]
        self._parents = {key: self._parent(key) for key in known}
        self._groups = DisjointSet([DELETED, *known])
        for key, parent in self._parents.items():
            self._groups.merge(key, parent)
        self._break_circles()
        self._join_by_name()
        self.record = self._merged_record(records[Side.OURS], records[Side.THEIRS], known)

    def _parent(self, key: int) -> int:
        """What becomes of a class. One that a side lacks was either added by the other, or added and undone."""
        parents = {side: lineage[key].parent for side, lineage in self._lineages.items() if key in lineage}
        changed = [side for side in Side if self._divergence.changed(side, Topic.CLASS, self._aliases.subset(key))]
        if len(parents) == 1:
            ((side, parent),) = parents.items()
            if changed != [side.other]:
                return parent
            parents[side.other] = DELETED
        if parents[Side.OURS] == parents[Side.THEIRS]:
            return parents[Side.OURS]
        keeper = next((side for side in Side if parents[side] == key), None)
        if len(changed) == 1:
            is_deleted = keeper is changed[0].other and any(
                self._end(side, parents[changed[0]]) == DELETED for side in Side
            )
            if not (is_deleted and self._has_new_paint(changed[0].other, key)):
                return parents[changed[0]]
        elif keeper and not changed:  # a merge matched it by name, or kept it
            return key if parents[keeper.other] == DELETED else parents[keeper.other]
        self._divergence.settle(Topic.CLASS, key)
        versions = {side: Version(self._fate(side, key, parent)) for side, parent in parents.items()}
        summary = f"The class {self._present[keeper][key].name!r}" if keeper else "A class that both sides removed"
        subject = (Topic.CLASS, key)
        return parents[self._chooser.choose(Kind.CLASS, subject, summary, versions, meanwhile=keeper or Side.OURS)]

    def _end(self, side: Side, key: int) -> int:
        """The key of the side's class that has taken this one's pixels, or DELETED."""
        lineage = self._lineages[side]
        while key in lineage and lineage[key].parent != key:
            key = lineage[key].parent
        return key

    def _fate(self, side: Side, key: int, parent: int) -> str:
        if parent == key:
            return "kept, with its paint"
        into = self._present[side].get(parent)
        return f"merged into {into.name!r}" if into else "deleted"

    def _has_new_paint(self, side: Side, key: int) -> bool:
        now, class_id = self._sides[side], self._present[side][key].id
        for index in now.contents.paint:
            if self._divergence.paint_changes(side, index):
                layers = now.strokes(index), now.accepted_labels(index)
                touches = self._divergence.touches(side, index)
                if any(np.any((layer == class_id) & (each > 0)) for layer, each in zip(layers, touches, strict=True)):
                    return True
        return False

    def _members(self, side: Side, key: int) -> list[int]:
        """The keys of the side's classes that become one class with this one."""
        subset, present = self._groups.subset(key), self._present[side]
        return sorted(subset & present.keys(), key=lambda each: (self._parents[each] != each, present[each].id))

    def _kept(self, side: Side) -> list[int]:
        """One key for each merged class that the side has."""
        keys = (key for key in self._present[side] if not self._groups.connected(key, DELETED))
        return [key for key in keys if self._members(side, key)[0] == key]

    def _name(self, key: int) -> str:
        """The name that a class will have, unless it is in conflict."""
        names = {side: self._present[side][keys[0]].name for side in Side if (keys := self._members(side, key))}
        side = self._divergence.newer(
            Topic.CLASS_NAME, names.get(Side.OURS), names.get(Side.THEIRS), self._aliases.subset(key)
        )
        return names.get(side or Side.OURS) or next(iter(names.values()))

    def _root(self, key: int) -> int:
        """The key of the class that this one ends in, or DELETED. In a circle, the first that is met twice."""
        seen = set()
        while key not in seen and key != DELETED:
            seen.add(key)
            key = self._parents[key]
        return key

    def _break_circles(self) -> None:
        """If each side merged one class into the other, ours stays."""
        for key in self._kept(Side.OURS):
            if self._parents[root := self._root(key)] != root:
                for member in self._groups.subset(key):
                    self._parents[member] = key
                    self._divergence.settle(Topic.CLASS, member)

    def _join_by_name(self) -> None:
        """A class that one side added joins the one that the other side has given its name."""
        for side in Side:
            by_name = {self._name(key).casefold(): key for key in self._kept(side.other)}
            for key in self._kept(side):
                if not self._members(side.other, key) and (named := by_name.get(self._name(key).casefold())):
                    self._groups.merge(named, key)
                    self._divergence.settle(Topic.CLASS, root := self._root(key))
                    self._parents[root] = self._root(named)

    def _merged_class(self, key: int) -> LabelClass:
        """Of one of our classes."""
        ours, others = self._present[Side.OURS][key], self._members(Side.THEIRS, key)
        if key not in others:
            is_merged_into_theirs = others and self._parents[key] != key
            return replace(self._present[Side.THEIRS][others[0]], id=ours.id) if is_merged_into_theirs else ours
        both = {Side.OURS: ours, Side.THEIRS: self._present[Side.THEIRS][key]}
        keys = [key, *self._aliases.subset(key) - {key}]

        def side_of(topic: Topic, field: str) -> LabelClass:
            values = {side: getattr(each, field) or None for side, each in both.items()}
            if values[Side.OURS] and not any(self._divergence.changed(side, topic, keys) for side in Side):
                return ours  # each side added the class in its own way
            summary = f"The {field} of the class {ours.name!r}"
            return both[self._chooser.side_of_value(Kind.CLASS, topic, summary, values, subjects=keys)]

        name, colour = side_of(Topic.CLASS_NAME, "name").name, side_of(Topic.CLASS_COLOUR, "colour").colour
        return LabelClass(ours.id, name, colour, side_of(Topic.CLASS_HAS_OBJECTS, "has_objects").has_objects)

    def _merged_record(self, ours: ClassRecord, theirs: ClassRecord, known: Mapping[int, Descent]) -> ClassRecord:
        classes = {key: self._merged_class(key) for key in self._kept(Side.OURS)}
        taken = {each.id for each in ours.classes}
        unused = (i for i in count(1) if i not in taken | {255, *(each.id for each in theirs.classes)})
        for key in self._kept(Side.THEIRS):
            if not self._members(Side.OURS, key):
                classes[key] = added = self._present[Side.THEIRS][key]
                if added.id in taken:
                    classes[key] = replace(added, id=next(unused))
                    self.notes.append(f"The class {added.name!r} has id {classes[key].id}, as {added.id} was taken.")
                taken.add(classes[key].id)
        if len(classes) > MAX_CLASSES:
            raise LabelPropError(f"Merged, there would be {len(classes):,} classes. The limit is {MAX_CLASSES:,}.")
        self._make_names_distinct(classes)
        self._ids = {self._groups[key]: each.id for key, each in classes.items()}
        present = {self._root(key): each.id for key, each in classes.items()}
        lineage = tuple(Descent(key, self._parents[key], present.get(key, old.class_id)) for key, old in known.items())
        gone = {old: new for old, new in self.ids(Side.OURS).items() if old != new}
        fixed = self._divergence.newer(Topic.CLASSES_FIXED, ours.is_fixed or None, theirs.is_fixed or None)
        return replace(
            ours,
            classes=tuple(classes.values()),
            locked=ours.locked - gone.keys(),
            hidden=ours.hidden - gone.keys(),
            merges=(*ours.merges, *gone.items()),
            is_fixed=(theirs if fixed is Side.THEIRS else ours).is_fixed,
            lineage=ours.lineage if set(lineage) == set(self._lineages[Side.OURS].values()) else lineage,
        )

    def _make_names_distinct(self, classes: dict[int, LabelClass]) -> None:
        """The sides may have given one name to two classes that both have."""
        names: set[str] = set()
        for key, each in classes.items():
            candidates = (each.name if n == 1 else f"{each.name} ({n})" for n in count(1))
            name = next(name for name in candidates if name.casefold() not in names)
            names.add(name.casefold())
            if name != each.name:
                classes[key] = replace(each, name=name)
                self._divergence.settle(Topic.CLASS_NAME, self._root(key))
                self.notes.append(f"Two classes were called {each.name!r}. The one with id {each.id} is now {name!r}.")

    def ids(self, side: Side) -> dict[int, int]:
        """The merged ids of a side's classes, or VOID, by their ids there."""
        return {each.id: self._ids.get(self._groups[key], VOID) for key, each in self._present[side].items()}

    def restored(self, side: Side) -> frozenset[int]:
        """The ids of the merged classes that this side had deleted, or merged into others."""
        pairs = ((key, self._end(side, key)) for key in self._lineages[side])
        apart = (key for key, end in pairs if not self._groups.connected(key, end))
        return frozenset(self._ids.get(self._groups[key], VOID) for key in apart) - {VOID}
