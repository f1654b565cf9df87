"""COCO: JSON files with `images`, `annotations` and `categories`."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from ...labels.arrays import VOID, Size
from ..bundle import Bundle
from ..class_documents import legend_in
from ..codes import check_mask_size
from ..found import Found, ObjectKeys, document_errors, stem_of
from ..legend import Legend
from .packed import with_ground
from .shape_objects import Shape, object_keys
from .shapes import Canvas, by_score, drawn_annotation, uncovered_label

OWN_INFO = {"description": "Written by LabelProp"}


class Frame(NamedTuple):
    file: PurePosixPath
    name: str | int
    what: str
    size: Size | None
    ground: int  # the class id or VOID of what no shape covers
    segmentations: list[Any]
    shapes: list[Shape]
    levels: list[int] | None = None  # each shape's score from 0 to 255, if it is a model's


def find(bundle: Bundle, given: Legend) -> Found | None:
    frames: list[Frame] = []
    legend, extended, previous, has_panoptic = None, None, None, False
    for file in bundle.documents:
        content, what = bundle.json(file), bundle.describe(file)
        if not (isinstance(content, dict) and {"images", "annotations"} <= content.keys()) or content == previous:
            continue  # an export of ours holds its file twice
        if is_panoptic(content):
            has_panoptic = True
            continue
        previous, ours = content, content.get("info") == OWN_INFO
        with document_errors(what, "COCO"):
            entries = defaultdict(list)
            for entry in content["annotations"]:
                if any(entry.get("segmentation") or ()):
                    entries[entry["image_id"]].append(entry)
            if not (entries or ours):  # captions, boxes, or a split that is not labelled
                continue
            listed = legend_in({"categories": content["categories"]}, what)
            if legend not in (None, listed):
                raise ValueError("its categories differ from those of the file before it")
            legend, images = listed, {image["id"]: image for image in content["images"]}
            ground = VOID if ours else uncovered_label(legend)
            if is_scored := bundle.as_drafts and any("score" in each for own in entries.values() for each in own):
                extended, ground = with_ground(legend, given, add=True)
            # An image without annotations has not been labelled yet, except in an export of ours.
            for image_id in images if ours else entries:
                image, own = images[image_id], entries[image_id]
                place, size = f"{what} ({image['file_name']})", (image["height"], image["width"])
                own, levels = by_score(own, [each.get("score", 1) for each in own]) if is_scored else (own, None)
                shapes = [Shape(len(frames), class_of(e, legend), track_of(e), bool(e.get("iscrowd"))) for e in own]
                segmentations = [entry["segmentation"] for entry in own]
                name = stem_of(image["file_name"])
                frames.append(Frame(file, name, place, size, ground, segmentations, shapes, levels))
    if not previous or (has_panoptic and not frames):
        return None
    return found_frames(frames, extended or legend or Legend(), given, "COCO")


def found_frames(frames: Sequence[Frame], legend: Legend, given: Legend, title: str) -> Found:
    """For the formats whose shapes are COCO's polygons and runs, and stand each for one thing."""
    shapes = [shape._replace(frame=place) for place, frame in enumerate(frames) for shape in frame.shapes]
    keys, numbering = object_keys(shapes, legend, given, shapes_are_things=True)
    annotations = []
    for place, frame in enumerate(frames):
        ids, draw = [shape.class_id for shape in frame.shapes], partial(_draw, frame, title)
        own_keys = keys[place] if keys else None
        annotations.append(
            drawn_annotation(frame.file, frame.name, frame.what, draw, ids, own_keys, frame.ground, frame.levels)
        )
    return Found(annotations, legend, True, numbering, ground=frames[0].ground if frames else VOID)


def is_panoptic(content: Any) -> bool:
    entries = content.get("annotations") if isinstance(content, dict) and "images" in content else None
    return isinstance(entries, list) and any(isinstance(each, dict) and "segments_info" in each for each in entries[:1])


def class_of(entry: Any, legend: Legend) -> int:
    if (class_id := legend.by_value.get(entry["category_id"])) is None:
        raise ValueError(f"category {entry['category_id']!r} is not listed")
    return class_id


def track_of(entry: Any) -> object:
    """COCO has no tracks, so each tool has a key of its own."""
    attributes = entry.get("attributes")
    fields = (attributes if isinstance(attributes, dict) else {}) | entry
    return next((fields[key] for key in ("track_id", "instance_id") if fields.get(key) is not None), None)


def _draw(frame: Frame, title: str, values: Sequence[int], ground: int, size: Size) -> ObjectKeys:
    canvas = Canvas(size, ground)
    with document_errors(frame.what, title):
        check_mask_size(frame.size or size, size, frame.what)
        for segmentation, value in zip(frame.segmentations, values, strict=True):
            if isinstance(segmentation, list):
                canvas.fill_polygons(segmentation, value)
            else:
                check_mask_size(tuple(segmentation["size"]), size, frame.what)
                canvas.fill_runs(segmentation["counts"], value)
    return canvas.values
