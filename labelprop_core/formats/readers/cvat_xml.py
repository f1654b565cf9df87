"""CVAT's own XML, for images and for video: a file whose root is `<annotations>`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple
from xml.etree.ElementTree import Element, fromstring

from ...labels.arrays import Size
from ..bundle import MAX_DOCUMENT_BYTES, Bundle
from ..codes import CodedMask, check_mask_size
from ..found import Annotation, Found, document_errors, stem_of
from ..legend import Legend
from .shapes import Canvas, ellipse, ids_by_name, legend_of_names, mask_of_runs, rectangle, rotated

_TITLE = "CVAT XML"
_AREAS = ("polygon", "mask", "box", "ellipse")  # CVAT's own masks leave out lines, points and the rest too


class _Frame(NamedTuple):
    name: str | int
    size: Size | None
    shapes: list[tuple[str, Element]]  # with their labels


def find(bundle: Bundle, given: Legend) -> Found | None:
    roots = {}
    for file in bundle.with_suffix(".xml"):
        with bundle.open(file) as opened:
            is_cvat = re.search(rb"<annotations[\s>]", opened.read(4096))
        if is_cvat:
            with document_errors(bundle.describe(file), _TITLE):
                roots[file] = fromstring(bundle.read(file, MAX_DOCUMENT_BYTES))
    if not roots:
        return None
    frames = {}
    colours: dict[str, str | None] = {}
    for file, root in roots.items():
        with document_errors(bundle.describe(file), _TITLE):
            frames[file] = [*_images(root), *_keyframes_of_tracks(root)]
        labels = (label for label in root.iterfind("meta/*/labels/label") if not label.findtext("parent"))
        colours |= {label.findtext("name", ""): label.findtext("color") for label in labels}
    used = {name for each in frames.values() for frame in each for name, _ in frame.shapes}
    legend = legend_of_names([*colours, *sorted(used)], bundle.describe(next(iter(roots))), colours)
    ids, annotations = ids_by_name(legend, used), []
    for file, each in frames.items():
        for frame in each:
            what = f"{bundle.describe(file)} (frame {frame.name})"
            name = frame.name if isinstance(frame.name, int) else stem_of(frame.name)
            annotations.append(Annotation(file, name, what, partial(_draw, frame, ids, what)))
    return Found(annotations, legend, drawn=True)


def _images(root: Element) -> Iterator[_Frame]:
    for image in root.iterfind("image"):
        if shapes := [(shape.attrib["label"], shape) for shape in image if shape.tag in _AREAS]:
            yield _Frame(image.attrib["name"], _size(image.get("height"), image.get("width")), shapes)


def _keyframes_of_tracks(root: Element) -> Iterator[_Frame]:
    """The frames on which somebody drew. On the others, CVAT has only interpolated."""
    visible = defaultdict(list)
    for track in root.iterfind("track"):
        for shape in track:
            if shape.tag in _AREAS and shape.get("outside") != "1":
                visible[int(shape.attrib["frame"])].append((track.attrib["label"], shape))
    size = _size(*(root.findtext(f"meta//original_size/{side}") for side in ("height", "width")))
    for number, shapes in visible.items():
        if any(shape.get("keyframe") != "0" for _, shape in shapes):
            yield _Frame(number, size, shapes)


def _size(height: str | None, width: str | None) -> Size | None:
    return (int(height), int(width)) if height and width else None


def _draw(frame: _Frame, ids: dict[str, int], what: str, size: Size, as_strokes: bool) -> CodedMask:
    check_mask_size(frame.size or size, size, what)
    canvas = Canvas(size)
    with document_errors(what, _TITLE):
        for name, shape in sorted(frame.shapes, key=lambda each: int(each[1].get("z_order", 0))):
            _draw_shape(shape, ids[name], canvas, size)
    return canvas.mask()


def _draw_shape(shape: Element, label: int, canvas: Canvas, size: Size) -> None:
    def numbers(*keys: str) -> list[float]:
        return [float(number) for key in keys for number in re.split("[,;]", shape.attrib[key]) if number.strip()]

    if shape.tag == "polygon":
        canvas.fill_polygons([numbers("points")], label)
    elif shape.tag == "mask":
        left, top, width, height = map(int, numbers("left", "top", "width", "height"))
        if height * width > 4 * size[0] * size[1]:
            raise ValueError("a mask is far larger than the picture")
        canvas.fill_patch(mask_of_runs([*map(int, numbers("rle"))], (height, width)), left, top, label)
    else:
        is_box = shape.tag == "box"
        outline = (
            rectangle(*numbers("xtl", "ytl", "xbr", "ybr")) if is_box else ellipse(*numbers("cx", "cy", "rx", "ry"))
        )
        canvas.fill_polygons([rotated(outline, float(shape.get("rotation", 0)), outline.mean(0))], label)
