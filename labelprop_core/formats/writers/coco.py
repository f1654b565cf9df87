"""COCO JSON, with one run-length mask for each segment of each frame."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath

import numpy as np

from ...labels.arrays import Labels
from ...labels.classes import MAX_CLASSES, LabelClass
from ...labels.objects import MAX_OBJECT, ObjectMap
from ...runtime.control import Control
from ...runtime.spool import Spool
from ..readers.coco import OWN_INFO
from .base import Writer, class_mark
from .segments import segments_of

_FILE = "annotations.json"
_FOR_DATUMARO = "annotations/instances_default.json"  # it looks only there, and only beside a folder of images


class CocoStyleWriter(Writer):
    """What COCO's kinds of file share."""

    def prepare(self) -> None:
        self.spool = self.resources.enter_context(Spool(memory_bytes=1 << 20))
        # CVAT and Datumaro read category 0 as no label, so class 0 takes the number after the highest.
        self.values = {each.id: each.id or self.classes[-1].id + 1 for each in self.classes}

    def keep(self, index: int, entries: Iterable[object]) -> None:
        self.spool[index] = [np.frombuffer("\n".join(map(json.dumps, entries)).encode(), np.uint8)]

    def kept(self, frames: Iterable[int]) -> Iterator[str]:
        return (line for index in frames for line in self.spool[index][0].tobytes().decode().splitlines())

    def categories(self, classes: Sequence[LabelClass], *, with_isthing: bool) -> list[str]:
        return [
            json.dumps(
                {"id": self.values[c.id], "name": c.name, "supercategory": "", "color": c.colour}
                | ({"isthing": int(c.id in self.object_classes)} if with_isthing else {})
                | ({} if self.values[c.id] == c.id else {"labelprop_id": c.id})
                | class_mark(c)
            )
            for c in classes
        ]

    def pictures(self, images: Mapping[int, str]) -> list[str]:
        height, width = self.source.size
        return [
            json.dumps({"id": index + 1, "file_name": PurePosixPath(image).name, "height": height, "width": width})
            for index, image in images.items()
        ]

    def object_value(self, number: int) -> int:
        return number


class CocoWriter(CocoStyleWriter):
    entries = (_FILE, "annotations")

    def prepare(self) -> None:
        super().prepare()
        self.output.empty_folders.append("images")

    def write(self, index: int, labels: Labels, objects: ObjectMap | None) -> str:
        first_id = index * (MAX_CLASSES + 1 + MAX_OBJECT * self.with_objects) + 1
        annotations = (
            {
                "id": annotation_id,
                "image_id": index + 1,
                "category_id": self.values[each.class_id],
                "segmentation": {"size": labels.shape, "counts": each.text},
                "area": each.area,
                "bbox": each.box,
                "iscrowd": int(self.is_crowd(each)),
            }
            # CVAT looks among the attributes, and other tools beside them.
            | ({"track_id": each.number, "attributes": {"track_id": each.number}} if each.number else {})
            for annotation_id, each in enumerate(segments_of(labels, objects), first_id)
        )
        self.keep(index, annotations)
        return _FILE

    def finish(self, images: Mapping[int, str], control: Control) -> None:
        categories = self.categories(self.classes, with_isthing=self.with_objects)
        for name in (_FILE, _FOR_DATUMARO):
            lists = {"categories": categories, "images": self.pictures(images), "annotations": self.kept(images)}
            self.output.write_json(name, {"info": OWN_INFO, "licenses": []}, lists)
