"""Making objects of a class's regions, and matching objects between painted frames."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import cast

import cv2
import numpy as np

from ..labels.arrays import UNTOUCHED, Labels
from ..labels.by_frame import ByFrame
from ..labels.objects import ObjectMap
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from . import numbering, object_codec
from .document import Document
from .paint_layers import PaintLayers
from .records import Merges, Paint
from .snapshot import Snapshot

_LEAST_OBJECT = 16  # pixels; smaller regions stay a crowd


@dataclass(frozen=True, eq=False)
class NumberedRegions:
    """What `prepare_objects` made of a class's regions, in the project as it was `then`."""

    then: Snapshot
    class_id: int
    paint: dict[int, Paint]


class RegionObjects:
    """A worker prepares the objects, and they are then stored as one step."""

    def __init__(self, document: Document) -> None:
        self._document = document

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
        matches = matched_numbers(now, ByFrame(frames, now.labels), ByFrame(frames, with_painted), control)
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
        owners = classes_by_object(prepared.paint.values(), then.class_list.merges)
        values = numbering.registered(now, ((n, prepared.class_id) for n in owners if owners[n] == {prepared.class_id}))
        values.update((("paint", index), paint) for index, paint in prepared.paint.items())
        self._document.edit("Turn regions into objects", None, values, keeps_reviews=True)
        return sum(name == "objects" for name, _ in values)


def classes_by_object(paints: Iterable[Paint], merges: Merges) -> dict[int, set[int]]:
    """The classes in which each number is painted."""
    owners = defaultdict(set)
    for paint in paints:
        for number, class_id in object_codec.entries_of(paint.objects, merges)[["number", "class_id"]].tolist():
            owners[number].add(class_id)
    return owners


def matched_numbers(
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
