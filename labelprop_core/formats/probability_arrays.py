"""Drafts that are NumPy files, one a frame: a score for each class, the likeliest few classes, or class ids."""

from pathlib import PurePosixPath
from typing import NamedTuple, NoReturn

import cv2
import numpy as np
from numpy.typing import NDArray

from ..labellers.network_scores import as_probabilities
from ..labels.arrays import MAX_CLASS_ID, VOID, Array, Size
from ..labels.classes import MAX_CLASSES, LabelClass, default_classes, default_colour
from ..labels.drafts import draft_from_probabilities
from ..labels.result import CERTAIN, FrameResult
from ..media import Source
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from .array_files import ArrayFile, open_arrays
from .bundle import Bundle
from .found import Annotation
from .legend import Legend, check_count, is_unnamed
from .matching import match_frames
from .palettes import BINARY_BACKGROUND

_SCORE_NAMES = ("probabilities", "probs", "softmax", "logits", "scores")
_BINARY_CLASSES = (LabelClass(0, "background", BINARY_BACKGROUND), LabelClass(1, "object", default_colour(1)))
_MOST_RANKS = 3


class RankedClasses(NamedTuple):
    """Both are (k, height, width), the likeliest class first."""

    ids: NDArray[np.uint16]
    levels: NDArray[np.uint8]


def read_ranked(arrays: ArrayFile, what: str) -> RankedClasses:
    """The `ids` and `probabilities` of a file as `--probabilities` writes it. In 8 bits, 255 is void."""
    ids, probabilities = arrays["ids"], arrays["probabilities"]
    if ids.ndim != 3 or ids.shape != probabilities.shape:
        raise LabelPropError(f"{what}: ids and probabilities must both be height x width x k")
    ids, probabilities = (np.moveaxis(each, -1, 0)[:_MOST_RANKS] for each in (ids, probabilities))
    if not ((probabilities >= 0) & (probabilities <= 1)).all():
        raise LabelPropError(f"{what} holds probabilities that are not from 0 to 1")
    levels = np.rint(probabilities * np.float32(CERTAIN)).astype(np.uint8, order="C")
    return RankedClasses(_as_ids(ids, what), levels)


def _as_ids(values: Array, what: str) -> NDArray[np.uint16]:
    if values.dtype.kind == "f" or values.max() > VOID:
        raise LabelPropError(f"{what} holds class ids that are not whole numbers up to {VOID}")
    is_void = values == 255 if values.dtype == np.uint8 else values < 0  # training code ignores -1 or -100
    return np.ascontiguousarray(np.where(is_void, np.uint16(VOID), values.astype(np.uint16)))


class ProbabilityArrays:
    """Opening reads the headers of scores, and all of the files that hold ids. Results have the ids of `classes`."""

    def __init__(
        self, bundle: Bundle, files: list[PurePosixPath], source: Source, given: Legend, control: Control
    ) -> None:
        self._bundle, self._size = bundle, source.size
        self._given = Legend() if all(map(is_unnamed, given)) else given
        self._listed = bundle.legend_near(files[0]) or self._given
        named = [Annotation(file, file.stem, bundle.describe(file), _not_a_mask) for file in files]
        self.files = {index: each.file for index, each in match_frames(named, source, {}).items()}
        self._channels: list[int] = []  # each one's class id or VOID
        values: dict[int, PurePosixPath] = {}
        for done, file in enumerate(self.files.values()):
            control.advance_to(done / len(self.files))
            values |= {value: file for value in self._survey(file) if value not in values}
            check_count(len(values) - 1, bundle.describe(file))
        self._table = self._value_table(values)
        used = {*self._channels, *self._table[list(values)].tolist()}
        is_binary = not self._listed and len(self._channels) == 2 and not values
        self.classes = self._listed or Legend(_BINARY_CLASSES if is_binary else default_classes(used))

    def _survey(self, file: PurePosixPath) -> list[int]:
        """Check a file, and return the ids that it holds."""
        what = self._bundle.describe(file)
        with open_arrays(self._bundle, file) as arrays:
            if ranked := self._ranked(arrays, what):
                return np.unique(np.append(ranked.ids[0], ranked.ids[ranked.levels > 0])).tolist()
            shape = self._score_shape(arrays, what)
        count = max(shape[self._class_axis(shape)], 2)  # one score is that of an object against its background
        if self._channels and count != len(self._channels):
            raise LabelPropError(f"{what} has {count} classes, but the files before it have {len(self._channels)}")
        self._channels = self._channels or self._classes_of_channels(count, what)
        return []

    def _ranked(self, arrays: ArrayFile, what: str) -> RankedClasses | None:
        """None if the file holds scores."""
        if {"ids", "probabilities"} <= arrays.headers.keys():
            return read_ranked(arrays, what)
        name, shape = _main_array(arrays, what), self._score_shape(arrays, what)
        if shape[self._class_axis(shape)] > 1 or arrays.headers[name].kind == "f":
            return None
        ids = _as_ids(np.moveaxis(arrays[name].reshape(shape), self._class_axis(shape), 0), what)
        return RankedClasses(ids, np.full(ids.shape, CERTAIN, np.uint8))

    def _score_shape(self, arrays: ArrayFile, what: str) -> tuple[int, ...]:
        """With three axes: a batch of one is dropped, and a lone plane gets an axis of classes."""
        shape = arrays.checked(_main_array(arrays, what)).shape
        if len(shape) not in (2, 3) and (len(shape) != 4 or shape[0] != 1):
            raise LabelPropError(f"{what} has the shape {shape}, but a frame's scores are classes x height x width")
        return (1, *shape)[-3:]

    def _class_axis(self, shape: tuple[int, ...]) -> int:
        """The first or the last: by the frames' size, or else the number of classes, or else the shorter."""
        first, last = ((shape[1:], shape[0]), (shape[:2], shape[2]))
        fits = [(rest == self._size, count in (1, len(self._listed)), -count) for rest, count in (first, last)]
        return 0 if fits[0] >= fits[1] else 2

    def _classes_of_channels(self, count: int, what: str) -> list[int]:
        listed = self._listed
        check_count(count, what)
        if not listed:
            return list(range(count))
        if count == len(listed):
            return sorted(each.id for each in listed)
        if count == len(listed.by_line):
            return list(listed.by_line.values())
        if count > len(listed) and listed.by_value.keys() >= {*range(count)}:
            return [listed.by_value[channel] for channel in range(count)]
        raise LabelPropError(
            f"{what} has scores for {count} classes, but the class list has {len(listed)}. "
            "Put the model's own list beside the arrays, as classes.txt with one name a line."
        )

    def _value_table(self, values: dict[int, PurePosixPath]) -> NDArray[np.uint16]:
        """The class id or VOID of each id that the files hold."""
        table, meanings = np.full(VOID + 1, VOID, np.uint16), {255: VOID, VOID: VOID} | self._listed.by_value
        for value, file in values.items():
            if value not in meanings and (self._listed or value > MAX_CLASS_ID):
                raise LabelPropError(f"{self._bundle.describe(file)} holds the id {value}, which no class has")
            table[value] = meanings.get(value, value)
        return table

    def read(self, index: int) -> FrameResult:
        file = self.files[index]
        what = self._bundle.describe(file)
        with open_arrays(self._bundle, file) as arrays:
            if ranked := self._ranked(arrays, what):
                return FrameResult(index, self._resized(self._table[ranked.ids]), self._resized(ranked.levels))
            shape = self._score_shape(arrays, what)
            scores = np.moveaxis(arrays[_main_array(arrays, what)].reshape(shape), self._class_axis(shape), 0)
        if max(len(scores), 2) != len(self._channels) or len(scores) > MAX_CLASSES:
            raise LabelPropError(f"{what} was changed while it was in use")
        return draft_from_probabilities(index, as_probabilities(scores, what), self._channels, self._size)

    def _resized(self, planes: Array) -> Array:
        return np.stack([cv2.resize(each, self._size[::-1], interpolation=cv2.INTER_NEAREST_EXACT) for each in planes])


def _main_array(arrays: ArrayFile, what: str) -> str:
    names = [*arrays.headers] if len(arrays.headers) == 1 else [name for name in _SCORE_NAMES if name in arrays.headers]
    if not names:
        raise LabelPropError(f"{what} must hold one array, or one that is called probabilities or logits")
    return names[0]


def _not_a_mask(size: Size, as_strokes: bool) -> NoReturn:
    raise NotImplementedError
