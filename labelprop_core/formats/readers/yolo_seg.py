"""YOLO's polygons: a text file a frame, with a line for each thing. A line is a class and then shares of the size."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from ...labels.arrays import Size
from ...labels.classes import default_classes
from ...runtime.errors import LabelPropError
from ..bundle import MAX_DOCUMENT_BYTES, Bundle
from ..class_documents import parse_yaml
from ..class_files import CLASS_FILES, parse_classes
from ..found import Found, ObjectKeys, document_errors
from ..legend import Legend, whole_number
from ..text import MAX_LIST_BYTES, as_text
from .folder import has_mask_folder, is_picture_folder
from .packed import with_ground
from .shape_objects import Shape, object_keys
from .shapes import Canvas, Points, by_score, drawn_annotation, ids_by_name

_POLYGON = re.compile(rb"\d+(\.0*)?([ \t]+[01](\.\d*)?(e-\d+)?){6}\b")


class _Line(NamedTuple):
    value: int
    shares: Points  # of the width and the height
    track: int | None
    score: float | None


def find(bundle: Bundle, given: Legend) -> Found | None:
    texts = [file for file in bundle.with_suffix(".txt") if file.name.lower() not in CLASS_FILES]
    images = (file for file in bundle.with_suffix(".png") if file.parent.name != "confidence")
    masks = {file.stem for file in images if not is_picture_folder(file.parent)}
    if has_mask_folder(bundle) or any(file.stem in masks for file in texts):
        return None
    marked = {file for file in texts if _holds_polygons(bundle, file)}
    if not marked:
        return None
    folders = {file.parent for file in marked}
    # An empty file is a frame without things. At the top, other text lies among them.
    files = [f for f in texts if f in marked or (f.parent in folders and (f.parent.parts or _is_empty(bundle, f)))]
    lines, levels, is_scored = {}, {}, False
    for file in files:
        drawn, levels[file] = _drawn_lines(bundle, file)
        lines[file] = [(each.value, each.track) for each in drawn]
        is_scored |= levels[file] is not None
    legend, ids = _classes(bundle, files[0], given, {value for each in lines.values() for value, _ in each})
    for file, each in lines.items():
        if unknown := {value for value, _ in each} - ids.keys():
            raise LabelPropError(f"{bundle.describe(file)} holds the class {min(unknown)}, which has no name")
    legend, ground = with_ground(legend, given, add=is_scored)
    shapes = [Shape(file, ids[value], track) for file, each in lines.items() for value, track in each]
    keys, numbering = object_keys(shapes, legend, given, shapes_are_things=True)
    annotations = []
    for file, each in lines.items():
        own_ids, draw, what = [ids[value] for value, _ in each], partial(_draw, bundle, file), bundle.describe(file)
        own_keys = keys[file] if keys else None
        annotations.append(drawn_annotation(file, file.stem, what, draw, own_ids, own_keys, ground, levels[file]))
    return Found(annotations, legend, True, numbering, ground=ground)


def _start(bundle: Bundle, file: PurePosixPath) -> bytes:
    with bundle.open(file) as opened:
        return opened.read(4096).removeprefix(b"\xef\xbb\xbf")


def _holds_polygons(bundle: Bundle, file: PurePosixPath) -> bool:
    return any(_POLYGON.match(line.strip()) for line in _start(bundle, file).splitlines())


def _is_empty(bundle: Bundle, file: PurePosixPath) -> bool:
    return not _start(bundle, file).strip()


def _lines(bundle: Bundle, file: PurePosixPath) -> Iterator[_Line]:
    what = bundle.describe(file)
    for number, line in enumerate(as_text(bundle.read(file, MAX_DOCUMENT_BYTES), what).splitlines(), 1):
        if words := line.partition("#")[0].split():
            place = f"{what}, line {number}"
            value = whole_number(words[0], place)
            # A tracker adds the track id as a last whole number, and a detector its confidence before that.
            track = int(words.pop()) if words[-1].isdecimal() and (len(words) % 2 == 0 or int(words[-1]) > 1) else None
            try:
                shares = np.array(words[1 : 1 + (len(words) - 1) // 2 * 2], float).reshape(-1, 2)
                score = float(words[-1]) if len(words) % 2 == 0 else None
            except ValueError as error:
                raise LabelPropError(f"{place}: {error}") from error
            if len(shares) < 3 or not (abs(shares - 0.5) <= 1).all():
                raise LabelPropError(f"{place} is no polygon: it needs three corners or more, as shares from 0 to 1")
            yield _Line(value, shares, track, score)


def _drawn_lines(bundle: Bundle, file: PurePosixPath) -> tuple[list[_Line], list[int] | None]:
    """In the order of drawing, with their scores from 0 to 255 if they are drafts that have any."""
    lines = list(_lines(bundle, file))
    if not bundle.as_drafts or all(line.score is None for line in lines):
        return lines, None
    with document_errors(bundle.describe(file), "as YOLO's results"):
        return by_score(lines, [1 if line.score is None else line.score for line in lines])


def _classes(bundle: Bundle, file: PurePosixPath, given: Legend, values: set[int]) -> tuple[Legend, dict[int, int]]:
    """The legend, and the class id or VOID of each number that starts a line."""
    for listing in bundle.with_suffix(".yaml", ".yml"):
        data, what = bundle.read(listing, MAX_LIST_BYTES), bundle.describe(listing)
        if isinstance(about := parse_yaml(data, what), dict) and isinstance(names := about.get("names"), list | dict):
            legend, numbered = parse_classes(data, what), dict(enumerate(names)) if isinstance(names, list) else names
            fuller = bundle.nearest(listing, "classes.json") and bundle.legend_near(listing, "classes.json")
            if fuller and len(ids_by_name(fuller, numbered.values())) == len(numbered):
                legend = fuller  # it has ids and colours
            ids = ids_by_name(legend, map(str, numbered.values()))
            return legend, {whole_number(value, what): ids[name] for value, name in numbered.items() if name in ids}
    legend = bundle.legend_near(file) or given or Legend(default_classes(values))
    return legend, legend.by_line or legend.by_value


def _draw(bundle: Bundle, file: PurePosixPath, values: Sequence[int], ground: int, size: Size) -> ObjectKeys:
    canvas, lines = Canvas(size, ground), _drawn_lines(bundle, file)[0]
    if len(lines) != len(values):
        raise LabelPropError(f"{bundle.describe(file)} was changed while it was in use")
    for line, value in zip(lines, values, strict=True):
        canvas.fill_polygons([line.shares * size[::-1]], value)
    return canvas.values
