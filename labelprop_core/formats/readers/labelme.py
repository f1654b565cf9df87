"""LabelMe and X-AnyLabeling: one JSON file a frame, with `shapes`. They are drawn as LabelMe 7 draws them."""

import base64
import math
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
from ..codes import CodedMask, check_mask_size
from ..found import Annotation, Found, document_errors
from ..legend import Legend
from .shapes import checked_points, ids_by_name, legend_of_names, uncovered_label

_TITLE = "LabelMe JSON"
_POLYGONS = ("polygon", "oriented_rectangle", "rotation", "quadrilateral")
# The sizes at which LabelMe draws shapes that have no area.
_LINE_WIDTH = 10
_POINT_RADIUS = 5


def find(bundle: Bundle, given: Legend) -> Found | None:
    files, names = [], set()
    for file in bundle.documents:
        content = bundle.json(file)
        if isinstance(content, dict) and "shapes" in content:
            files.append(file)
            with document_errors(bundle.describe(file), _TITLE):
                names |= {str(shape["label"]) for shape in content["shapes"] if shape["points"]}
    if not files:
        return None
    background = {each.name for each in given if each.id == uncovered_label(given)}
    legend = bundle.legend_near(files[0], "labels.txt") or legend_of_names(sorted(names | background), str(bundle.path))
    load = partial(_render, bundle, ids_by_name(legend, names), uncovered_label(legend))
    annotations = [Annotation(file, file.stem, bundle.describe(file), partial(load, file)) for file in files]
    return Found(annotations, legend, drawn=True)


def _render(
    bundle: Bundle, ids: dict[str, int], uncovered: int, file: PurePosixPath, size: Size, as_strokes: bool
) -> CodedMask:
    """Later shapes cover earlier ones."""
    content, what = bundle.json(file), bundle.describe(file)
    canvas = Image.new("I", size[::-1], VOID if as_strokes else uncovered)
    with document_errors(what, _TITLE):
        check_mask_size((content.get("imageHeight") or size[0], content.get("imageWidth") or size[1]), size, what)
        for shape in filter(lambda shape: shape["points"], content["shapes"]):
            if (name := str(shape["label"])) not in ids:
                raise LabelPropError(f"{what} holds the class {name!r}, which the class list beside it lacks")
            _draw(shape, ids[name], canvas, what)
    return CodedMask.of_ids(np.asarray(canvas))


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
