"""Edits to keyframes and touch-ups."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import ArrayLike

from ..formats.labelling import FrameState
from ..labels.arrays import UNTOUCHED, VOID, Labels, Strokes, areas_of, as_labels
from ..labels.classes import LabelClass, default_classes
from ..paint import Region, paintable
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from . import codec, following
from .background import Correction, Delivery
from .class_edits import with_classes
from .document import Document
from .history import Step
from .layout import MOSTLY
from .records import CLASSES, Key, Paint, Role, new_id
from .snapshot import on_top


def _as_strokes(labels: Labels) -> Strokes:
    """Void counts as unpainted, so that scribbles may fill it, and it is inferred if the frame becomes a touch-up."""
    return np.where(labels == VOID, np.uint16(UNTOUCHED), labels)


class PaintEdits:
    """Changes a document's paint. Frames count from 0, and every mask is (height, width) at the source's size."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._corrections_under_way: WeakValueDictionary[int, Delivery] = WeakValueDictionary()

    def _new_paint(
        self,
        role: Role,
        strokes: Strokes,
        accepted: Labels | None = None,
        lineage: int = 0,
        scribbles: Strokes | None = None,
    ) -> Paint:
        areas = areas_of(strokes if accepted is None else on_top(strokes, accepted))
        if role is Role.SPARSE and sum(areas.values()) >= MOSTLY * strokes.size:
            role = Role.KEYFRAME
        stamp = new_id()
        return Paint(
            role,
            self._document.store.new_blob(codec.pack_labels(strokes)),
            None if accepted is None else self._document.store.new_blob(codec.pack_labels(accepted)),
            areas,
            stamp,
            lineage or stamp,
            len(self._document.contents.class_list.merges),
            None if scribbles is None else self._document.store.new_blob(codec.pack_labels(scribbles)),
        )

    def _whole_keyframe(self, labels: Labels) -> Paint:
        return self._new_paint(Role.KEYFRAME, _as_strokes(labels))

    def _editable_strokes(self, index: int) -> Strokes:
        strokes = self._document.snapshot.strokes(index)
        return np.full(self._document.source.size, UNTOUCHED, np.uint16) if strokes is None else strokes.copy()

    def _painted(self, index: int) -> Paint:
        if not (paint := self._document.contents.paint.get(index)):
            raise LabelPropError(f"Frame {index} is neither a keyframe nor touched up")
        return paint

    def _check_classes(self, ids: Iterable[int]) -> None:
        for class_id in set(ids) - {VOID}:
            self._document.contents.class_list.by_id(class_id)

    def takes_touch_ups(self, index: int) -> bool:
        return self._role_for_stroke(index) is Role.TOUCH_UP

    def _role_for_stroke(self, index: int) -> Role:
        now, old = self._document.snapshot, self._document.contents.paint.get(index)
        if (
            not now.is_keyframe(index)
            and index in self._document.contents.results
            and now.layout.span_around(index).anchors
        ):
            return Role.TOUCH_UP
        return old.role if old else Role.SPARSE

    def paint(self, index: int, region: Region, class_id: int, *, only_void: bool = False) -> Correction | None:
        """Paint a class, or VOID, on all of the region that is not locked.

        On a propagated frame this is a touch-up, and the `Correction` that is returned can work out what follows.
        """
        index, now = self._document.checked_frame(index), self._document.snapshot
        self._check_classes([class_id])
        if now.locked or only_void:
            region = paintable(region, now.labels(index), now.locked, only_void)
        strokes = self._editable_strokes(index)
        if (strokes[region.box][region.mask] == class_id).all():
            return None
        strokes[region.box][region.mask] = class_id
        old, role = self._document.contents.paint.get(index), self._role_for_stroke(index)
        if (scribbles := now.scribbles(index)) is not None:
            scribbles = np.where(region.whole(self._document.source.size), np.uint16(UNTOUCHED), scribbles)
        paint = self._new_paint(role, strokes, now.accepted_labels(index), old.lineage if old else 0, scribbles)
        step = Step("Erase" if class_id == VOID else "Touch up" if role is Role.TOUCH_UP else "Paint", index)
        self._document.extend(step, {("paint", index): paint})
        if role is not Role.TOUCH_UP or index not in self._document.contents.results:
            return None
        return Correction(
            self._document.store,
            self._document.snapshot,
            step,
            index,
            region,
            self._document.contents.results,
            self._corrections_under_way,
        )

    def take_back(self, index: int, region: Region | None = None) -> None:
        """Remove the strokes in a region, or all of them, apart from locked ones. What they affected goes stale."""
        index, now = self._document.checked_frame(index), self._document.snapshot
        if not (old := self._document.contents.paint.get(index)):
            return
        strokes = self._editable_strokes(index)
        region = paintable(Region.of(strokes != UNTOUCHED) if region is None else region, strokes, now.locked)
        if (strokes[region.box][region.mask] == UNTOUCHED).all():
            return
        strokes[region.box][region.mask] = UNTOUCHED
        accepted = now.accepted_labels(index) if now.is_keyframe(index) else None
        paint = self._new_paint(old.role, strokes, accepted)
        self._document.edit(
            "Take back strokes", index, {("paint", index): paint if paint.areas else None, ("reviewed", index): None}
        )

    def scribble(self, index: int, region: Region, class_id: int) -> None:
        """Paint a stroke that `fill` may follow, on a frame that does not take touch-ups."""
        index, now = self._document.checked_frame(index), self._document.snapshot
        self._check_classes([class_id])
        labels, scribbles, filled = now.labels(index), now.scribbles(index), now.accepted_labels(index)
        if scribbles is None:
            strokes = _as_strokes(labels) if now.is_keyframe(index) else self._editable_strokes(index)
            scribbles, filled = np.full_like(labels, UNTOUCHED), None
        else:
            strokes, scribbles = self._editable_strokes(index), scribbles.copy()
        region = paintable(region, labels, now.locked)
        for layer in (strokes, scribbles):
            layer[region.box][region.mask] = class_id
        paint = self._new_paint(self._role_for_stroke(index), strokes, filled, scribbles=scribbles)
        self._document.edit("Scribble", index, {("paint", index): paint})

    def fill(self, index: int, labels: Labels) -> None:
        """Put what a frame's scribbles grew into under all of its strokes, in the last scribble's undo step."""
        index, now = self._document.checked_frame(index), self._document.snapshot
        filled = self._with_locked_kept(index, labels)
        paint = self._new_paint(Role.KEYFRAME, self._editable_strokes(index), filled, scribbles=now.scribbles(index))
        self._check_classes(paint.areas)
        done = self._document.history.done
        joins = done and ("paint", index) in done[-1].others
        self._document.extend(done[-1] if joins else Step("Fill frame", index), {("paint", index): paint})

    def set_keyframe(self, index: int, labels: ArrayLike) -> None:
        """Replace a frame's labels, apart from locked ones, and make it a keyframe."""
        index = self._document.checked_frame(index)
        paint = self._whole_keyframe(self._with_locked_kept(index, labels))
        self._check_classes(paint.areas)
        self._document.edit("Fill frame", index, {("paint", index): paint})

    def _with_locked_kept(self, index: int, labels: ArrayLike) -> Labels:
        now, new = self._document.snapshot, as_labels(labels, self._document.source.size, f"Keyframe {index}")
        if not now.locked:
            return new
        old = now.labels(index)
        return np.where(
            paintable(Region.of(np.ones(old.shape, bool)), old, now.locked).whole(self._document.source.size), new, old
        )

    def accept(self, index: int) -> None:
        """Make a frame a keyframe, as it is shown."""
        index, now = self._document.checked_frame(index), self._document.snapshot
        if now.state(index) is FrameState.UNLABELLED:
            raise LabelPropError(f"Frame {index} has no labels to accept. Paint it or propagate to it first.")
        if now.is_keyframe(index) or index not in self._document.contents.results:
            self.make_keyframe(index)
            return
        old = self._document.contents.paint.get(index)
        below = now.inferred_labels(index)
        paint = self._new_paint(Role.KEYFRAME, self._editable_strokes(index), below, old.lineage if old else 0)
        self._document.edit("Accept frame", index, {("paint", index): paint})

    def delete_keyframe(self, index: int) -> None:
        """Remove all of a frame's paint, be it a keyframe or a touch-up."""
        index = self._document.checked_frame(index)
        self._painted(index)
        values: dict[Key, Any] = {("paint", index): None, ("reviewed", index): None}
        if self._document.snapshot.is_keyframe(index):
            values["results", index] = None
        self._document.edit("Delete keyframe", index, values)

    def copy_keyframe(self, index: int, to: int) -> None:
        to = self._document.checked_frame(to)
        if not self._document.snapshot.is_keyframe(index):
            raise LabelPropError(f"Frame {index} is not a keyframe")
        if to != index:
            stamp = new_id()
            copy = replace(self._painted(index), role=Role.KEYFRAME, stamp=stamp, lineage=stamp)
            self._document.edit("Copy keyframe", to, {("paint", to): copy, ("reviewed", to): None})

    def make_touch_up(self, index: int) -> None:
        """Keep only a keyframe's strokes as final. `make_keyframe` brings back the rest."""
        self._set_role("Turn into a touch-up", self._document.checked_frame(index), Role.TOUCH_UP)

    def make_keyframe(self, index: int) -> None:
        """Make a frame's paint a keyframe, however little there is. To keep the propagated labels too, `accept` it."""
        self._set_role("Turn into a keyframe", self._document.checked_frame(index), Role.KEYFRAME)

    def _set_role(self, step_name: str, index: int, role: Role) -> None:
        if (paint := self._painted(index)).role is not role:
            self._document.edit(
                step_name, index, {("paint", index): replace(paint, role=role), ("reviewed", index): None}
            )

    def has_paint_for_changed_pictures(self) -> bool:
        """Whether `keep_paint_on_changed_pictures` would do anything."""
        return bool(following.paint_on_successors(self._document.contents))

    def keep_paint_on_changed_pictures(self) -> None:
        """Put paint whose picture is gone on the picture that took its place, as is right after retouching."""
        self._document.edit("Keep labels", None, following.paint_on_successors(self._document.contents))

    def prepare_keyframes(
        self, keyframes: Mapping[int, ArrayLike] | Iterable[tuple[int, ArrayLike]], control: Control | None = None
    ) -> dict[int, Paint]:
        """Check and compress masks one at a time, for `import_keyframes`. For a worker thread."""
        control, prepared = control or Control(), {}
        for index, mask in keyframes.items() if isinstance(keyframes, Mapping) else keyframes:
            prepared[self._document.checked_frame(index)] = self._whole_keyframe(
                as_labels(mask, self._document.source.size, f"Keyframe {index}")
            )
            self._document.identify_frame(index)
            control.advance_to(len(prepared) / len(keyframes) if isinstance(keyframes, Mapping) else 0)
        return prepared

    def import_keyframes(self, prepared: Mapping[int, Paint], classes: Iterable[LabelClass] = ()) -> None:
        """Add keyframes and their classes as one step. Ids that no class has get default classes."""
        given = list(classes)
        known = {label_class.id for label_class in (*self._document.contents.class_list.classes, *given)}
        unknown = {class_id for paint in prepared.values() for class_id in paint.areas} - known
        values: dict[Key, Any] = {
            CLASSES: with_classes(self._document.contents.class_list, [*given, *default_classes(unknown)])
        }
        for index, paint in prepared.items():
            values["paint", index] = replace(paint, merges_seen=len(self._document.contents.class_list.merges))
            values["reviewed", index] = None
        self._document.edit("Import keyframes", min(prepared, default=None), values)
