"""Importing paint, and the reviews and drafts that come with it. A worker prepares each import."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..formats.labelling import FrameState
from ..labels.arrays import UNTOUCHED, VOID, Labels, as_labels
from ..labels.by_frame import ByFrame
from ..labels.classes import LabelClass
from ..labels.objects import ObjectMap, as_objects, renumbered
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from .class_edits import with_ids
from .document import Document
from .draft_edits import DraftEdits, PreparedDrafts
from .paint_layers import PaintLayers
from .records import CLASSES, Key, ObjectRecord, Paint, Review, Role, new_id
from .region_objects import classes_by_object, matched_numbers
from .snapshot import Snapshot, on_top

if TYPE_CHECKING:
    from ..formats.work import Work


@dataclass(frozen=True, eq=False)
class PreparedImport:
    """What `prepare_import` read. Paint that the project has already is left out."""

    paint: dict[int, Paint]
    drafts: PreparedDrafts
    reviewed: frozenset[int]
    classes: tuple[LabelClass, ...]
    replaced: list[int]  # the frames whose paint or reviewed labels it would replace
    then: Snapshot


class ImportEdits:
    """Every mask is (height, width) at the source's size."""

    def __init__(self, document: Document) -> None:
        self._document = document

    def prepare_keyframes(
        self,
        keyframes: Mapping[int, ArrayLike] | Iterable[tuple[int, ArrayLike]],
        control: Control | None = None,
        *,
        objects: Mapping[int, ArrayLike] | None = None,
        match_objects: bool = False,
    ) -> dict[int, Paint]:
        """Check and compress masks one at a time, for `import_keyframes`. For a worker thread.

        A number in `objects` is the project's object of that number. With `match_objects`, each keyframe is numbered
        on its own, and motion decides which objects are the same, and which the project has already.
        """
        document, size, prepared = self._document, self._document.source.size, {}
        control, matching = control or Control(), bool(match_objects and objects)
        reading = control.part(0, 0.5) if matching else control
        for index, mask in keyframes.items() if isinstance(keyframes, Mapping) else keyframes:
            index = document.checked_frame(index)
            labels, numbers = as_labels(mask, size, f"Keyframe {index}"), None
            if objects and index in objects:
                numbers = as_objects(objects[index], size, f"The object map of keyframe {index}")
            prepared[index] = PaintLayers.whole(labels, numbers).packed(document, Role.KEYFRAME)
            document.identify_frame(index)
            reading.advance_to(len(prepared) / len(keyframes) if isinstance(keyframes, Mapping) else 0)
        return self._matched(prepared, control.part(0.5, 1)) if matching else prepared

    def _as_painted(self, prepared: Mapping[int, Paint]) -> Snapshot:
        return self._document.snapshot.after({("paint", index): paint for index, paint in prepared.items()})

    def _matched(self, prepared: dict[int, Paint], control: Control) -> dict[int, Paint]:
        now, imported = self._document.snapshot, self._as_painted(prepared)

        def labels(index: int) -> Labels:
            accepted = imported.accepted_labels(index)
            below = np.full(now.source.size, VOID, np.uint16) if accepted is None else accepted
            return on_top(imported.strokes(index), below)

        def objects(index: int) -> ObjectMap:
            return np.maximum(*imported.paint_numbers(index))

        numbered = [index for index, paint in prepared.items() if paint.objects]
        matches = matched_numbers(now, ByFrame(numbered, labels), ByFrame(numbered, objects), control)
        for index in numbered:
            layers, new = PaintLayers.of(imported, index), matches.get(index, {})
            layers.numbers, layers.accepted_numbers = (renumbered(each, new) for each in imported.paint_numbers(index))
            prepared[index] = layers.packed(self._document, prepared[index].role)
        return prepared

    def import_keyframes(self, prepared: Mapping[int, Paint], classes: Iterable[LabelClass] = ()) -> None:
        """Add keyframes, their classes and their objects as one step. Ids that no class has get default classes."""
        self._document.edit("Import keyframes", min(prepared, default=None), self._changes(prepared, list(classes)))

    def _changes(
        self, prepared: Mapping[int, Paint], given: Collection[LabelClass], further_ids: Iterable[int] = ()
    ) -> dict[Key, Any]:
        contents = self._document.contents
        ids = {class_id for paint in prepared.values() for class_id in paint.areas}.union(further_ids)
        class_list = with_ids(contents.class_list, given, ids)
        merges_seen, values = len(class_list.merges), dict[Key, Any]()
        for index, paint in prepared.items():
            objects = paint.objects and replace(paint.objects, merges_seen=merges_seen)
            values["paint", index] = replace(paint, merges_seen=merges_seen, objects=objects)
        if owners := classes_by_object(prepared.values(), ()):
            kept = [paint for index, paint in contents.paint.items() if index not in prepared]
            for number, theirs in classes_by_object(kept, class_list.merges).items():
                if number in owners:
                    owners[number] |= theirs & {each.id for each in class_list.classes}
            for number, (first, *others) in owners.items():
                if others:
                    raise LabelPropError(
                        f"Object {number} would have two classes, {class_list.by_id(first).name!r} and "
                        f"{class_list.by_id(others[0]).name!r}. If the numbers are unrelated, have the objects matched."
                    )
                values["objects", number] = contents.objects.get(number) or ObjectRecord(new_id())
            class_list = class_list.with_objects_in({c.id for c in given if c.has_objects}.union(*owners.values()))
        return {CLASSES: class_list, **values}

    def prepare_import(
        self,
        work: "Work",
        control: Control | None = None,
        *,
        frames: Collection[int] | None = None,
        match_objects: bool = False,
    ) -> PreparedImport:
        """Read all of `formats.read_work`'s frames, or these, for `import_work`. For a worker thread.

        Nothing changes yet. `match_objects` is as for `prepare_keyframes`.
        """
        document, now, control = self._document, self._document.snapshot, control or Control()
        painted = [index for index in sorted({*work.keyframes, *work.strokes}) if frames is None or index in frames]
        drafted = [index for index in work.drafts if frames is None or index in frames]
        matching = bool(work.objects) and (match_objects or not work.objects_are_linked)
        reading, share = control.part(0, 0.5) if matching else control, len(painted) / (len(painted + drafted) or 1)
        paint = {}
        for index in painted:
            role = Role.KEYFRAME if index in work.keyframes else Role.TOUCH_UP
            paint[document.checked_frame(index)] = _layers_of(work, index).packed(document, role)
            document.identify_frame(index)
            reading.advance_to(share * len(paint) / len(painted))
        drafts = DraftEdits(document).prepare_drafts(
            ByFrame(drafted, work.drafts.__getitem__), work.place.name, reading.part(share, 1)
        )
        if matching:
            paint = self._matched(paint, control.part(0.5, 1))
        imported = self._as_painted(paint)
        paint = {index: each for index, each in paint.items() if not _has_same_paint(now, imported, index)}
        replaced = [index for index in paint if index in now.contents.paint or now.is_reviewed(index)]
        reviewed = frozenset(work.reviewed).intersection(painted)
        return PreparedImport(paint, drafts, reviewed, tuple(work.classes), replaced, now)

    def import_work(self, prepared: PreparedImport, replace: bool = False) -> list[int]:
        """Add paint, reviews, drafts and classes as one step, and return the frames that got paint.

        Frames with paint or a review of their own are left as they are, unless `replace` is given and they are among
        `prepared.replaced`.
        """
        now, then = self._document.snapshot, prepared.then
        if now.contents.class_list.merges != then.contents.class_list.merges:
            raise LabelPropError("Classes were merged or deleted while the files were being read. Import them again.")
        kept = {
            index
            for index in now.contents.paint.keys() | now.reviewed
            if now.contents.paint.get(index) is not then.contents.paint.get(index)
            or (index in prepared.paint and not (replace and index in prepared.replaced))
        }
        paint = {index: each for index, each in prepared.paint.items() if index not in kept}
        values = self._changes(paint, prepared.classes, prepared.drafts.class_ids)
        values |= prepared.drafts.changes(len(now.contents.class_list.merges))
        for index in prepared.reviewed - kept:
            if index in paint or (now.is_keyframe(index) and not now.is_reviewed(index)):
                values["reviews", index] = Review(new_id(), "", 0, True)
        self._document.edit("Import", min([*paint, *prepared.drafts.drafts], default=None), values)
        return sorted(paint)


def _layers_of(work: "Work", index: int) -> PaintLayers:
    objects = work.objects.get(index)
    if index in work.strokes:
        strokes = work.strokes[index]
        numbers = np.zeros_like(strokes) if objects is None else objects
        return PaintLayers(strokes, numbers, selections=work.selections.get(index))
    labels = work.keyframes[index]
    if work.states[index] is FrameState.ACCEPTED:
        return PaintLayers(np.full_like(labels, UNTOUCHED), np.zeros_like(labels), labels, objects)
    return PaintLayers.whole(labels, objects)


def _has_same_paint(now: Snapshot, imported: Snapshot, index: int) -> bool:
    if not imported.is_keyframe(index):
        strokes = None if now.is_keyframe(index) else now.strokes(index)
        same = strokes is not None and bool((strokes == imported.strokes(index)).all())
        return same and np.array_equal(now.paint_numbers(index)[0], imported.paint_numbers(index)[0])
    if not (now.is_keyframe(index) or now.is_frozen(index)):
        return False
    own, theirs = now.objects(index), np.maximum(*imported.paint_numbers(index))
    same_objects = not theirs.any() or (own is not None and np.array_equal(own, theirs))
    return same_objects and np.array_equal(now.labels(index), imported.labels(index))
