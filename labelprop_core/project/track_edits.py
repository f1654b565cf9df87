"""Edits to objects along their whole tracks.

Each changes paint and results alike. Where no paint would make a later propagation agree, it adds some.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from ..labels.arrays import UNTOUCHED, VOID
from ..paint import Region
from ..runtime.errors import LabelPropError
from . import numbering
from .document import Document
from .freshness import keeping_fresh
from .numbering import Target, Targets
from .object_codec import entries_of
from .object_masks import core
from .paint_layers import PaintLayers
from .records import CLASSES, Key, ObjectRecord, Paint, Role, new_id
from .snapshot import Snapshot
from .tracks import Track

_RECLASSED_STRETCH = 10  # frames: a new class is painted once in so many, as appearance still speaks for the old one


class TrackEdits:
    """Objects are known by their numbers. An edit confirms a found object, which then gets a low number."""

    def __init__(self, document: Document) -> None:
        self._document = document

    def new_object_number(self) -> int:
        """The number with which to paint a new object."""
        return next(numbering.unused_numbers(self._document.snapshot))

    def _track(self, number: int) -> Track:
        if not (track := self._document.snapshot.tracks.get(number)):
            raise LabelPropError(f"There is no object {number}")
        return track

    def _unlocked(self, number: int) -> Track:
        if (track := self._track(number)).locked:
            raise LabelPropError(f"Object {number} is locked. Unlock it first.")
        return track

    def _mark(self, step_name: str, number: int, **fields: Any) -> None:
        record = self._document.contents.objects.get(self._track(number).number) or ObjectRecord(new_id())
        self._document.edit(step_name, None, {("objects", number): replace(record, **fields)})

    def name_object(self, number: int, name: str) -> None:
        self._mark("Name object", number, name=name.strip())

    def hide_object(self, number: int, hidden: bool = True) -> None:
        self._mark("Hide object" if hidden else "Show object", number, hidden=hidden)

    def lock_object(self, number: int, locked: bool = True) -> None:
        """No tool paints over a locked object, and no track edit changes it."""
        self._mark("Lock object" if locked else "Unlock object", number, locked=locked)

    def confirm_objects(self, *numbers: int) -> list[int]:
        """Keep objects that propagation found. Returns their numbers from now on."""
        edit = _TrackEdit(self._document, [self._track(number) for number in numbers])
        if edit.confirmed:
            edit.apply("Confirm objects" if len(edit.confirmed) > 1 else "Confirm object", {})
        return [edit.kept[number].number for number in numbers]

    def change_object_class(self, number: int, class_id: int) -> int:
        """The class has objects from then on. Returns the object's number."""
        track = self._unlocked(number)
        self._document.contents.class_list.by_id(class_id)
        if class_id == track.class_id:
            return number
        edit = _TrackEdit(self._document, [track])
        edit.apply("Change object's class", {number: Target(edit.kept[number].number, class_id)})
        return edit.kept[number].number

    def delete_object(self, number: int) -> None:
        """Its pixels become void on every frame."""
        edit = _TrackEdit(self._document, [self._unlocked(number)], confirms=False)
        edit.apply("Delete object", {number: Target(0, VOID)})

    def merge_objects(self, number: int, into: int) -> int:
        """Give one object's pixels to another, in that one's class. Returns the number of the whole."""
        if number == into:
            raise LabelPropError("An object cannot be merged into itself")
        merged, edit = self._unlocked(number), _TrackEdit(self._document, [self._unlocked(into)])
        edit.tracks.append(merged)
        edit.apply("Merge objects", {number: edit.kept[into]})
        return edit.kept[into].number

    def split_object(self, number: int, index: int) -> int:
        """From this frame on it is a new object, whose number is returned."""
        track, index = self._unlocked(number), self._document.checked_frame(index)
        if not track.frames[0] < index <= track.frames[-1]:
            side = "before" if index <= track.frames[0] else "on or after"
            raise LabelPropError(f"Object {number} is not seen {side} frame {index}, so there is nothing to split")
        edit = _TrackEdit(self._document, [track])
        new = next(edit.unused)
        edit.apply("Split object", {number: Target(new, track.class_id)}, index)
        return new

    def swap_objects(self, number: int, other: int, index: int = 0) -> int:
        """From this frame on each takes the other's pixels. Returns the first one's number."""
        if number == other:
            raise LabelPropError("An object cannot be swapped with itself")
        edit = _TrackEdit(self._document, [self._unlocked(number), self._unlocked(other)])
        if (index := self._document.checked_frame(index)) > max(track.frames[-1] for track in edit.tracks):
            raise LabelPropError(f"Neither object is seen on or after frame {index}, so there is nothing to swap")
        edit.apply("Swap objects", {number: edit.kept[other], other: edit.kept[number]}, index)
        return edit.kept[number].number


class _TrackEdit:
    def __init__(self, document: Document, tracks: list[Track], confirms: bool = True) -> None:
        self._document, self._now, self.tracks = document, document.snapshot, tracks
        self.unused = numbering.unused_numbers(self._now)
        self.confirmed = numbering.confirmed(self._now, [track.number for track in tracks if confirms], self.unused)
        # What each object is, if the edit does no more than confirm it.
        self.kept = {track.number: Target(track.number, track.class_id) for track in tracks} | self.confirmed

    def apply(self, step_name: str, targets: Targets, start: int = 0) -> None:
        """Make one undo step, in which objects become their `targets` from frame `start` on."""
        now = self._now
        parts = [(range(start), self.kept), (range(start, len(now.source)), {**self.kept, **targets})]
        values: dict[Key, Any] = {
            ("objects", target.number): ObjectRecord(new_id())
            for target in targets.values()
            if target.number and target.number not in now.contents.objects
        }
        values |= numbering.moved_records(now, self.confirmed)
        values[CLASSES] = now.contents.class_list.with_objects_in({target.class_id for target in targets.values()})
        for frames, becoming in parts:
            values |= numbering.retargeted(now, becoming, frames)
            anchors = defaultdict(list)
            for track in self.tracks:
                if track.number in becoming:
                    for index in _frames_to_paint(now, track, frames, becoming[track.number]):
                        anchors[index].append(track)
            for index in anchors.keys() | set(filter(frames.__contains__, now.contents.paint)):
                if paint := self._repainted(index, anchors.get(index, []), becoming):
                    values["paint", index] = paint
        self._document.edit(step_name, start or None, keeping_fresh(now, values), keeps_reviews=True)

    def _repainted(self, index: int, anchored: list[Track], targets: Targets) -> Paint | None:
        now, old = self._now, self._now.contents.paint.get(index)
        classes = {track.number: track.class_id for track in self.tracks}
        changing = {n: target for n, target in targets.items() if target != (n, classes[n])}
        reclassed = [
            track
            for track in self.tracks
            if track.number in changing and changing[track.number].class_id != track.class_id and index in track.frames
        ]
        if not (anchored or reclassed or _painted_numbers(now, index) & changing.keys()):
            return None
        layers, shown = PaintLayers.of(now, index), now.objects(index)
        for track in reclassed:  # strokes that carry no number would keep the old class
            layers.numbers[(shown == track.number) & (layers.strokes != UNTOUCHED)] = track.number
        for track in anchored:
            mask = np.asarray(shown == track.number)
            is_exact = track in reclassed
            pixels = mask if is_exact else core(mask)
            layers.select(Region.of(pixels if is_exact else pixels & (layers.strokes == UNTOUCHED)), is_exact)
            layers.strokes[pixels], layers.numbers[pixels] = track.class_id, track.number
        _retarget(layers, changing)
        role = old.role if old else Role.TOUCH_UP
        if role is Role.SPARSE and (anchored or reclassed):  # its size must not decide anew whether it is a keyframe
            role = Role.KEYFRAME if now.is_keyframe(index) else Role.TOUCH_UP
        return layers.packed(self._document, role)


def _painted_numbers(now: Snapshot, index: int, shown_only: bool = False) -> set[int]:
    paint = now.contents.paint.get(index)
    entries = entries_of(paint.objects if paint else None, now.contents.class_list.merges)
    return set(entries["number"][entries["area"] >= shown_only].tolist())


def _retarget(layers: PaintLayers, targets: Mapping[int, Target]) -> None:
    numbers, below = layers.numbers.copy(), layers.accepted_numbers
    for old, (number, class_id) in targets.items():
        own = (numbers == old) & (layers.strokes != UNTOUCHED)
        layers.numbers[own], layers.strokes[own] = number, class_id
        if layers.scribbles is not None:
            layers.scribbles = np.where(own & (layers.scribbles != UNTOUCHED), np.uint16(class_id), layers.scribbles)
        if layers.accepted is not None and layers.accepted_numbers is not None:
            layers.accepted = np.where(below == old, np.uint16(class_id), layers.accepted)
            layers.accepted_numbers = np.where(below == old, np.uint16(number), layers.accepted_numbers)


def _frames_to_paint(now: Snapshot, track: Track, frames: range, target: Target) -> Iterator[int]:
    """Those of `frames` on which the object must be painted, for a later propagation to show it as it is now."""
    weights = dict(zip(track.frames.tolist(), (track.areas - track.errors).tolist(), strict=True))
    seen = list(filter(frames.__contains__, weights))
    # A track that is cut is painted on both sides of the cut.
    ends = [
        *(seen[:1] if track.frames[0] < frames.start else []),
        *(seen[-1:] if track.frames[-1] >= frames.stop else []),
    ]
    yield from (index for index in ends if not now.is_keyframe(index))
    inferred = [index for index in seen if not now.is_keyframe(index)]
    for span, group in groupby(inferred, now.layout.span_around):
        inside = list(group)
        painted = [
            index
            for index in (*span.anchors, *inside)
            if index in frames and index in now.contents.paint and track.number in _painted_numbers(now, index, True)
        ]
        if target.class_id != track.class_id and not set(painted) & set(span.anchors):
            for start in range(0, len(inside), _RECLASSED_STRETCH):
                yield max(inside[start : start + _RECLASSED_STRETCH], key=weights.__getitem__)
        elif not painted and not set(ends) & set(inside):
            yield max(inside, key=weights.__getitem__)
