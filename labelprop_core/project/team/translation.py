"""One side's paint and results, in the merged project's class ids and object numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...labels.arrays import MAX_CLASS_ID, UNTOUCHED, VOID, Labels
from ...labels.objects import MAX_OBJECT, ObjectMap
from .. import codec, object_codec
from ..layout import Layout
from ..paint_layers import PaintLayers
from ..records import Blob, ClassRecord, Draft, LabellerRecord, Merges, ObjectLayer, Result
from ..snapshot import Snapshot
from ..store import Store
from .borrowing import borrowed
from .conflicts import FrameView


def _table(values: Mapping[int, int]) -> codec.ClassIds:
    table = np.arange(MAX_OBJECT + 1, dtype=np.uint16)
    table[list(values)] = list(values.values())
    return table


@dataclass(frozen=True, eq=False)
class Translation:
    """A side of a merge. What it returns is for the file `target`."""

    now: Snapshot
    store: Store
    target: Store
    class_list: ClassRecord  # the merged one
    class_ids: Mapping[int, int]  # merged ids or VOID, by the side's
    restored: frozenset[int]  # merged classes that the side had deleted, or merged into others
    numbers: Mapping[int, int] = field(default_factory=dict)  # merged object numbers by the side's, where they differ
    object_classes: Mapping[int, int] = field(default_factory=dict)  # by the side's numbers, for those that change

    @cached_property
    def _class_table(self) -> codec.ClassIds:
        return _table(self.class_ids)

    @cached_property
    def _number_table(self) -> ObjectMap:
        return _table(self.numbers)

    def _entries(self, layer: ObjectLayer | None) -> object_codec.Entries:
        return object_codec.entries_of(layer, self.now.contents.class_list.merges)

    def renumbers(self, layer: ObjectLayer | None) -> bool:
        return bool(self.numbers) and not self.numbers.keys().isdisjoint(self._entries(layer)["number"].tolist())

    def reclasses(self, layer: ObjectLayer | None) -> bool:
        changing = self.object_classes.keys()
        return bool(changing) and not changing.isdisjoint(self._entries(layer)["number"].tolist())

    def _labels(self, labels: Labels, numbers: ObjectMap | None, deleted: int = VOID) -> Labels:
        new: Labels = self._class_table[labels]
        new[(new == VOID) & (labels != VOID)] = deleted
        for number, class_id in self.object_classes.items() if numbers is not None else ():
            new[(numbers == number) & (new < UNTOUCHED)] = class_id
        return new

    def layers(self, index: int) -> PaintLayers:
        """A frame's paint, with every layer present, and numbers only where there is a class."""
        old, size = PaintLayers.of(self.now, index), self.now.source.size
        strokes = self._labels(old.strokes, old.numbers, UNTOUCHED)
        accepted = np.full(size, VOID, np.uint16) if old.accepted is None else old.accepted
        accepted = self._labels(accepted, old.accepted_numbers)
        below = np.zeros(size, np.uint16) if old.accepted_numbers is None else old.accepted_numbers
        scribbled = np.zeros(size, bool) if old.scribbles is None else old.scribbles != UNTOUCHED
        return PaintLayers(
            strokes,
            self._number_table[old.numbers] * (strokes < UNTOUCHED),
            accepted,
            self._number_table[below] * (accepted != VOID),
            np.where(scribbled, strokes, np.uint16(UNTOUCHED)),
            np.zeros(size, bool) if old.selections is None else old.selections & (strokes != UNTOUCHED),
        )

    def _view(self, labels: Labels, objects: ObjectMap | None) -> FrameView:
        new = self._labels(labels, objects)
        numbers = None if objects is None else self._number_table[objects] * (new != VOID)
        return FrameView(new, numbers, self.class_list.classes)

    def view(self, index: int) -> FrameView:
        """The frame as the side shows it."""
        return self._view(self.now.labels(index), self.now.objects(index))

    def view_of_draft(self, index: int) -> FrameView:
        draft = self.now.draft(index)
        assert draft
        return self._view(draft.labels, None)

    def _pixels(self, record: Result | Draft) -> Blob:
        """They are rewritten only if their class ids change."""
        pending, firsts = self._pending(record.merges_seen), dict[int, int]()
        if not pending and all(old == new for old, new in self.class_ids.items()):
            return borrowed(record.pixels, self.store, self.target)
        alike = ((old, firsts.setdefault(new, old)) for old, new in self.class_ids.items())
        merges = (*pending, *((old, first) for old, first in alike if old != first))
        result = codec.unpack_result(0, self.store.read(record.pixels), self.now.source.size, merges)
        return self.target.new_blob(codec.pack_result(replace(result, ids=self._class_table[result.ids])))

    def _pending(self, merges_seen: int) -> Merges:
        return self.now.contents.class_list.merges[merges_seen:]

    @property
    def _is_ours(self) -> bool:
        """Our own records need no new class ids: the merged list of class merges applies to them on reading."""
        return self.store is self.target

    def draft(self, draft: Draft) -> Draft:
        if self._is_ours:
            return draft
        return replace(draft, pixels=self._pixels(draft), merges_seen=len(self.class_list.merges))

    def result(self, result: Result) -> Result:
        if self._is_ours:
            changes = self.renumbers(result.objects) or self.reclasses(result.objects)
            return replace(result, objects=self._objects(result.objects)) if changes else result
        errors = np.frombuffer(result.class_errors, codec.CLASS_ERROR).copy()
        errors["id"] = self._class_table[codec.merged(errors["id"], self._pending(result.merges_seen))]
        return replace(
            result,
            pixels=self._pixels(result),
            merges_seen=len(self.class_list.merges),
            class_errors=errors.tobytes(),
            objects=self._objects(result.objects),
        )

    def labeller(self) -> LabellerRecord | None:
        record = self.now.contents.labeller
        if record is None or self._is_ours:
            return record
        ids = codec.merged(np.array([i for i, _ in record.classes], np.uint16), self._pending(record.merges_seen))
        classes = tuple(zip(self._class_table[ids].tolist(), (name for _, name in record.classes), strict=True))
        return replace(record, classes=classes, merges_seen=len(self.class_list.merges))

    def layout(self) -> Layout:
        """The side's own layout, with bases that compare with the merged project's."""
        contents, moved = self.now.contents, {old: new for old, new in self.class_ids.items() if old != new}
        # The ids change all at once, so each goes by way of one that neither list has.
        spare = (i for i in range(MAX_CLASS_ID, 0, -1) if i not in self.class_ids and i not in moved.values())
        ways = dict(zip(moved, spare, strict=False))
        merges = (*contents.class_list.merges, *ways.items(), *((way, moved[old]) for old, way in ways.items()))
        classes = tuple(replace(each, id=self.class_ids[each.id]) for each in self.now.classes)
        class_list = ClassRecord(tuple(each for each in classes if each.id != VOID), merges=merges)
        return Layout(replace(contents, class_list=class_list, labeller=self.labeller()))

    def _objects(self, layer: ObjectLayer | None) -> ObjectLayer | None:
        if layer is None:
            return None
        entries = self._entries(layer)
        entries["class_id"] = self._class_table[entries["class_id"]]
        for number, class_id in self.object_classes.items():
            own = entries["number"] == number
            entries["class_id"][own], entries["reclassed"][own] = class_id, True
        entries["number"] = self._number_table[entries["number"]]
        # Without a confirmed entry, readers take the numbers straight from the pixels.
        if self.renumbers(layer) and not entries["confirmed"].any():
            stored, levels = object_codec.unpack(self.store.read(layer.pixels), self.now.source.size)
            pixels = self.target.new_blob(object_codec.pack(self._number_table[stored], levels))
            entries["stored"] = entries["number"]
        else:
            pixels = layer.pixels if self._is_ours else borrowed(layer.pixels, self.store, self.target)
        return ObjectLayer(pixels, entries.tobytes(), len(self.class_list.merges))
