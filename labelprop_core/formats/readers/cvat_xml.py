"""CVAT's own XML, for images and for video: a file whose root is `<annotations>`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple
from xml.etree.ElementTree import Element, fromstring

from ...labels.arrays import Size
from ..bundle import MAX_DOCUMENT_BYTES, Bundle
from ..codes import check_mask_size
from ..found import Found, ObjectKeys, document_errors, stem_of
from ..legend import Legend, build_legend
from .shape_objects import Shape, object_keys
from .shapes import Canvas, drawn_annotation, ellipse, ids_by_name, legend_of_names, mask_of_runs, rectangle, rotated

OWN_GENERATOR = "LabelProp"
_TITLE = "CVAT XML"
_AREAS = ("polygon", "mask", "box", "ellipse")  # CVAT's own masks leave out lines, points and the rest too


class _Shape(NamedTuple):
    label: str
    element: Element
    track: object  # its track or its group, if it has one


class _Frame(NamedTuple):
    name: str | int
    size: Size | None
    shapes: list[_Shape]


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
    frames: dict[tuple[PurePosixPath, int], _Frame] = {}
    for file, root in roots.items():
        with document_errors(bundle.describe(file), _TITLE):
            frames |= {
                (file, place): frame for place, frame in enumerate([*_images(root), *_keyframes_of_tracks(root)])
            }
    used = {shape.label for frame in frames.values() for shape in frame.shapes}
    legend, ours = (
        _legend([*roots.values()], used, bundle.describe(next(iter(roots)))),
        all(map(_is_ours, roots.values())),
    )
    ids = ids_by_name(legend, used)
    shapes = [
        Shape(place, ids[shape.label], shape.track, _attribute(shape.element, "is_crowd") == "true")
        for place, frame in frames.items()
        for shape in frame.shapes
    ]
    # CVAT gives a lone shape a track of its own, and a group usually lies on one frame.
    keys, numbering = object_keys(shapes, legend, given, shapes_are_things=False, ids_are_tracks=ours)
    annotations = []
    for place, frame in frames.items():
        file, own_ids = place[0], [ids[shape.label] for shape in frame.shapes]
        what = f"{bundle.describe(file)} (frame {frame.name})"
        name, draw = frame.name if isinstance(frame.name, int) else stem_of(frame.name), partial(_draw, frame, what)
        annotations.append(drawn_annotation(file, name, what, draw, own_ids, keys[place] if keys else None))
    return Found(annotations, legend, True, numbering)


def _is_ours(root: Element) -> bool:
    return root.findtext("meta/generator") == OWN_GENERATOR


def _legend(roots: list[Element], used: set[str], what: str) -> Legend:
    """An export of ours gives its classes' ids. Otherwise they count from 1."""
    labels = [label for root in roots for label in root.iterfind("meta/*/labels/label") if not label.findtext("parent")]
    colours = {label.findtext("name", ""): label.findtext("color") for label in labels}
    if len(roots) == 1 and labels and used <= colours.keys() and all(each.findtext("labelprop_id") for each in labels):
        tags = {"id": "labelprop_id", "name": "name", "colour": "color", "has_objects": "has_objects"}
        rows = [{field: label.findtext(tag) for field, tag in tags.items()} | {"is_class": True} for label in labels]
        return build_legend([(what, row) for row in rows], what)
    return legend_of_names([*colours, *sorted(used)], what, colours)


def _attribute(shape: Element, name: str) -> str | None:
    return next(((each.text or "").strip().lower() for each in shape if each.get("name") == name), None)


def _group(element: Element) -> str | None:
    return None if element.get("group_id") == "0" else element.get("group_id")


def _images(root: Element) -> Iterator[_Frame]:
    """An image without shapes has not been labelled yet, except in an export of ours."""
    for image in root.iterfind("image"):
        areas = (shape for shape in image if shape.tag in _AREAS)
        shapes = [_Shape(each.attrib["label"], each, _attribute(each, "track_id") or _group(each)) for each in areas]
        if shapes or _is_ours(root):
            yield _Frame(image.attrib["name"], _size(image.get("height"), image.get("width")), shapes)


def _keyframes_of_tracks(root: Element) -> Iterator[_Frame]:
    """The frames on which somebody drew. On the others, CVAT has only interpolated."""
    visible = defaultdict(list)
    first_of_group: dict[str, object] = {}
    for place, track in enumerate(root.iterfind("track")):
        track_id: object = track.get("id", f"track {place}")
        if group := _group(track):
            track_id = first_of_group.setdefault(group, track_id)
        for shape in track:
            if shape.tag in _AREAS and shape.get("outside") != "1":
                visible[int(shape.attrib["frame"])].append(_Shape(track.attrib["label"], shape, track_id))
    size = _size(*(root.findtext(f"meta//original_size/{side}") for side in ("height", "width")))
    for number, shapes in visible.items():
        if any(shape.element.get("keyframe") != "0" for shape in shapes):
            yield _Frame(number, size, shapes)


def _size(height: str | None, width: str | None) -> Size | None:
    return (int(height), int(width)) if height and width else None


def _draw(frame: _Frame, what: str, values: Sequence[int], ground: int, size: Size) -> ObjectKeys:
    check_mask_size(frame.size or size, size, what)
    canvas, elements = Canvas(size, ground), (shape.element for shape in frame.shapes)
    with document_errors(what, _TITLE):
        for shape, value in sorted(zip(elements, values, strict=True), key=lambda each: int(each[0].get("z_order", 0))):
            _draw_shape(shape, value, canvas, size)
    return canvas.values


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
