"""Cityscapes: label ids, instance ids, train ids and colours."""

import re
from collections import Counter
from collections.abc import Mapping

import cv2
import numpy as np
from numpy.typing import NDArray

from ...labels.arrays import VOID, Labels
from ...labels.objects import MAX_OBJECT, ObjectMap, object_areas
from ...media.wording import some_of
from ...runtime.control import Control
from ...runtime.errors import LabelPropError
from ..cityscapes_labels import (
    FIRST_FREE_ID,
    INSTANCES_A_CLASS,
    UNLABELLED,
    added_classes,
    by_name,
    foreign_classes,
    is_cityscapes,
    official_classes,
    trained_classes,
)
from ..encoding import plain_png
from ..legend import BLACK
from ..text import simplified
from .base import Writer, lookup_table

_FRAME_NAME = re.compile(r"(([^_.]+)_\d{6}_\d{6})(_leftImg8bit)?")


class CityscapesWriter(Writer):
    entries = ("gtFine", "classes.json")
    image_suffix = ".png"

    def prepare(self) -> None:
        names = {label_class.id: simplified(label_class.name) for label_class in self.classes}
        if is_cityscapes(self.classes) and len(set(names.values())) == len(names):
            train_ids = self._use_official_ids(names)
        else:
            self.use_ids_as_values()
            self.use_distinct_colours(void=BLACK)
            train_ids = {class_id: place for place, class_id in enumerate(names)}
            self.notice("These are not Cityscapes' classes, so the masks hold their own ids. classes.json lists them.")
        self._label_ids, self._train_ids = lookup_table(self.values), lookup_table(train_ids | {VOID: 255})
        self._countable = {i for i in self.object_classes if 0 < self.values[i] < VOID // INSTANCES_A_CLASS}
        if crowded := [each.name for each in self.classes if each.id in self.object_classes - self._countable]:
            self.notice(
                f"Only label ids from 1 to 64 have instances, so these are written as crowds: {some_of(crowded)}."
            )
        frames = (_FRAME_NAME.fullmatch(self.source.name(index)) for index in range(len(self.source)))
        self._keeps_names = len({frame[1] for frame in frames if frame}) == len(self.source)

    def _use_official_ids(self, names: Mapping[int, str]) -> dict[int, int]:
        """Set the values and colours, and return the train ids."""
        added, trained = added_classes(self.classes, FIRST_FREE_ID), by_name(trained_classes(self.classes))
        if added and added[-1].id > 254:
            raise LabelPropError(f"Cityscapes has room for {255 - FIRST_FREE_ID} more classes, not {len(added)}.")
        official = official_classes()
        self.use_distinct_colours(BLACK, [each.colour for each in official.values()], foreign_classes(self.classes))
        self.colours |= {class_id: official[name].colour for class_id, name in names.items() if name in official}
        numbered = official | by_name(added)
        self.values = {class_id: numbered[name].id for class_id, name in names.items()}
        self.values[VOID] = UNLABELLED.id
        if added:
            listed = some_of([f"{label_class.name} ({label_class.id})" for label_class in added])
            self.notice(f"Cityscapes lacks these classes, so they got label ids after its own: {listed}.")
        return {class_id: trained[name].id if name in trained else 255 for class_id, name in names.items()}

    def _stem(self, index: int) -> str:
        if self._keeps_names and (frame := _FRAME_NAME.fullmatch(self.source.name(index))):
            return f"train/{frame[2]}/{frame[1]}"
        return f"train/{self.clip_name}/{self.clip_name}_000000_{index:06}"

    def write(self, index: int, labels: Labels, objects: ObjectMap | None) -> str:
        stem = f"gtFine/{self._stem(index)}_gtFine"
        self.output.write(f"{stem}_color.png", plain_png(self.as_colours(labels)))
        self.output.write(f"{stem}_labelTrainIds.png", plain_png(cv2.LUT(labels, self._train_ids)))
        label_ids = cv2.LUT(labels, self._label_ids)
        # A plain label id among the instance ids says that the things there are not told apart.
        instances = label_ids.astype(np.uint16)
        if objects is not None:
            numbered = self._instance_ids(index, labels, objects)[objects]
            instances = np.where(numbered > 0, numbered, instances)
        self.output.write(f"{stem}_instanceIds.png", plain_png(instances))
        return self.output.write(f"{stem}_labelIds.png", plain_png(label_ids))

    def _instance_ids(self, index: int, labels: Labels, objects: ObjectMap) -> NDArray[np.uint16]:
        """By object number. Each class counts its objects from 0 on each frame."""
        ids, counts = np.zeros(MAX_OBJECT + 1, np.uint16), Counter[int]()
        for number, class_id in object_areas(labels, objects):
            if class_id in self._countable:
                if counts[class_id] == INSTANCES_A_CLASS:
                    raise LabelPropError(
                        f"Frame {index} has more than {INSTANCES_A_CLASS:,} objects of one class, "
                        "which Cityscapes cannot hold."
                    )
                ids[number] = self.values[class_id] * INSTANCES_A_CLASS + counts[class_id]
                counts[class_id] += 1
        return ids

    def image_stem(self, index: int) -> str:
        return f"leftImg8bit/{self._stem(index)}_leftImg8bit"

    def finish(self, images: Mapping[int, str], control: Control) -> None:
        self.write_class_list()
