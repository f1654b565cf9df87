"""LabelMe's JSON files, one a frame. They are only read."""

import base64
import math
from functools import partial
from io import BytesIO
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from PIL import Image

from ..labels.arrays import VOID, Size
from ..media.pictures import open_image
from ..runtime.errors import LabelPropError
from .bundle import Bundle
from .class_list import ClassList, class_list, means_void
from .codes import CodedMask, check_mask_size
from .found import Annotation, Found, checked_points, document_errors, uncovered_label

# The sizes at which LabelMe's own converter draws shapes that have no area.
_LINE_WIDTH = 10
_POINT_RADIUS = 5


def find(bundle: Bundle, given: ClassList) -> Found | None:
    files, names = [], set()
    for file in bundle.documents:
        content = bundle.json(file)
        if isinstance(content, dict) and "shapes" in content:
            files.append(file)
            with document_errors(bundle.describe(file), "LabelMe JSON"):
                names |= {_label(shape) for shape in content["shapes"]}
    if not files:
        return None
    what = str(bundle.path)
    rows = [(what, {"id": number, "name": name}) for number, name in enumerate(sorted(names - {""}), 1)]
    classes = bundle.classes_near(files[0], "labels.txt") or (class_list(rows, what) if rows else ClassList())
    load = partial(_render, bundle, classes)
    return Found([Annotation(file, file.stem, bundle.describe(file), partial(load, file)) for file in files], classes)


def _label(shape: Any) -> str:
    """The class's name, or nothing for void."""
    return "" if means_void(shape["label"]) else " ".join(shape["label"].split())


def _render(bundle: Bundle, classes: ClassList, file: PurePosixPath, size: Size, as_strokes: bool) -> CodedMask:
    """Later shapes cover earlier ones."""
    content, what = bundle.json(file), bundle.describe(file)
    ids = {label_class.name: label_class.id for label_class in classes} | {"": VOID}
    canvas = Image.new("I", size[::-1], VOID if as_strokes else uncovered_label(classes))
    with document_errors(what, "LabelMe JSON"):
        check_mask_size((content.get("imageHeight") or size[0], content.get("imageWidth") or size[1]), size, what)
        for shape in content["shapes"]:
            if _label(shape) not in ids:
                raise LabelPropError(f"{what} holds the class {shape['label']!r}, which the class list beside it lacks")
            _draw(shape, ids[_label(shape)], canvas, what)
    return CodedMask.of_ids(np.asarray(canvas))


def _draw(shape: Any, label: int, canvas: Image.Image, what: str) -> None:
    from PIL import ImageDraw

    points = [(x, y) for x, y in checked_points(shape["points"], (canvas.height, canvas.width)).tolist()]
    kind, pen = shape.get("shape_type") or "polygon", ImageDraw.Draw(canvas)
    if kind in ("polygon", "oriented_rectangle"):
        pen.polygon(points, fill=label, outline=label)
    elif kind == "rectangle":
        across, down = zip(*points, strict=True)
        pen.rectangle((min(across), min(down), max(across), max(down)), fill=label, outline=label)
    elif kind in ("circle", "point"):
        (x, y), radius = points[0], math.dist(*points) if kind == "circle" else _POINT_RADIUS
        pen.ellipse((x - radius, y - radius, x + radius, y + radius), fill=label, outline=label)
    elif kind in ("line", "linestrip"):
        pen.line(points, fill=label, width=_LINE_WIDTH)
    elif kind == "mask":
        with open_image(BytesIO(base64.b64decode(shape["mask"])), f"A mask in {what}") as patch:
            inside = Image.fromarray(np.asarray(patch.convert("L")) > 0)
        canvas.paste(label, (int(points[0][0]), int(points[0][1])), inside)
    else:
        raise ValueError(f"shapes of the type {kind!r} cover no area")
