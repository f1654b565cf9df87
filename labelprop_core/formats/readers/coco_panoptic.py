"""COCO panoptic: JSON whose annotations have `segments_info`, and the images of segment ids that they name."""

from functools import partial
from pathlib import PurePosixPath
from typing import Any

from ...labels.arrays import VOID
from ...runtime.errors import LabelPropError
from ..bundle import Bundle
from ..class_documents import legend_in
from ..found import Found, document_errors, stem_of
from ..legend import Legend
from .coco import OWN_INFO, class_of, is_panoptic, track_of
from .packed import colour_numbers, packed_annotation
from .shape_objects import Shape, object_keys

_TITLE = "COCO panoptic"


def find(bundle: Bundle, given: Legend) -> Found | None:
    legend = None
    frames: list[tuple[PurePosixPath, str, list[int]]] = []  # each one's image, name and segment ids
    shapes: list[Shape] = []
    for file in bundle.documents:
        content, what = bundle.json(file), bundle.describe(file)
        if not is_panoptic(content):
            continue
        with document_errors(what, _TITLE):
            listed = legend_in({"categories": content["categories"]}, what)
            if legend not in (None, listed):
                raise ValueError("its categories differ from those of the file before it")
            legend, ours = listed, content.get("info") == OWN_INFO
            names = {image["id"]: stem_of(image["file_name"]) for image in content["images"]}
            for entry in content["annotations"]:
                segments = entry["segments_info"]
                shapes += [_shape(len(frames), segment, legend, ours) for segment in segments]
                image = _image(bundle, file, entry["file_name"])
                frames.append((image, names[entry["image_id"]], [int(segment["id"]) for segment in segments]))
    if legend is None:
        return None
    keys, numbering = object_keys(shapes, legend, given, shapes_are_things=True)
    class_ids, annotations = (shape.class_id for shape in shapes), []
    for place, (image, name, ids) in enumerate(frames):
        own = zip(ids, keys[place] if keys else [0] * len(ids), strict=True)
        meaning = {0: (VOID, 0)} | {segment_id: (next(class_ids), key) for segment_id, key in own}
        read = partial(colour_numbers, bundle, image)
        annotations.append(packed_annotation(image, name, bundle.describe(image), read, meaning.get))
    return Found(annotations, legend, True, numbering)


def _shape(frame: int, segment: Any, legend: Legend, ours: bool) -> Shape:
    """Segment ids belong to one image, except in an export of ours."""
    return Shape(
        frame, class_of(segment, legend), segment["id"] if ours else track_of(segment), bool(segment.get("iscrowd"))
    )


def _image(bundle: Bundle, document: PurePosixPath, name: str) -> PurePosixPath:
    path = name.replace("\\", "/")
    if image := bundle.nearest(document, f"{document.stem}/{path}", path):
        return image
    raise LabelPropError(
        f"{bundle.describe(document)} names {name}, which is not in the folder {document.stem} beside it"
    )
