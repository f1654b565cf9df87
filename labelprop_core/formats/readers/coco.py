"""COCO: JSON files with `images`, `annotations` and `categories`."""

from collections import defaultdict
from functools import partial
from typing import Any

from ...labels.arrays import VOID, Size
from ..bundle import Bundle
from ..class_documents import legend_in
from ..codes import CodedMask, check_mask_size
from ..found import Annotation, Found, document_errors, stem_of
from ..legend import Legend
from .shapes import Canvas, uncovered_label

OWN_INFO = {"description": "Written by LabelProp"}


def find(bundle: Bundle, given: Legend) -> Found | None:
    annotations: list[Annotation] = []
    legend, previous = None, None
    for file in bundle.documents:
        content, what = bundle.json(file), bundle.describe(file)
        if not (isinstance(content, dict) and {"images", "annotations"} <= content.keys()) or content == previous:
            continue  # an export of ours holds its file twice
        previous, ours = content, content.get("info") == OWN_INFO
        with document_errors(what, "COCO"):
            shapes = defaultdict(list)
            for shape in content["annotations"]:
                if any(shape.get("segmentation") or ()):
                    shapes[shape["image_id"]].append(shape)
            if not (shapes or ours):  # captions, boxes, or a split that is not labelled
                continue
            listed = legend_in({"categories": content["categories"]}, what)
            if legend not in (None, listed):
                raise ValueError("its categories differ from those of the file before it")
            legend, images = listed, {image["id"]: image for image in content["images"]}
            # An image without annotations has not been labelled yet, except in an export of ours.
            for image_id in images if ours else shapes:
                image = images[image_id]
                place = f"{what} ({image['file_name']})"
                load = partial(_draw, image, shapes[image_id], legend, place, ours)
                annotations.append(Annotation(file, stem_of(image["file_name"]), place, load))
    return Found(annotations, legend, drawn=True) if previous else None


def _draw(
    image: Any, shapes: list[Any], legend: Legend, what: str, ours: bool, size: Size, as_strokes: bool
) -> CodedMask:
    canvas = Canvas(size, VOID if ours or as_strokes else uncovered_label(legend))
    with document_errors(what, "COCO"):
        check_mask_size((image["height"], image["width"]), size, what)
        for shape in shapes:
            if (label := legend.by_value.get(shape["category_id"])) is None:
                raise ValueError(f"category {shape['category_id']!r} is not listed")
            if isinstance(segmentation := shape["segmentation"], list):
                canvas.fill_polygons(segmentation, label)
            else:
                check_mask_size(tuple(segmentation["size"]), size, what)
                canvas.fill_runs(segmentation["counts"], label)
    return canvas.mask()
