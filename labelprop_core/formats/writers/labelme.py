"""LabelMe: a JSON file a frame, with a mask shape for each segment. An object's number is its group id."""

import base64
import json
from collections.abc import Mapping

import numpy as np

from ...labels.arrays import Labels
from ...labels.objects import ObjectMap
from ...runtime.control import Control
from ..encoding import plain_png
from ..images import image_suffix
from ..readers.labelme import CROWD_FLAG, OWN_MARK
from .base import Writer
from .segments import Segment, segments_of

_VERSION = "5.4.0"  # the first with mask shapes


class LabelMeWriter(Writer):
    entries = ("annotations", "classes.json")

    def prepare(self) -> None:
        self._names = {each.id: each.name for each in self.classes}

    def write(self, index: int, labels: Labels, objects: ObjectMap | None) -> str:
        content = {
            "version": _VERSION,
            "flags": {},
            "shapes": [self._shape(each) for each in segments_of(labels, objects)],
            "imagePath": f"../{self.image_stem(index)}{image_suffix(self.source, index)}",
            "imageData": None,
            "imageHeight": labels.shape[0],
            "imageWidth": labels.shape[1],
        } | OWN_MARK
        return self.output.write(f"annotations/{self.source.name(index)}.json", json.dumps(content, indent=2).encode())

    def _shape(self, segment: Segment) -> dict[str, object]:
        patch, (left, top) = segment.patch, segment.corner
        return {
            "label": self._names[segment.class_id],
            "points": [[left, top], [left + patch.shape[1] - 1, top + patch.shape[0] - 1]],
            "group_id": segment.number or None,
            "description": "",
            "shape_type": "mask",
            "flags": {CROWD_FLAG: True} if self.is_crowd(segment) else {},
            "mask": base64.b64encode(plain_png(patch * np.uint8(255))).decode(),
        }

    def object_value(self, number: int) -> int:
        return number

    def finish(self, images: Mapping[int, str], control: Control) -> None:
        self.write_class_list()
