"""Label Studio's JSON and JSON-MIN: a list of tasks, whose regions state the picture's `original_width`."""

import re
from functools import partial
from typing import Any
from urllib.parse import unquote

import numpy as np

from ...labels.arrays import Mask, Size
from ...runtime.errors import LabelPropError
from ..bundle import IMAGE_SUFFIXES, Bundle
from ..codes import CodedMask, check_mask_size
from ..found import Annotation, Found, document_errors, stem_of
from ..legend import Legend
from .shapes import Canvas, ellipse, ids_by_name, legend_of_names, rectangle, rotated

_TITLE = "Label Studio JSON"
_LABEL_KEYS = ("brushlabels", "polygonlabels", "rectanglelabels", "ellipselabels", "labels")
_BRUSH_FILE = re.compile(r"task-\d+-annotation-\d+-by-")


def find(bundle: Bundle, given: Legend) -> Found | None:
    tasks = []
    for file in bundle.documents:
        content = bundle.json(file)
        with document_errors(bundle.describe(file), _TITLE):
            for task in content if isinstance(content, list) else [content]:
                if isinstance(task, dict) and (regions := _regions(task)):
                    tasks.append((file, _picture_of(task), regions))
    if not tasks:
        if layer := next((file for file in bundle.files if _BRUSH_FILE.match(file.name)), None):
            raise LabelPropError(
                f"{bundle.describe(layer)} is named after a task of Label Studio, so its frame is unknown. "
                "Export the project as JSON instead."
            )
        return None
    names = {region["name"] for _, _, regions in tasks for region in regions}
    legend = legend_of_names(sorted(names), bundle.describe(tasks[0][0]))
    ids, annotations = ids_by_name(legend, names), []
    for file, picture, regions in tasks:
        what = f"{bundle.describe(file)} ({picture})"
        annotations.append(Annotation(file, stem_of(picture), what, partial(_draw, regions, ids, what)))
    return Found(annotations, legend, drawn=True)


def _regions(task: dict[str, Any]) -> list[dict[str, Any]]:
    """The regions that have an area and a class, each with its class under `name`."""
    if isinstance(task.get("data"), dict):
        done = [each for each in task.get("annotations", ()) if not each.get("was_cancelled")]
        chosen = [each for each in done if each.get("ground_truth")] or done
        merged: dict[object, dict[str, Any]] = {}  # a region's shape and its class may be two results with one id
        for place, result in enumerate(chosen[-1].get("result", ()) if chosen else ()):
            merged.setdefault(result.get("id", place), {}).update(result | result.get("value", {}))
        found = list(merged.values())
    else:
        found = [each for value in task.values() if isinstance(value, list) for each in value if isinstance(each, dict)]
    return [
        region | {"name": str(names[0])}
        for region in found
        if "original_width" in region and region.keys() & {"rle", "points", "height", "radiusX"}
        if (names := next((region[key] for key in _LABEL_KEYS if region.get(key)), None))
    ]


def _picture_of(task: dict[str, Any]) -> str:
    """The name of the task's picture, from its address."""
    for value in task.get("data", task).values():
        for part in re.split("[?&#=]", value) if isinstance(value, str) else ():
            if (path := unquote(part)).lower().endswith(tuple(IMAGE_SUFFIXES)):
                return path.rpartition("/")[2]
    raise ValueError(f"task {task.get('id')} names no picture")


def _draw(regions: list[dict[str, Any]], ids: dict[str, int], what: str, size: Size, as_strokes: bool) -> CodedMask:
    canvas, scale = Canvas(size), np.array(size[::-1]) / 100  # places are in percent
    with document_errors(what, _TITLE):
        for region in regions:
            check_mask_size((region["original_height"], region["original_width"]), size, what)
            label = ids[region["name"]]
            if "rle" in region:
                canvas.fill_patch(_brushed(bytes(region["rle"]), size), 0, 0, label)
            elif "points" in region:
                canvas.fill_polygons([np.reshape(region["points"], (-1, 2)) * scale], label)
            else:
                x, y = region["x"], region["y"]
                if "radiusX" in region:
                    outline = ellipse(x, y, region["radiusX"], region["radiusY"])
                else:
                    outline = rectangle(x, y, x + region["width"], y + region["height"])
                canvas.fill_polygons([rotated(outline * scale, region.get("rotation", 0), scale * (x, y))], label)
    return CodedMask.of_ids(canvas.values)


def _brushed(data: bytes, size: Size) -> Mask:
    """A brush region is an RGBA picture, packed into runs whose fields are counted in bits."""
    at = 0

    def take(bits: int) -> int:
        nonlocal at
        first, at = at // 8, at + bits
        if at > 8 * len(data):
            raise ValueError("a brush region is cut short")
        return int.from_bytes(data[first : (at + 7) // 8]) >> -at % 8 & (1 << bits) - 1

    total, value_bits = take(32), take(5) + 1
    length_bits = [take(4) + 1 for _ in range(4)]
    if total != 4 * size[0] * size[1] or value_bits != 8:
        raise ValueError("a brush region does not fit the picture")
    pixels = bytearray()
    while len(pixels) < total:
        repeats, length = take(1), take(length_bits[take(2)]) + 1
        pixels += bytes([take(8)]) * length if repeats else take(8 * length).to_bytes(length)
    alpha = np.frombuffer(pixels, np.uint8)[3:total:4].reshape(size)
    return alpha > alpha.max() // 2
