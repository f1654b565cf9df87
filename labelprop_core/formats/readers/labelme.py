"""LabelMe and X-AnyLabeling: one JSON file a frame, with `shapes`. They are drawn as LabelMe 7 draws them."""

import base64
import math
from collections.abc import Sequence
from functools import partial
from io import BytesIO
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from PIL import Image

from ...labels.arrays import VOID, Size
from ...media.pictures import open_image
from ...runtime.errors import LabelPropError
from ..bundle import Bundle
from ..codes import check_mask_size
from ..found import Found, ObjectKeys, document_errors
from ..legend import Legend
from .shape_objects import Shape, object_keys
from .shapes import checked_points, drawn_annotation, ids_by_name, legend_of_names, uncovered_label

OWN_MARK = {"generator": "LabelProp"}
CROWD_FLAG = "iscrowd"
_TITLE = "LabelMe JSON"
_POLYGONS = ("polygon", "oriented_rectangle", "rotation", "quadrilateral")
# The sizes at which LabelMe draws shapes that have no area.
_LINE_WIDTH = 10
_POINT_RADIUS = 5


def find(bundle: Bundle, given: Legend) -> Found | None:
    drawn: dict[PurePosixPath, list[tuple[str, object, bool]]] = {}  # each shape's label, group and crowd flag
    ours = set()
    for file in bundle.documents:
        content = bundle.json(file)
        if isinstance(content, dict) and "shapes" in content:
            with document_errors(bundle.describe(file), _TITLE):
                drawn[file] = [
                    (str(shape["label"]), shape.get("group_id"), bool((shape.get("flags") or {}).get(CROWD_FLAG)))
                    for shape in content["shapes"]
                    if shape["points"]
                ]
            ours |= {file} if OWN_MARK.items() <= content.items() else set()
    if not drawn:
        return None
    names = {name for each in drawn.values() for name, _, _ in each}
    background = {each.name for each in given if each.id == uncovered_label(given)}
    legend = bundle.legend_near(next(iter(drawn)), "labels.txt")
    legend = legend or legend_of_names(sorted(names | background), str(bundle.path))
    ids, shapes = ids_by_name(legend, names), []
    for file, each in drawn.items():
        for name, group, is_crowd in each:
            if name not in ids:
                what = bundle.describe(file)
                raise LabelPropError(f"{what} holds the class {name!r}, which the class list beside it lacks")
            shapes.append(Shape(file, ids[name], group, is_crowd))
    keys, numbering = object_keys(shapes, legend, given, shapes_are_things=False)
    annotations = [
        drawn_annotation(
            file,
            file.stem,
            bundle.describe(file),
            partial(_render, bundle, file),
            [ids[name] for name, _, _ in each],
            keys[file] if keys else None,
            VOID if file in ours else uncovered_label(legend),
        )
        for file, each in drawn.items()
    ]
    return Found(annotations, legend, True, numbering)


def _render(bundle: Bundle, file: PurePosixPath, values: Sequence[int], ground: int, size: Size) -> ObjectKeys:
    """Later shapes cover earlier ones."""
    content, what = bundle.json(file), bundle.describe(file)
    canvas = Image.new("I", size[::-1], ground)
    with document_errors(what, _TITLE):
        check_mask_size((content.get("imageHeight") or size[0], content.get("imageWidth") or size[1]), size, what)
        for shape, value in zip((shape for shape in content["shapes"] if shape["points"]), values, strict=True):
            _draw(shape, value, canvas, what)
    return np.asarray(canvas)


def _draw(shape: Any, label: int, canvas: Image.Image, what: str) -> None:
    from PIL import ImageDraw

    corners = checked_points(shape["points"], (canvas.height, canvas.width))
    points = [(x, y) for x, y in corners.tolist()]
    kind, pen = shape.get("shape_type") or "polygon", ImageDraw.Draw(canvas)
    if kind in _POLYGONS:
        if len(points) >= 3:
            pen.polygon(points, fill=label, outline=label)
    elif kind == "rectangle":
        pen.rectangle((*corners.min(0), *corners.max(0)), fill=label, outline=label)
    elif kind in ("circle", "point"):
        (x, y), radius = points[0], math.dist(*points) if kind == "circle" else _POINT_RADIUS
        pen.ellipse((x - radius, y - radius, x + radius, y + radius), fill=label, outline=label)
    elif kind in ("line", "linestrip"):
        pen.line(points, fill=label, width=_LINE_WIDTH, joint="curve")
    elif kind == "mask":
        with open_image(BytesIO(base64.b64decode(shape["mask"])), f"A mask in {what}") as patch:
            inside = np.asarray(patch.convert("L")) > 0
        (left, top), (right, bottom) = corners.round().astype(int).tolist()
        if (corners % 1 == 0).all():  # whole corners crop the mask, and others only place it
            inside = inside[: bottom - top + 1, : right - left + 1]
        canvas.paste(label, (left, top), Image.fromarray(inside))
    else:
        raise ValueError(f"shapes of the type {kind!r} cover no area")
