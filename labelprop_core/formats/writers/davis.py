"""DAVIS 2017."""

from collections.abc import Mapping
from contextlib import closing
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
from ...runtime.parallel import parallel_map
from ...runtime.spool import Spool
from ..encoding import palette_png
from ..legend import background_among, is_unnamed
from .base import Writer, lookup_table
from .held import HeldLabels

_MAX_OBJECTS = 254


class DavisWriter(Writer):
    """Readers take 0 for the background and every number up to the highest for an object.

    So the classes that appear are numbered from 1 without gaps, which is known only when every frame has arrived.
    """

    entries = ("Annotations", "ImageSets", "classes.json")
    image_suffix = ".jpg"
    finishing_share = 0.6

    def prepare(self) -> None:
        self._background = background_among(self.classes)
        if (count := len(self.classes) - bool(self._background)) > _MAX_OBJECTS:
            raise LabelPropError(
                f"This format holds up to {_MAX_OBJECTS} classes besides the background, not {count}. "
                "The formats png, colour, cvat, camvid and coco hold any number."
            )
        self._waiting = HeldLabels(self.resources.enter_context(Spool(memory_bytes=8 << 20)), self.source.size)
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
        self._waiting[index] = labels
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

    def finish(self, images: Mapping[int, str], control: Control) -> None:
        self.values = self._numbered() | {VOID: 255}
        table = lookup_table(self.values)
        palette = colour_table(LabelClass(self.values[c.id], c.name, c.colour) for c in self.classes)[:256].tobytes()

        def write_mask(index: int) -> None:
            self.output.write(self._mask(index), palette_png(cv2.LUT(self._waiting[index], table), palette))

        with closing(parallel_map(write_mask, images)) as written:
            for done, _ in enumerate(written, 1):
                control.advance_to(done / len(images))
        self.write_lines("ImageSets/2017/val.txt", [self.clip_name])
        self.write_class_list(self.values)
        if moved := [c for c in self.classes if self._areas[c.id] and self.values[c.id] != c.id]:
            listed = some_of([f"{each.name} ({self.values[each.id]})" for each in moved])
            self.notice(f"DAVIS numbers objects from 1 without gaps, so these classes have other values: {listed}.")
