"""Edits to many frames' paint, which a worker prepares: imports, and making objects of a class's regions."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ..labels.arrays import UNTOUCHED, VOID, Labels, as_labels
from ..labels.by_frame import ByFrame
from ..labels.classes import LabelClass, default_classes
from ..labels.objects import ObjectMap, as_objects
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from . import codec, numbering, object_codec
from .class_edits import with_classes
from .document import Document
from .paint_layers import PaintLayers
from .records import CLASSES, Key, Merges, ObjectRecord, Paint, Role, new_id
from .snapshot import Snapshot, on_top

_LEAST_OBJECT = 16  # pixels; smaller regions stay a crowd


@dataclass(frozen=True, eq=False)
class NumberedRegions:
    """What `prepare_objects` made of a class's regions, in the project as it was `then`."""

    then: Snapshot
    class_id: int
    paint: dict[int, Paint]


class BulkEdits:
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

    def _matched(self, prepared: dict[int, Paint], control: Control) -> dict[int, Paint]:
        from ..labels.objects import renumbered

        document, now = self._document, self._document.snapshot
        size = now.source.size

        def labels(index: int) -> Labels:
            strokes = codec.unpack_labels(document.store.read(prepared[index].strokes), size)
            return on_top(strokes, np.full(size, VOID, np.uint16))

        def objects(index: int) -> ObjectMap:
            layer = prepared[index].objects
            return object_codec.unpack(document.store.read(layer.pixels), size)[0] if layer else np.zeros(size, "u2")

        numbered = [index for index, paint in prepared.items() if paint.objects]
        matches = _matches(now, ByFrame(numbered, labels), ByFrame(numbered, objects), control)
        for index in numbered:
            layers = PaintLayers.whole(labels(index), renumbered(objects(index), matches.get(index, {})))
            prepared[index] = layers.packed(document, Role.KEYFRAME)
        return prepared

    def import_keyframes(self, prepared: Mapping[int, Paint], classes: Iterable[LabelClass] = ()) -> None:
        """Add keyframes, their classes and their objects as one step. Ids that no class has get default classes."""
        contents, given = self._document.contents, list(classes)
        known = {label_class.id for label_class in (*contents.class_list.classes, *given)}
        unknown = {class_id for paint in prepared.values() for class_id in paint.areas} - known
        class_list = with_classes(contents.class_list, [*given, *default_classes(unknown)])
        merges_seen, values = len(class_list.merges), dict[Key, Any]()
        for index, paint in prepared.items():
            objects = paint.objects and replace(paint.objects, merges_seen=merges_seen)
            values["paint", index] = replace(paint, merges_seen=merges_seen, objects=objects)
            values["reviews", index] = None
        if owners := _owners(prepared.values(), ()):
            kept = [paint for index, paint in contents.paint.items() if index not in prepared]
            for number, theirs in _owners(kept, class_list.merges).items():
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
        self._document.edit("Import keyframes", min(prepared, default=None), {CLASSES: class_list, **values})

    def prepare_objects(self, class_id: int, control: Control | None = None) -> NumberedRegions:
        """Number a class's connected regions on painted frames, and match them up, for `make_objects`. For a worker.

        Painted objects stay as they are.
        """
        from ..labels.objects import renumbered

        now, control = self._document.snapshot, control or Control()
        name, painted = now.contents.class_list.by_id(class_id).name, now.layout.painted_objects
        source, unused = numbering.unused_numbers(now), list[int]()

        def regions(index: int) -> ObjectMap:
            """Each frame counts from the lowest unused number."""
            control.check()
            labels, strokes, shown = now.labels(index), now.strokes(index), now.objects(index)
            free = labels == class_id if shown is None else (labels == class_id) & ~np.isin(shown, list(painted))
            count, parts = cv2.connectedComponents(free.view(np.uint8))
            has_paint = np.bincount(parts[free if now.is_keyframe(index) else strokes == class_id], minlength=count)
            large = np.bincount(parts[free], minlength=count) >= _LEAST_OBJECT
            chosen = np.flatnonzero(large & (has_paint > 0))
            unused.extend(next(source) for _ in range(len(chosen) - len(unused)))
            table = np.zeros(count, np.uint16)
            table[chosen] = unused[: len(chosen)]
            return table[parts]

        def with_painted(index: int) -> ObjectMap:
            shown, new = now.objects(index), regions(index)
            return new if shown is None else np.where(np.isin(shown, list(painted)), shown, new)

        frames = [index for index in now.layout.painted if regions(index).any()]
        if not frames:
            raise LabelPropError(f"No paint of {name!r} is without an object.")
        matches = _matches(now, ByFrame(frames, now.labels), ByFrame(frames, with_painted), control)
        fresh: dict[int, int] = defaultdict(partial(next, numbering.unused_numbers(now)))
        paint = {}
        for index in frames:
            layers, new = PaintLayers.of(now, index), regions(index)
            present, numbers = set(now.tracks.on_frame(index)), {}
            for old in np.unique(new[new > 0]).tolist():
                match = matches.get(index, {}).get(old, old)
                numbers[old] = match if painted.get(match) == class_id and match not in present else fresh[match]
            new = renumbered(new, numbers)
            layers.numbers = np.where((new > 0) & (layers.strokes != UNTOUCHED), new, layers.numbers)
            if now.is_keyframe(index):
                below = cast(ObjectMap, layers.accepted_numbers)
                layers.accepted_numbers = np.where((new > 0) & (layers.accepted == class_id), new, below)
            paint[index] = layers.packed(self._document, now.contents.paint[index].role)
        return NumberedRegions(now, class_id, paint)

    def make_objects(self, prepared: NumberedRegions) -> int:
        """Store the prepared objects as one step, and return how many are new."""
        now, then = self._document.snapshot, prepared.then.contents
        if (now.contents.paint, now.contents.class_list.merges) != (then.paint, then.class_list.merges):
            raise LabelPropError("The paint changed while the regions were being matched. Give the command again.")
        owners = _owners(prepared.paint.values(), then.class_list.merges)
        values = numbering.registered(now, ((n, prepared.class_id) for n in owners if owners[n] == {prepared.class_id}))
        values.update((("paint", index), paint) for index, paint in prepared.paint.items())
        self._document.edit("Turn regions into objects", None, values)
        return sum(name == "objects" for name, _ in values)


def _owners(paints: Iterable[Paint], merges: Merges) -> dict[int, set[int]]:
    """The classes in which each number is painted."""
    owners = defaultdict(set)
    for paint in paints:
        for number, class_id in object_codec.entries_of(paint.objects, merges)[["number", "class_id"]].tolist():
            owners[number].add(class_id)
    return owners


def _matches(
    now: Snapshot, labels: Mapping[int, Labels], objects: Mapping[int, ObjectMap], control: Control
) -> dict[int, dict[int, int]]:
    """New numbers for these frames' objects, by frame and old number. Other painted frames keep theirs."""
    from ..motion import Footage
    from ..propagation import match_objects

    painted = now.layout.painted_objects
    fixed = [i for i in now.layout.painted if painted and now.contents.paint[i].objects and i not in labels]

    def own(index: int) -> ObjectMap:
        shown = cast(ObjectMap, now.objects(index))
        return shown * np.isin(shown, list(painted))

    frames = sorted([*fixed, *labels])
    return match_objects(
        Footage(now.source),
        ByFrame(frames, lambda index: labels[index] if index in labels else now.labels(index)),
        ByFrame(frames, lambda index: objects[index] if index in labels else own(index)),
        cuts=now.cuts,
        fixed=fixed,
        reserved={*now.contents.objects, *now.tracks},
        control=control,
    )
