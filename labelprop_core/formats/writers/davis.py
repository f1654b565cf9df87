"""DAVIS 2017."""

import json
from collections import deque
from collections.abc import Callable, Mapping
from threading import Lock

import cv2
import numpy as np

from ...labels.arrays import VOID, Labels, runs_of
from ...labels.classes import LabelClass, colour_table
from ...labels.objects import ObjectMap
from ...media import Source
from ...media.wording import some_of
from ...runtime.control import Control
from ...runtime.errors import LabelPropError
from ..encoding import Pixels, palette_png
from ..legend import background_among, is_unnamed
from ..palettes import voc_palette
from ..readers.davis import META
from .base import lookup_table
from .held import HoldingWriter

_MAX_OBJECTS = 254


class DavisWriter(HoldingWriter):
    """Readers take 0 for the background and every number up to the highest for an object.

    So the objects, or in an export without them the classes that appear, are numbered from 1 without gaps. That can be
    done only when every frame has arrived.
    """

    entries = ("Annotations", "ImageSets", "classes.json")
    image_suffix = ".jpg"
    object_entries = (META,)

    def prepare(self) -> None:
        super().prepare()
        self._background = background_among(self.classes)
        self._object_values: dict[int, int] = {}
        if self.with_objects:
            self.things("DAVIS")
        elif (count := len(self.classes) - bool(self._background)) > _MAX_OBJECTS:
            raise LabelPropError(
                f"This format holds up to {_MAX_OBJECTS} classes besides the background, not {count}. "
                "The formats png, colour, cvat, camvid and coco hold any number."
            )
        self._areas, self._lock = np.zeros(VOID + 1, np.int64), Lock()
        # Readers sort the files as text, so frames that are not named by numbers of one width get such names.
        names, width = map(self.source.name, range(len(self.source))), len(self.source.name(0))
        self._keeps_names = all(name.isdecimal() and len(name) == width for name in names)
        self._sequence = f"{'480p' if min(self.source.size) == 480 else 'Full-Resolution'}/{self.clip_name}"

    def _stem(self, index: int) -> str:
        return f"{self._sequence}/{self.source.name(index) if self._keeps_names else Source.name(self.source, index)}"

    def _mask(self, index: int) -> str:
        return f"Annotations/{self._stem(index)}.png"

    def write(self, index: int, labels: Labels, objects: ObjectMap | None) -> str:
        self.hold(index, labels, objects)
        ids, lengths = runs_of(labels.ravel())
        with self._lock:
            np.add.at(self._areas, ids, lengths)
        return self._mask(index)

    def image_stem(self, index: int) -> str:
        return f"JPEGImages/{self._stem(index)}"

    def _numbered(self) -> dict[int, int]:
        """The value of each class. Those that appear in no frame come last."""
        background = self._background
        if background and is_unnamed(background) and len(self.classes) <= _MAX_OBJECTS:
            # Without a class list, only its size tells the ground behind some objects from a class such as sky.
            background = background if self._areas[:VOID].argmax() == background.id else None
        objects = sorted((c.id for c in self.classes if c is not background), key=lambda i: not self._areas[i])
        return {class_id: value for value, class_id in enumerate(objects, 1)} | (
            {background.id: 0} if background else {}
        )

    def object_value(self, number: int) -> int:
        return self._object_values[number]

    def finish(self, images: Mapping[int, str], control: Control) -> None:
        indices, palette = self._objects_as_values() if self.with_objects else self._classes_as_values()

        def write_mask(index: int, labels: Labels, objects: ObjectMap) -> None:
            self.output.write(self._mask(index), palette_png(indices(labels, objects), palette))

        deque(self.each_held(images, write_mask, control), maxlen=0)
        self.write_lines("ImageSets/2017/val.txt", [self.clip_name])

    def _objects_as_values(self) -> tuple[Callable[[Labels, ObjectMap], Pixels], bytes]:
        """How a frame becomes a mask, and the masks' palette. Crowds become void."""
        if len(tracks := self.objects.tracks) > _MAX_OBJECTS:
            raise LabelPropError(
                f"DAVIS holds up to {_MAX_OBJECTS} objects, not {len(tracks):,}. Export fewer frames, or as png."
            )
        self._object_values = {track.number: value for value, track in enumerate(tracks, 1)}
        if moved := [f"{number} ({value})" for number, value in self._object_values.items() if number != value]:
            self.notice(f"DAVIS numbers objects from 1 without gaps, so these have other values: {some_of(moved)}.")
        self.values = {VOID: 255} | ({self._background.id: 0} if self._background else {})
        names = {each.id: each.name for each in self.classes}
        listed = {self._object_values[track.number]: {"category": names[track.class_id]} for track in tracks}
        self.output.write(META, json.dumps({"videos": {self.clip_name: {"objects": listed}}}, indent=1).encode())
        self.write_class_list()
        values, rest = (
            lookup_table({0: 0} | self._object_values),
            lookup_table(dict.fromkeys([VOID, *self.object_classes], 255)),
        )

        def indices(labels: Labels, objects: ObjectMap) -> Pixels:
            return np.where(objects > 0, cv2.LUT(objects, values), cv2.LUT(labels, rest))

        return indices, voc_palette()[:, :3].tobytes()

    def _classes_as_values(self) -> tuple[Callable[[Labels, ObjectMap], Pixels], bytes]:
        self.values = self._numbered() | {VOID: 255}
        table = lookup_table(self.values)
        palette = colour_table(LabelClass(self.values[c.id], c.name, c.colour) for c in self.classes)[:256].tobytes()
        self.write_class_list(self.values)
        if moved := [c for c in self.classes if self._areas[c.id] and self.values[c.id] != c.id]:
            listed = some_of([f"{each.name} ({self.values[each.id]})" for each in moved])
            self.notice(f"DAVIS numbers objects from 1 without gaps, so these classes have other values: {listed}.")
        return lambda labels, _: cv2.LUT(labels, table), palette
