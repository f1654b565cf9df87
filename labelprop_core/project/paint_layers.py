"""One frame's paint as arrays that an edit changes, and as the record that it then stores."""

import time
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..labels.arrays import UNTOUCHED, VOID, Labels, Mask, Strokes, areas_of
from ..labels.objects import ObjectMap, object_areas
from ..paint import Region
from . import codec, object_codec
from .document import Document
from .layout import MOSTLY
from .records import Blob, ObjectLayer, Paint, Role, new_id
from .snapshot import Snapshot, on_top


@dataclass(eq=False)
class PaintLayers:
    """All are (height, width). `Paint` says what they hold."""

    strokes: Strokes
    numbers: ObjectMap  # of the strokes
    accepted: Labels | None = None
    accepted_numbers: ObjectMap | None = None
    scribbles: Strokes | None = None
    selections: Mask | None = None

    @classmethod
    def of(cls, now: Snapshot, index: int) -> Self:
        """The strokes, their numbers and the selections may be written to."""
        strokes, (numbers, accepted_numbers) = now.strokes(index), now.paint_numbers(index)
        return cls(
            np.full(now.source.size, UNTOUCHED, np.uint16) if strokes is None else strokes.copy(),
            numbers if strokes is None or not now.contents.paint[index].objects else numbers * (strokes != UNTOUCHED),
            now.accepted_labels(index),
            accepted_numbers,
            now.scribbles(index),
            now.selections(index),
        )

    @classmethod
    def whole(cls, labels: Labels, objects: ObjectMap | None) -> Self:
        """Void counts as unpainted, so that scribbles may fill it, and it is inferred once it is no keyframe."""
        strokes = np.where(labels == VOID, np.uint16(UNTOUCHED), labels)
        return cls(strokes, np.zeros_like(labels) if objects is None else objects.copy(), selections=labels != VOID)

    def put(self, region: Region, labels: int | Labels, numbers: int | ObjectMap, shows_accepted: bool) -> bool:
        """Write one value, or a whole frame's values, into the region. Returns whether that changed the strokes.

        With the single number 0, pixels that have the class already keep their objects.
        """
        box, strokes, own = region.box, self.strokes[region.box], self.numbers[region.box]
        new, new_numbers = (np.broadcast_to(each, self.strokes.shape)[box] for each in (labels, numbers))
        if not isinstance(numbers, np.ndarray) and not numbers:
            new_numbers = own * (strokes == new)
            if shows_accepted and self.accepted is not None and self.accepted_numbers is not None:
                new_numbers |= self.accepted_numbers[box] * ((strokes == UNTOUCHED) & (self.accepted[box] == new))
        changes = bool((region.mask & ((strokes != new) | (own != new_numbers))).any())
        strokes[region.mask], own[region.mask] = new[region.mask], new_numbers[region.mask]
        return changes

    def select(self, region: Region, selected: bool) -> None:
        """Mark strokes as exact outlines, or as brush strokes that grow."""
        if self.selections is None and selected:
            self.selections = np.zeros(self.strokes.shape, bool)
        if self.selections is not None:
            self.selections[region.box][region.mask] = selected

    def packed(self, document: Document, role: Role) -> Paint:
        def blob(layer: Labels | None) -> Blob | None:
            return None if layer is None else document.store.new_blob(codec.pack_labels(layer))

        strokes, selections = self.strokes, self.selections
        final = on_top(strokes, self.accepted) if self.accepted is not None and role is Role.KEYFRAME else strokes
        areas = areas_of(final)
        if role is Role.SPARSE and sum(areas.values()) >= MOSTLY * strokes.size:
            role = Role.KEYFRAME
        stroke_blob, selected = document.store.new_blob(codec.pack_labels(strokes)), None
        if selections is not None and selections.any():
            layer = np.where(selections, strokes, UNTOUCHED)
            selected = stroke_blob if np.array_equal(layer, strokes) else blob(layer)
        merges_seen = len(document.contents.class_list.merges)
        objects = self._packed_objects(document, final, merges_seen)
        return Paint(
            role,
            stroke_blob,
            blob(self.accepted),
            areas,
            new_id(),
            merges_seen,
            blob(self.scribbles),
            selected,
            objects,
            document.author,
            time.time(),
        )

    def _packed_objects(self, document: Document, final: Strokes, merges_seen: int) -> ObjectLayer | None:
        below = np.zeros_like(self.numbers) if self.accepted_numbers is None else self.accepted_numbers
        if not (self.numbers.any() or below.any()):
            return None
        numbers = self.numbers * (self.strokes < UNTOUCHED)
        accepted = np.full_like(below, VOID) if self.accepted is None else self.accepted
        below = below * (accepted != VOID)
        covered = dict.fromkeys(object_areas(accepted, below), 0)  # track edits must reach these too
        if not (covered or numbers.any()):
            return None
        areas = covered | object_areas(final, np.where(self.strokes == UNTOUCHED, below, numbers))
        pixels = document.store.new_blob(object_codec.pack(numbers, below))
        return ObjectLayer(pixels, object_codec.new_entries(areas).tobytes(), merges_seen)
