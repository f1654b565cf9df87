"""KITTI-STEP: an RGB image a frame, with the class in red and the track id in green and blue."""

from collections import deque
from collections.abc import Mapping

import cv2
import numpy as np

from ...labels.arrays import VOID, Labels
from ...labels.objects import ObjectMap
from ...media.wording import some_of
from ...runtime.control import Control
from ...runtime.errors import LabelPropError
from ..cityscapes_labels import by_name, is_cityscapes
from ..class_files import read_preset
from ..encoding import plain_png
from ..legend import person_among
from ..text import simplified
from .base import lookup_table
from .kitti import MAX_TRACK, KittiWriter


class StepWriter(KittiWriter):
    entries = ("panoptic_maps", "classes.json")
    mask_folder, image_folder = "panoptic_maps/train", "images/train"

    def prepare(self) -> None:
        super().prepare()
        if is_cityscapes(self.classes) and len(by_name(self.classes)) == len(self.classes):
            self._use_train_ids()
        else:
            self.use_ids_as_values()
            self.notice("These are not Cityscapes' classes, so the masks hold their own ids. classes.json lists them.")

    def _use_train_ids(self) -> None:
        trained, person = by_name(read_preset("cityscapes19")), person_among(self.classes)
        names = {each.id: "person" if each is person else simplified(each.name) for each in self.classes}
        added = [each for each in self.classes if names[each.id] not in trained]
        if len(trained) + len(added) > 255:
            raise LabelPropError(f"KITTI-STEP has room for {255 - len(trained)} more classes, not {len(added)}.")
        self.values = {class_id: trained[name].id for class_id, name in names.items() if name in trained}
        self.values |= {each.id: value for value, each in enumerate(added, len(trained))} | {VOID: 255}
        if added:
            listed = some_of([f"{each.name} ({self.values[each.id]})" for each in added])
            self.notice(f"KITTI-STEP lacks these classes, so they got ids after its own: {listed}.")

    def finish(self, images: Mapping[int, str], control: Control) -> None:
        if overfull := self.overfull_class():
            self.notice(f"{overfull}. The masks hold their numbers, but DeepLab2 takes only ids up to {MAX_TRACK}.")
        else:
            self.fit_track_ids()
        table = lookup_table(self.values)

        def write_mask(index: int, labels: Labels, objects: ObjectMap) -> None:
            tracks = self.track_ids[objects]
            channels = cv2.LUT(labels, table), (tracks >> 8).astype(np.uint8), tracks.astype(np.uint8)
            self.output.write(self.mask_file(index), plain_png(np.dstack(channels)))

        deque(self.each_held(images, write_mask, control), maxlen=0)
        self.write_class_list(self.values)
