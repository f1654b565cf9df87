"""Edits to keyframes and touch-ups."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import ArrayLike

from ..formats.labelling import FrameState
from ..labels.arrays import UNTOUCHED, VOID, Labels, Mask, Strokes, areas_of, as_labels
from ..labels.classes import LabelClass, default_classes
from ..paint import Region, paintable
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from . import codec, following
from .background import Delivery
from .class_edits import with_classes
from .correction import Correction
from .document import Document
from .history import Step
from .layout import MOSTLY
from .records import CLASSES, Blob, Key, Paint, Role, new_id
from .snapshot import on_top


def _as_strokes(labels: Labels) -> Strokes:
    """Void counts as unpainted, so that scribbles may fill it, and it is inferred if the frame becomes a touch-up."""
    return np.where(labels == VOID, np.uint16(UNTOUCHED), labels)


class PaintEdits:
    """Changes a document's paint. Frames count from 0, and every mask is (height, width) at the source's size."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._corrections_under_way: WeakValueDictionary[int, Delivery] = WeakValueDictionary()

    def _packed(self, layer: Labels | None) -> Blob | None:
        return None if layer is None else self._document.store.new_blob(codec.pack_labels(layer))

    def _new_paint(
        self,
        role: Role,
        strokes: Strokes,
        accepted: Labels | None = None,
        scribbles: Strokes | None = None,
        selections: Mask | None = None,
    ) -> Paint:
        areas = areas_of(on_top(strokes, accepted) if accepted is not None and role is Role.KEYFRAME else strokes)
        if role is Role.SPARSE and sum(areas.values()) >= MOSTLY * strokes.size:
            role = Role.KEYFRAME
        selected = None if selections is None or not selections.any() else np.where(selections, strokes, UNTOUCHED)
        return Paint(
            role,
            self._document.store.new_blob(codec.pack_labels(strokes)),
            self._packed(accepted),
            areas,
            new_id(),
            len(self._document.contents.class_list.merges),
            self._packed(scribbles),
            self._packed(selected),
        )

    def _whole_keyframe(self, labels: Labels) -> Paint:
        paint = self._new_paint(Role.KEYFRAME, _as_strokes(labels))
        return replace(paint, selections=paint.strokes)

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
        """Whether the frame has inferred labels, which a brush stroke would flip."""
        now = self._document.snapshot
        return not now.is_keyframe(index) and index in now.contents.results and now.layout.has_paint_for(index)

    def _role_for_stroke(self, index: int) -> Role:
        role = old.role if (old := self._document.contents.paint.get(index)) else Role.SPARSE
        return Role.TOUCH_UP if role is Role.SPARSE and self.takes_touch_ups(index) else role

    def paint(
        self, index: int, region: Region, class_id: int, *, only_void: bool = False, grows: bool = True
    ) -> Correction | None:
        """Paint a class, or VOID, on all of the region that is not locked.

        On a propagated frame this is a touch-up, which takes the region that it lies in if it `grows`, as a brush's
        does. Otherwise it is stored as a selection. If there are results to revise, a `Correction` is returned.
        """
        index = self._document.checked_frame(index)
        role = self._role_for_stroke(index)
        name = "Erase" if class_id == VOID else "Touch up" if self.takes_touch_ups(index) else "Paint"
        return self._add(Step(name, index), index, role, region, class_id, only_void=only_void, grows=grows)

    def _add(
        self,
        step: Step,
        index: int,
        role: Role,
        region: Region,
        class_id: int,
        *,
        only_void: bool = False,
        grows: bool = True,
        is_scribble: bool = False,
    ) -> Correction | None:
        now, size = self._document.snapshot, self._document.source.size
        self._check_classes([class_id])
        if now.locked or only_void:
            region = paintable(region, now.labels(index), now.locked, only_void)
        strokes = self._editable_strokes(index)
        if (strokes[region.box][region.mask] == class_id).all():
            return None
        # What was painted on a keyframe did not grow, and must not when scribbles turn it into strokes.
        selections = strokes != UNTOUCHED if is_scribble and now.is_keyframe(index) else now.selections(index)
        if selections is None and not grows:
            selections = np.zeros(size, bool)
        if selections is not None:
            selections[region.box][region.mask] = not grows
        strokes[region.box][region.mask] = class_id
        if (scribbles := now.scribbles(index)) is not None:
            scribbles = np.where(region.whole(size), np.uint16(UNTOUCHED), scribbles)
        paint = self._new_paint(role, strokes, now.accepted_labels(index), scribbles, selections)
        self._document.extend(step, {("paint", index): paint})
        if not (is_scribble or now.contents.results):
            return None
        stroke = region if grows else None
        return Correction(self._document, step, now, index, self._corrections_under_way, stroke, is_scribble)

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
        paint = self._new_paint(old.role, strokes, accepted, selections=now.selections(index))
        self._document.edit(
            "Take back strokes", index, {("paint", index): paint if paint.areas else None, ("reviewed", index): None}
        )

    def scribble(self, index: int, region: Region, class_id: int) -> Correction | None:
        """Paint a brush stroke from which the frame is inferred. The `Correction`'s effect fills a blank frame.

        A frame that is a keyframe for good, by being mostly painted or on request, stays one: `fill` may follow.
        """
        index = self._document.checked_frame(index)
        if (role := self._role_for_stroke(index)) is Role.KEYFRAME:
            self._scribble_on_keyframe(index, region, class_id)
            return None
        role = Role.SCRIBBLED if role is Role.SPARSE else role
        return self._add(Step("Scribble", index), index, role, region, class_id, is_scribble=True)

    def _scribble_on_keyframe(self, index: int, region: Region, class_id: int) -> None:
        now = self._document.snapshot
        self._check_classes([class_id])
        labels, scribbles, filled = now.labels(index), now.scribbles(index), now.accepted_labels(index)
        if scribbles is None:
            strokes, scribbles, filled = _as_strokes(labels), np.full_like(labels, UNTOUCHED), None
        else:
            strokes, scribbles = self._editable_strokes(index), scribbles.copy()
        region = paintable(region, labels, now.locked)
        for layer in (strokes, scribbles):
            layer[region.box][region.mask] = class_id
        paint = self._new_paint(Role.KEYFRAME, strokes, filled, scribbles, now.selections(index))
        self._document.edit("Scribble", index, {("paint", index): paint})

    def fill(self, index: int, labels: Labels) -> None:
        """Put what a keyframe's scribbles grew into under all of its strokes, in the last scribble's undo step."""
        index, now = self._document.checked_frame(index), self._document.snapshot
        filled = self._with_locked_kept(index, labels)
        strokes = self._editable_strokes(index)
        paint = self._new_paint(Role.KEYFRAME, strokes, filled, now.scribbles(index), now.selections(index))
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
        below = now.inferred_labels(index)
        paint = self._new_paint(Role.KEYFRAME, self._editable_strokes(index), below, selections=now.selections(index))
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
            copy = replace(self._painted(index), role=Role.KEYFRAME, stamp=new_id())
            self._document.edit("Copy keyframe", to, {("paint", to): copy, ("reviewed", to): None})

    def make_touch_up(self, index: int) -> None:
        """Keep only a keyframe's strokes as final. `make_keyframe` brings back the rest."""
        self._set_role("Turn into a touch-up", self._document.checked_frame(index), Role.TOUCH_UP)

    def make_keyframe(self, index: int) -> None:
        """Make a frame's paint a keyframe, however little there is. To keep the propagated labels too, `accept` it."""
        self._set_role("Turn into a keyframe", self._document.checked_frame(index), Role.KEYFRAME)

    def _set_role(self, step_name: str, index: int, role: Role) -> None:
        if (old := self._painted(index)).role is not role:
            now = self._document.snapshot
            layers = now.accepted_labels(index), now.scribbles(index), now.selections(index)
            paint = replace(self._new_paint(role, self._editable_strokes(index), *layers), stamp=old.stamp)
            self._document.edit(step_name, index, {("paint", index): paint, ("reviewed", index): None})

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
