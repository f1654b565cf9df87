"""Drawing shapes into a mask, pixel for pixel as COCO's tools do. CVAT and Label Studio go by them too."""

import math
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from ...labels.arrays import VOID, Mask, Size
from ...labels.result import CERTAIN
from ..codes import CodedMask, RunLengths
from ..found import Annotation, ObjectKeys
from ..legend import Legend, build_legend, means_void

Points: TypeAlias = NDArray[np.float64]  # (x, y) in pixels, (n, 2)

_Detection = TypeVar("_Detection")

_ELLIPSE_CORNERS = 180
_LEAST_SCORE = 0.1  # files for scoring hold hundreds of detections below this


class Canvas:
    """Later shapes cover earlier ones."""

    def __init__(self, size: Size, label: int = VOID) -> None:
        self._size = size
        self._columns = np.full(size[::-1], label, np.int32)  # transposed, as COCO's runs go down the columns

    def fill_polygons(self, outlines: Iterable[object], label: int) -> None:
        """Each outline is (x, y) pairs, nested or flat. One with fewer than three covers nothing."""
        from pycocotools import mask as rle

        checked = (checked_points(outline, self._size) for outline in outlines)
        if polygons := [points.ravel().tolist() for points in checked if len(points) >= 3]:
            self.fill_runs(rle.merge(rle.frPyObjects(polygons, *self._size))["counts"].decode(), label)

    def fill_runs(self, counts: str | list[int], label: int) -> None:
        """COCO's run lengths over the whole picture, as numbers or as text."""
        lengths = _checked_runs(_unpacked(counts) if isinstance(counts, str) else counts, self._size)
        inner = lengths[1 : len(lengths) // 2 * 2]
        covered = np.repeat(np.arange(len(inner)) % 2 == 0, inner)
        self._columns.ravel()[lengths[0] : lengths[0] + len(covered)][covered] = label

    def fill_patch(self, patch: Mask, left: int, top: int, label: int) -> None:
        """A mask, (height, width), whose first pixel lies at (left, top). What is outside the picture is left out."""
        patch = patch[max(-top, 0) :, max(-left, 0) :]
        window = self._columns.T[max(top, 0) :, max(left, 0) :][: patch.shape[0], : patch.shape[1]]
        window[patch[: window.shape[0], : window.shape[1]]] = label

    @property
    def values(self) -> NDArray[np.int32]:
        """What has been drawn, (height, width)."""
        return self._columns.T


def drawn_annotation(
    file: PurePosixPath,
    frame: str | int,
    what: str,
    draw: Callable[[Sequence[int], int, Size], ObjectKeys],
    class_ids: Sequence[int],
    keys: Sequence[int] | None,
    ground: int = VOID,
    levels: Sequence[int] | None = None,
) -> Annotation:
    """`draw` takes a value for each shape and one for what they leave uncovered: classes, objects or scores."""

    def load(size: Size, as_strokes: bool) -> CodedMask:
        return CodedMask.of_ids(draw(class_ids, VOID if as_strokes else ground, size))

    objects, scores = (None if values is None else partial(draw, values, 0) for values in (keys, levels))
    return Annotation(file, frame, what, load, load_objects=objects, load_scores=scores)


def by_score(detections: Sequence[_Detection], given: Iterable[float | str]) -> tuple[list[_Detection], list[int]]:
    """Those worth drawing, the surest last so that it lies on top, and their scores from 0 to 255."""
    scores = [*map(float, given)]
    if bad := [score for score in scores if not 0 <= score <= 1]:
        raise ValueError(f"a score is from 0 to 1, not {bad[0]}")
    places = sorted((place for place, score in enumerate(scores) if score >= _LEAST_SCORE), key=scores.__getitem__)
    return [detections[place] for place in places], [round(scores[place] * CERTAIN) for place in places]


def mask_of_runs(counts: list[int], size: Size) -> Mask:
    """From run lengths that go row by row, and start with pixels that are off."""
    lengths = _checked_runs(counts, size)
    return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(size)


def checked_points(coordinates: object, size: Size) -> Points:
    """Drawing takes time and memory by the length of the outline, so far points and endless zigzags are refused."""
    points = np.array(coordinates, float).reshape(-1, 2)
    if not (abs(points) < 10 * max(size)).all():
        raise ValueError("a shape lies far outside the picture")
    if abs(np.diff(points, axis=0)).sum() > max(4 * size[0] * size[1], 100 * max(size)):
        raise ValueError("a shape's outline is longer than one round every pixel")
    return points


def rectangle(left: float, top: float, right: float, bottom: float) -> Points:
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])


def ellipse(x: float, y: float, radius_x: float, radius_y: float) -> Points:
    angles = np.linspace(0, 2 * np.pi, _ELLIPSE_CORNERS, endpoint=False)
    return np.column_stack([x + radius_x * np.cos(angles), y + radius_y * np.sin(angles)])


def rotated(points: Points, degrees: float, centre: Points) -> Points:
    """Clockwise on the screen, about the point `centre`."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return (points - centre) @ np.array([(cos, sin), (-sin, cos)]) + centre


def legend_of_names(names: Iterable[str], what: str, colours: Mapping[str, Any] | None = None) -> Legend:
    """For shapes that only name their classes: ids from 1, in this order."""
    kept = dict.fromkeys(_tidied(name) for name in names if not means_void(name))
    rows = [{"id": i, "name": name, "colour": (colours or {}).get(name)} for i, name in enumerate(kept, 1)]
    return build_legend([(what, row) for row in rows], what) if rows else Legend()


def ids_by_name(legend: Legend, names: Iterable[str]) -> dict[str, int]:
    """The class id or VOID for each of these names that the legend knows."""
    exact = {_tidied(each.name): each.id for each in legend}
    ids = {name.casefold(): class_id for name, class_id in exact.items()} | exact
    tidy = {name: _tidied(name) for name in names}
    found = {
        name: ids.get(key, ids.get(key.casefold(), VOID if means_void(key) else None)) for name, key in tidy.items()
    }
    return {name: class_id for name, class_id in found.items() if class_id is not None}


def _tidied(name: str) -> str:
    """Systems differ in whether an accent is a character of its own."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def uncovered_label(legend: Legend) -> int:
    """In LabelMe's class lists, `_background_` is everything that no shape covers."""
    return next((label_class.id for label_class in legend if label_class.name == "_background_"), VOID)


def _checked_runs(counts: RunLengths | list[int], size: Size) -> RunLengths:
    lengths, area = np.array(counts, np.int64), size[0] * size[1]
    if lengths.min() < 0 or lengths.max() > area or lengths.sum() != area:
        raise ValueError("a mask's runs do not add up to its size")
    return lengths


def _unpacked(text: str) -> RunLengths:
    """The run lengths in COCO's text form. pycocotools would fill a picture from them without checking their sum."""
    groups = np.frombuffer(text.encode("ascii"), np.uint8).astype(np.int64) - ord("0")
    last = np.flatnonzero(groups & 32 == 0)  # each number is 5 bits a character, lowest first; 32 says "more follow"
    first = np.append(0, last[:-1] + 1)
    groups = groups[: last[-1] + 1]
    shifts = 5 * (np.arange(len(groups)) - np.repeat(first, last - first + 1))
    numbers = np.add.reduceat((groups & 31) << shifts, first) - ((groups[last] & 16) << shifts[last] + 1)
    for start in (1, 2):  # from the fourth on, each is a difference from the last but one
        numbers[start::2] = np.cumsum(numbers[start::2])
    return numbers
