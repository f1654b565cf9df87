"""COCO panoptic: an RGB image of segment ids for each frame, and one JSON file that describes the segments."""

from collections.abc import Mapping

import numpy as np

from ...labels.arrays import VOID, Labels
from ...labels.objects import MAX_OBJECT, ObjectMap
from ...runtime.control import Control
from ..encoding import plain_png
from ..readers.coco import OWN_INFO
from .coco import CocoStyleWriter
from .segments import segments_of

_STEM = "annotations/panoptic_default"
_FIRST_CLASS_SEGMENT = MAX_OBJECT + 1  # an object's segment id is its number, and a class's is this plus its id


class PanopticWriter(CocoStyleWriter):
    entries = ("annotations",)

    def prepare(self) -> None:
        super().prepare()
        self.output.empty_folders.append("images")

    def write(self, index: int, labels: Labels, objects: ObjectMap | None) -> str:
        name = f"{self.source.name(index)}.png"
        segments = [
            {
                "id": each.number or _FIRST_CLASS_SEGMENT + each.class_id,
                "category_id": self.values[each.class_id],
                "area": each.area,
                "bbox": [*map(int, each.box)],
                "iscrowd": int(self.is_crowd(each)),
            }
            for each in segments_of(labels, objects)
        ]
        self.keep(index, [{"image_id": index + 1, "file_name": name, "segments_info": segments}])
        ids = np.where(labels == VOID, 0, labels.astype(np.uint32) + _FIRST_CLASS_SEGMENT)
        ids = ids if objects is None else np.where(objects > 0, objects, ids)
        colours = ids.astype("<u4")[..., None].view(np.uint8)[..., :3]  # the lowest byte is red
        return self.output.write(f"{_STEM}/{name}", plain_png(np.ascontiguousarray(colours)))

    def image_stem(self, index: int) -> str:
        return f"images/default/{self.source.name(index)}"

    def finish(self, images: Mapping[int, str], control: Control) -> None:
        categories = self.categories(self.classes, with_isthing=True)
        lists = {"categories": categories, "images": self.pictures(images), "annotations": self.kept(images)}
        self.output.write_json(f"{_STEM}.json", {"info": OWN_INFO, "licenses": []}, lists)
