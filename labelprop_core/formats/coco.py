"""COCO JSON: run-length masks both ways, and polygons on import."""

import json
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import cv2
import numpy as np

from ..labels.arrays import VOID, Array, Labels, Mask, Size, runs_of
from ..labels.classes import MAX_CLASSES
from ..runtime.control import Control
from ..runtime.spool import Spool
from .bundle import Bundle
from .class_files import classes_in
from .class_list import ClassList
from .codes import CodedMask, check_mask_size
from .found import Annotation, Found, checked_points, document_errors, stem_of, uncovered_label
from .writer import Writer

_FILE = "annotations.json"
_INFO = {"description": "Written by LabelProp"}


class CocoWriter(Writer):
    entries = (_FILE,)

    def prepare(self) -> None:
        self._annotations = self.resources.enter_context(Spool(memory_bytes=1 << 20))

    def write(self, index: int, labels: Labels) -> str:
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
                    "category_id": class_id,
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
        listed = (
            {"id": index + 1, "file_name": PurePosixPath(image).name, "height": height, "width": width}
            for index, image in images.items()
        )
        categories = ({"id": c.id, "name": c.name, "supercategory": "", "color": c.colour} for c in self.classes)
        annotations = (line for i in images for line in self._annotations[i][0].tobytes().decode().splitlines())
        self.output.write_json(
            _FILE,
            {"info": _INFO, "licenses": []},
            {"categories": map(json.dumps, categories), "images": map(json.dumps, listed), "annotations": annotations},
        )


def find(bundle: Bundle, given: ClassList) -> Found | None:
    annotations, classes = [], None
    for file in bundle.documents:
        content, what = bundle.json(file), bundle.describe(file)
        if classes is None and isinstance(content, dict) and "shapes" in content:
            return None  # LabelMe, whose many files need not all be parsed here too
        if not (isinstance(content, dict) and {"images", "annotations"} <= content.keys()):
            continue
        with document_errors(what, "COCO"):
            listed = classes_in({"categories": content["categories"]}, what)
            if classes not in (None, listed):
                raise ValueError("its categories differ from those of the file before it")
            classes, shapes = listed, defaultdict(list)
            for shape in content["annotations"]:
                if shape.get("segmentation"):
                    shapes[shape["image_id"]].append(shape)
            images = {image["id"]: image for image in content["images"]}
            # An image without annotations has not been labelled yet, except in an export of ours.
            for image_id in images if content.get("info") == _INFO else shapes:
                image = images[image_id]
                place = f"{what} ({image['file_name']})"
                load = partial(_render, image, shapes[image_id], classes, place, content.get("info") == _INFO)
                annotations.append(Annotation(file, stem_of(image["file_name"]), place, load))
    return Found(annotations, classes) if classes else None


def _render(
    image: Any, shapes: list[Any], classes: ClassList, what: str, ours: bool, size: Size, as_strokes: bool
) -> CodedMask:
    """Later shapes cover earlier ones."""
    with document_errors(what, "COCO"):
        check_mask_size((image["height"], image["width"]), size, what)
        columns = np.full(size[0] * size[1], VOID if ours or as_strokes else uncovered_label(classes), np.uint16)
        for shape in shapes:
            if shape["category_id"] not in classes.by_value:
                raise ValueError(f"category {shape['category_id']!r} is not listed")
            start, covered = _covered(shape["segmentation"], size, what)
            columns[start : start + len(covered)][covered] = classes.by_value[shape["category_id"]]
    return CodedMask.of_ids(cv2.transpose(columns.reshape(size[::-1])))


def _covered(segmentation: Any, size: Size, what: str) -> tuple[int, Mask]:
    """Counting column by column: the place of the shape's first pixel, and its mask from there to its last."""
    from pycocotools import mask as rle

    if isinstance(segmentation, list):
        outlines = [checked_points(outline, size).ravel().tolist() for outline in segmentation if len(outline) >= 6]
        if not outlines:
            return 0, np.zeros(0, bool)
        counts = rle.merge(rle.frPyObjects(outlines, *size))["counts"].decode()
    else:
        check_mask_size(tuple(segmentation["size"]), size, what)
        counts = segmentation["counts"]
    lengths = np.array(_unpacked(counts) if isinstance(counts, str) else counts, np.int64)
    if lengths.min() < 0 or lengths.max() > size[0] * size[1] or lengths.sum() != size[0] * size[1]:
        raise ValueError("a mask's runs do not add up to the picture's size")
    inner = lengths[1 : len(lengths) // 2 * 2]
    return int(lengths[0]), np.repeat(np.arange(len(inner)) % 2 == 0, inner)


def _unpacked(text: str) -> Array:
    """The run lengths in COCO's text form. pycocotools would fill a picture from them without checking their sum."""
    groups = np.frombuffer(text.encode("ascii"), np.uint8).astype(np.int64) - ord("0")
    last = np.flatnonzero(groups & 32 == 0)  # each number is 5 bits a character, lowest first; 32 says "more follow"
    first = np.append(0, last[:-1] + 1)
    groups = groups[: last[-1] + 1]
    shifts = 5 * (np.arange(len(groups)) - np.repeat(first, last - first + 1))
    numbers = np.add.reduceat((groups & 31) << shifts, first) - ((groups[last] & 16) << shifts[last] + 1)
    for start in (1, 2):  # from the fourth on, each is a difference from the last but one
        numbers[start::2] = np.cumsum(numbers[start::2])
    return numbers
