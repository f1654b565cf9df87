"""COCO JSON, with one run-length mask for each class in each frame."""

import json
from collections.abc import Mapping
from pathlib import PurePosixPath

import cv2
import numpy as np

from ...labels.arrays import VOID, Labels, runs_of
from ...labels.classes import MAX_CLASSES
from ...labels.objects import ObjectMap
from ...runtime.control import Control
from ...runtime.spool import Spool
from ..readers.coco import OWN_INFO
from .base import Writer, class_mark

_FILE = "annotations.json"
_FOR_DATUMARO = "annotations/instances_default.json"  # it looks only there, and only beside a folder of images


class CocoWriter(Writer):
    entries = (_FILE, "annotations")

    def prepare(self) -> None:
        self._annotations = self.resources.enter_context(Spool(memory_bytes=1 << 20))
        # CVAT and Datumaro read category 0 as no label, so class 0 takes the number after the highest.
        self.values = {each.id: each.id or self.classes[-1].id + 1 for each in self.classes}
        self.output.empty_folders.append("images")

    def write(self, index: int, labels: Labels, objects: ObjectMap | None) -> str:
        from pycocotools import mask as rle

        ids, lengths = runs_of(cv2.transpose(labels).ravel())
        ends = np.cumsum(lengths)
        annotations = []
        for number, class_id in enumerate(np.unique(ids[ids != VOID]).tolist(), 1):
            own = ids == class_id
            edges = np.column_stack([ends[own] - lengths[own], ends[own]]).ravel()
            counts = np.trim_zeros(np.diff(edges, prepend=0, append=labels.size), "b")
            packed = rle.frPyObjects({"size": labels.shape, "counts": counts}, *labels.shape)
            annotations.append(
                {
                    "id": index * (MAX_CLASSES + 1) + number,
                    "image_id": index + 1,
                    "category_id": self.values[class_id],
                    "segmentation": {"size": labels.shape, "counts": packed["counts"].decode()},
                    "area": int(lengths[own].sum()),
                    "bbox": rle.toBbox(packed).tolist(),
                    "iscrowd": 0,
                }
            )
        self._annotations[index] = [np.frombuffer("\n".join(map(json.dumps, annotations)).encode(), np.uint8)]
        return _FILE

    def finish(self, images: Mapping[int, str], control: Control) -> None:
        height, width = self.source.size
        pictures = [
            json.dumps({"id": index + 1, "file_name": PurePosixPath(image).name, "height": height, "width": width})
            for index, image in images.items()
        ]
        categories = [
            json.dumps(
                {"id": self.values[c.id], "name": c.name, "supercategory": "", "color": c.colour}
                | ({} if self.values[c.id] == c.id else {"labelprop_id": c.id})
                | class_mark(c)
            )
            for c in self.classes
        ]
        for name in (_FILE, _FOR_DATUMARO):
            annotations = (line for i in images for line in self._annotations[i][0].tobytes().decode().splitlines())
            lists = {"categories": categories, "images": pictures, "annotations": annotations}
            self.output.write_json(name, {"info": OWN_INFO, "licenses": []}, lists)
