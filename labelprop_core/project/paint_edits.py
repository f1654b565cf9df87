"""Edits to keyframes and touch-ups."""

import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import ArrayLike

from ..formats.labelling import FrameState
from ..labels.arrays import UNTOUCHED, VOID, Labels, as_labels
from ..labels.objects import ObjectMap, as_objects, object_areas, renumbered
from ..paint import Region, paintable
from ..runtime.errors import LabelPropError
from . import following, numbering, object_masks
from .background import Delivery
from .correction import Correction
from .document import Document
from .freshness import rebased
from .history import Step
from .paint_layers import PaintLayers
from .records import Key, ObjectRecord, Paint, Role, new_id
from .snapshot import Snapshot, on_top


class PaintEdits:
    """Changes a document's paint. Frames count from 0, and every mask is (height, width) at the source's size."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._corrections_under_way: WeakValueDictionary[int, Delivery] = WeakValueDictionary()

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
        is_final = now.is_keyframe(index) or now.is_reviewed(index)
        return not is_final and index in now.contents.results and now.can_label(index)

    def _role_for_stroke(self, index: int) -> Role:
        now = self._document.snapshot
        if now.is_frozen(index):
            return Role.KEYFRAME
        role = old.role if (old := self._document.contents.paint.get(index)) else Role.SPARSE
        # On a frame whose draft is still to come, a dab must not make a keyframe that is void but for the dab.
        is_inferred = self.takes_touch_ups(index) or (not old and now.layout.has_drafts_for(index))
        return Role.TOUCH_UP if role is Role.SPARSE and is_inferred else role

    def _reopening(self, index: int) -> tuple[Snapshot, dict[Key, Any]]:
        """The project on which to paint a frame, and the changes that lead there.

        A frozen frame becomes a keyframe, so that no run replaces what was signed off. It was evidence already, so
        that outdates nothing.
        """
        now = self._document.snapshot
        if not now.is_frozen(index):
            return now, {}
        layers = PaintLayers.of(now, index)
        layers.accepted, layers.accepted_numbers, layers.scribbles = now.inferred_labels(index), None, None
        if (shown := now.objects(index)) is not None:
            layers.numbers = np.where(shown > 0, shown, layers.numbers)
            layers.accepted_numbers = shown * (layers.accepted == now.labels(index))
        new = set(now.tracks.on_frame(index)) - now.contents.objects.keys()
        values: dict[Key, Any] = {("objects", number): ObjectRecord(new_id()) for number in new}
        values["paint", index] = layers.packed(self._document, Role.KEYFRAME)
        values["reviews", index] = values["proposals", index] = None
        values |= rebased(now, now.after(values))
        return now.after(values), values

    def paint(
        self, index: int, region: Region, class_id: int, *, number: int = 0, only_void: bool = False, grows: bool = True
    ) -> Correction | None:
        """Paint a class, or VOID, on all of the region that is not locked.

        On a propagated frame this is a touch-up, which takes the region that it lies in if it `grows`, as a brush's
        does. Otherwise it is stored as a selection. If there are results to revise, a `Correction` is returned.
        With a `number`, the paint is that object. Without, pixels that have the class already keep their objects.
        """
        index = self._document.checked_frame(index)
        name = "Erase" if class_id == VOID else "Touch up" if self.takes_touch_ups(index) else "Paint"
        region = self._document.snapshot.paintable(index, region, only_void)
        values, role = self._needed_for(class_id, number), self._role_for_stroke(index)
        return self._add(Step(name, index), role, region, class_id, number, values, grows=grows)

    def paint_labels(self, index: int, region: Region, labels: Labels, objects: ObjectMap) -> Correction | None:
        """Paint the region as a selection, with what a whole frame's labels and painted objects hold there."""
        index, now = self._document.checked_frame(index), self._document.snapshot
        step, role = Step("Drag an outline", index), self._role_for_stroke(index)
        return self._add(step, role, now.paintable(index, region), labels, objects, {}, grows=False)

    def replace_object(self, index: int, region: Region, class_id: int, number: int) -> Correction | None:
        """Make the region all that the frame shows of an object. The rest of its mask joins what lies around it."""
        index, now = self._document.checked_frame(index), self._document.snapshot
        shown, new = now.objects(index), region.whole(now.source.size)
        if shown is None or not number or not (rest := (shown == number) & ~new).any():
            return self.paint(index, region, class_id, number=number, grows=False)
        painted = shown * np.isin(shown, list(now.layout.painted_objects))
        labels, numbers = object_masks.surroundings(rest | new, now.labels(index), painted)
        if (rest | new).all():
            labels[:], numbers[:] = VOID, 0
        labels[new], numbers[new] = class_id, number
        region, values = now.paintable(index, Region.of(rest | new)), self._needed_for(class_id, number)
        step = Step("Replace object's mask", index)
        return self._add(step, self._role_for_stroke(index), region, labels, numbers, values, grows=False)

    def _needed_for(self, class_id: int, number: int) -> dict[Key, Any]:
        self._check_classes([class_id])
        if number and class_id == VOID:
            raise LabelPropError("Void has no objects")
        return numbering.registered(self._document.snapshot, [(number, class_id)] if number else [])

    def _add(
        self,
        step: Step,
        role: Role,
        region: Region,
        labels: int | Labels,
        numbers: int | ObjectMap,
        values: dict[Key, Any],
        *,
        grows: bool = True,
        is_scribble: bool = False,
    ) -> Correction | None:
        index = step.frame
        assert index is not None
        now, reopening = self._reopening(index)
        layers = PaintLayers.of(now, index)
        if is_scribble and now.is_keyframe(index):
            layers.selections = layers.strokes != UNTOUCHED  # it did not grow, and must not once it is strokes
        if not layers.put(region, labels, numbers, now.is_keyframe(index)):
            return None
        layers.select(region, not grows)
        if layers.scribbles is not None:
            layers.scribbles = np.where(region.whole(now.source.size), np.uint16(UNTOUCHED), layers.scribbles)
        self._document.extend(step, {**reopening, **values, ("paint", index): layers.packed(self._document, role)})
        if not (is_scribble or now.contents.results):
            return None
        stroke = region if grows else None
        return Correction(self._document, step, now, index, self._corrections_under_way, stroke, is_scribble)

    def take_back(self, index: int, region: Region | None = None) -> None:
        """Remove the strokes in a region, or all of them, apart from locked ones. What they affected goes stale."""
        index, now = self._document.checked_frame(index), self._document.snapshot
        if not (old := self._document.contents.paint.get(index)):
            return
        layers = PaintLayers.of(now, index)
        strokes = layers.strokes
        region = paintable(Region.of(strokes != UNTOUCHED) if region is None else region, strokes, now.locked)
        region = paintable(region, layers.numbers, now.locked_objects)
        if (strokes[region.box][region.mask] == UNTOUCHED).all():
            return
        strokes[region.box][region.mask] = UNTOUCHED
        layers.accepted, layers.scribbles = layers.accepted if now.is_keyframe(index) else None, None
        paint = layers.packed(self._document, old.role)
        self._document.edit("Take back strokes", index, {("paint", index): paint if paint.areas else None})

    def scribble(self, index: int, region: Region, class_id: int, number: int = 0) -> Correction | None:
        """Paint a brush stroke from which the frame is inferred. The `Correction`'s effect fills a blank frame.

        A frame that is a keyframe for good, by being mostly painted or on request, stays one: `fill` may follow.
        """
        index, now = self._document.checked_frame(index), self._document.snapshot
        values, region = self._needed_for(class_id, number), now.paintable(index, region)
        if (role := self._role_for_stroke(index)) is not Role.KEYFRAME:
            role = Role.SCRIBBLED if role is Role.SPARSE else role
            return self._add(Step("Scribble", index), role, region, class_id, number, values, is_scribble=True)
        if not region.mask.any():
            return None
        now, reopening = self._reopening(index)
        layers = PaintLayers.of(now, index)
        if (scribbles := layers.scribbles) is None:
            layers = replace(PaintLayers.whole(now.labels(index), now.objects(index)), selections=layers.selections)
            scribbles = np.full_like(layers.strokes, UNTOUCHED)
        layers.put(region, class_id, number, shows_accepted=True)
        layers.scribbles = np.where(region.whole(now.source.size), np.uint16(class_id), scribbles)
        self._document.edit(
            "Scribble", index, {**reopening, **values, ("paint", index): layers.packed(self._document, role)}
        )
        return None

    def fill(self, index: int, labels: Labels) -> None:
        """Put what a keyframe's scribbles grew into under all of its strokes, in the last scribble's undo step."""
        index, now = self._document.checked_frame(index), self._document.snapshot
        if now.is_reviewed(index):  # it was signed off while the fill was being worked out
            return
        layers = PaintLayers.of(now, index)
        layers.accepted = filled = self._with_locked_kept(index, labels)
        if now.object_classes:
            free, final = layers.strokes == UNTOUCHED, on_top(layers.strokes, filled)
            numbers = object_masks.grown(final, layers.numbers, free, now.object_classes)
            layers.accepted_numbers = self._with_locked_objects(index, numbers) * (final == filled)
        paint = layers.packed(self._document, Role.KEYFRAME)
        self._check_classes(paint.areas)
        done = self._document.history.done
        joins = done and ("paint", index) in done[-1].others
        self._document.extend(done[-1] if joins else Step("Fill frame", index), {("paint", index): paint})

    def set_keyframe(self, index: int, labels: ArrayLike, objects: ArrayLike | None = None) -> None:
        """Replace a frame's labels, apart from locked ones, and make it a keyframe.

        Without `objects`, pixels that keep their class keep their painted objects, and others join those beside them.
        """
        index, now = self._document.checked_frame(index), self._document.snapshot
        new, numbers = self._with_locked_kept(index, labels), now.objects(index)
        if objects is not None:
            numbers = as_objects(objects, now.source.size, f"The object map of keyframe {index}")
            numbers = numbers * (new == as_labels(labels, now.source.size, f"Keyframe {index}"))
        elif numbers is not None:
            changed = new != now.labels(index)
            kept = numbers * (~changed & np.isin(numbers, list(now.layout.painted_objects)))
            numbers = object_masks.grown(new, kept, changed, now.object_classes)
        if numbers is not None:
            numbers = self._with_locked_objects(index, numbers)
        paint = PaintLayers.whole(new, numbers).packed(self._document, Role.KEYFRAME)
        self._check_classes(paint.areas)
        values = {} if numbers is None else numbering.registered(now, object_areas(new, numbers))
        self._document.edit("Fill frame", index, {**values, ("paint", index): paint})

    def _with_locked_kept(self, index: int, labels: ArrayLike) -> Labels:
        now, new = self._document.snapshot, as_labels(labels, self._document.source.size, f"Keyframe {index}")
        if not (now.locked or now.locked_objects):
            return new
        free = now.paintable(index, Region(0, 0, np.ones(new.shape, bool)))
        return np.where(free.mask, new, now.labels(index))

    def _with_locked_objects(self, index: int, numbers: ObjectMap) -> ObjectMap:
        now = self._document.snapshot
        if not now.locked_objects or (shown := now.objects(index)) is None:
            return numbers
        return np.where(np.isin(shown, now.locked_objects), shown, numbers)

    def accept(self, index: int) -> None:
        """Make a frame a keyframe, as it is shown. That confirms the found objects on it."""
        index, now = self._document.checked_frame(index), self._document.snapshot
        if now.state(index) is FrameState.UNLABELLED:
            raise LabelPropError(f"Frame {index} has no labels to accept. Paint it or propagate to it first.")
        if now.is_keyframe(index) or index not in self._document.contents.results:
            self.make_keyframe(index)
            return
        layers, values = PaintLayers.of(now, index), dict[Key, Any]()
        layers.accepted, layers.accepted_numbers, layers.scribbles = now.inferred_labels(index), None, None
        if (shown := now.objects(index)) is not None:
            found = numbering.confirmed(now, now.tracks.on_frame(index), numbering.unused_numbers(now))
            values = numbering.retargeted(now, found, range(len(now.source))) | numbering.moved_records(now, found)
            shown = renumbered(shown, {old: target.number for old, target in found.items()})
            layers.numbers = np.where(shown > 0, shown, layers.numbers)
            layers.accepted_numbers = shown * (layers.accepted == now.labels(index))
        values["paint", index] = layers.packed(self._document, Role.KEYFRAME)
        if review := now.contents.reviews.get(index):
            values["reviews", index], values["proposals", index] = replace(review, is_keyframe=True), None
        self._document.edit("Accept frame", index, values)

    def delete_keyframe(self, index: int) -> None:
        """Remove all of a frame's paint, be it a keyframe or a touch-up."""
        index = self._document.checked_frame(index)
        self._painted(index)
        values: dict[Key, Any] = {("paint", index): None}
        if self._document.snapshot.is_keyframe(index):
            values["results", index] = None
        self._document.edit("Delete keyframe", index, values)

    def copy_keyframe(self, index: int, to: int) -> None:
        to = self._document.checked_frame(to)
        if not self._document.snapshot.is_keyframe(index):
            raise LabelPropError(f"Frame {index} is not a keyframe")
        if to != index:
            copy = replace(self._painted(index), role=Role.KEYFRAME, stamp=new_id())
            copy = replace(copy, author=self._document.author, time=time.time())
            self._document.edit("Copy keyframe", to, {("paint", to): copy})

    def make_touch_up(self, index: int) -> None:
        """Keep only a keyframe's strokes as final. `make_keyframe` brings back the rest."""
        self._set_role("Turn into a touch-up", self._document.checked_frame(index), Role.TOUCH_UP)

    def make_keyframe(self, index: int) -> None:
        """Make a frame's paint a keyframe, however little there is. To keep the propagated labels too, `accept` it."""
        self._set_role("Turn into a keyframe", self._document.checked_frame(index), Role.KEYFRAME)

    def _set_role(self, step_name: str, index: int, role: Role) -> None:
        if (old := self._painted(index)).role is not role:
            layers = PaintLayers.of(self._document.snapshot, index)
            paint = replace(layers.packed(self._document, role), stamp=old.stamp)
            same_labels = role is Role.KEYFRAME and self._document.snapshot.is_keyframe(index)
            self._document.edit(step_name, index, {("paint", index): paint}, keeps_reviews=same_labels)

    def has_paint_for_changed_pictures(self) -> bool:
        """Whether `keep_paint_on_changed_pictures` would do anything."""
        return bool(following.paint_on_successors(self._document.contents))

    def keep_paint_on_changed_pictures(self) -> None:
        """Put paint whose picture is gone on the picture that took its place, as is right after retouching."""
        self._document.edit("Keep labels", None, following.paint_on_successors(self._document.contents))
