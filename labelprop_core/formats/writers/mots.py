"""MOTS, both as 16-bit images and as text. An id is the class times 1000, plus the track id."""

from collections.abc import Mapping

import cv2
import numpy as np

from ...labels.arrays import VOID, Labels
from ...labels.objects import ObjectMap
from ...media.wording import some_of
from ...runtime.control import Control
from ...runtime.errors import LabelPropError
from ..encoding import plain_png
from ..legend import person_among
from ..readers.mots import IDS_A_CLASS, IGNORED, LIST
from ..text import simplified
from .base import lookup_table
from .kitti import MAX_TRACK, KittiWriter
from .segments import segments_of

_CAR, _PEDESTRIAN = 1, 2
_FURTHER_CLASSES = [value for value in range(3, 65) if value != IGNORED]  # as far as 16 bits go


class MotsWriter(KittiWriter):
    entries = ("instances", "instances_txt")
    mask_folder, image_folder = "instances", "images"

    def prepare(self) -> None:
        super().prepare()
        things = self.things("MOTS")
        car = next((each for each in things if simplified(each.name) == "car"), None)
        self.values = {each.id: value for each, value in ((car, _CAR), (person_among(things), _PEDESTRIAN)) if each}
        further = [each for each in things if each.id not in self.values]
        if len(further) > len(_FURTHER_CLASSES):
            raise LabelPropError(
                f"MOTS holds {len(_FURTHER_CLASSES)} classes besides cars and pedestrians, not {len(further)}."
            )
        self.values |= {each.id: value for each, value in zip(further, _FURTHER_CLASSES, strict=False)}
        self.values[VOID] = IGNORED

    def finish(self, images: Mapping[int, str], control: Control) -> None:
        if overfull := self.overfull_class():
            raise LabelPropError(f"{overfull}, and MOTS holds {MAX_TRACK} a class. Export fewer frames, or as png.")
        self.fit_track_ids()
        table, (height, width) = lookup_table(self.values), self.source.size
        shown: set[int] = set()

        def write_frame(index: int, labels: Labels, objects: ObjectMap) -> str:
            values = cv2.LUT(labels, table).astype(np.uint16)
            is_thing = (values > 0) & (values != IGNORED)
            tracks = self.track_ids[objects] * is_thing if self.with_objects else is_thing.astype(np.uint16)
            values[is_thing & (tracks == 0)] = IGNORED  # a crowd
            self.output.write(self.mask_file(index), plain_png(values * IDS_A_CLASS + tracks))
            segments = [each for each in segments_of(values, tracks) if each.class_id]
            shown.update(each.class_id for each in segments)
            return "".join(
                f"{self.frame_numbers[index]} {each.class_id * IDS_A_CLASS + each.number} {each.class_id} "
                f"{height} {width} {each.text}\n"
                for each in segments
            )

        with self.output.open(f"instances_txt/{self.sequence}.txt") as file:
            file.writelines(lines.encode() for lines in self.each_held(images, write_frame, control))
        self._write_lists()
        if further := [c for c in self.classes if self.values.get(c.id) in shown.intersection(_FURTHER_CLASSES)]:
            listed = some_of([f"{each.name} ({self.values[each.id]})" for each in further])
            self.notice(f"The MOTS benchmark's tools know only cars and pedestrians. {LIST} also names: {listed}.")

    def _write_lists(self) -> None:
        """A class is the number of its line. CVAT finds the ignored regions' line by name."""
        names = {_CAR: "car", _PEDESTRIAN: "pedestrian", IGNORED: "ignored"}
        own = self.names_without(r"\n", reserved=["ignored"])
        names |= {self.values[class_id]: name for class_id, name in own.items() if class_id in self.values}
        for folder in self.entries:
            self.write_lines(f"{folder}/{LIST}", (names[value] for value in sorted(names)))
