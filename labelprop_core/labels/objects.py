"""Objects: the things of a class that keep a number through the video.

A number means the same object on every frame of a source, whatever its class, and an object has one class.
"""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..runtime.errors import LabelPropError
from .arrays import UNTOUCHED, Labels, Size, runs_of

ObjectMap: TypeAlias = NDArray[np.uint16]  # (height, width); 0 is none, which in a class with objects is a crowd

MAX_OBJECT = 65535


def as_objects(mask: ArrayLike, size: Size, what: str) -> ObjectMap:
    """Check a caller's integer mask of object numbers and widen it to 16 bits. 255 is a number like any other."""
    given = np.asarray(mask)
    if given.shape != size:
        raise LabelPropError(f"{what} has shape {given.shape}, but the frames have {size}")
    if given.dtype.kind not in "biu":
        raise LabelPropError(f"{what} holds {given.dtype} values, but object numbers are integers")
    if given.dtype != np.uint16 and (given.min() < 0 or given.max() > MAX_OBJECT):
        raise LabelPropError(f"{what} holds values outside 0 to {MAX_OBJECT}")
    return np.ascontiguousarray(given, np.uint16)


def object_areas(labels: Labels, objects: ObjectMap) -> dict[tuple[int, int], int]:
    """Pixels by (object number, class id), in ascending order. Object 0, void and untouched pixels are left out."""
    pairs, lengths = runs_of((objects.astype(np.uint32) << 16 | labels).ravel())
    kept = (pairs >> 16 > 0) & (pairs & 0xFFFF < UNTOUCHED)
    distinct, places = np.unique(pairs[kept], return_inverse=True)
    areas = np.bincount(places, lengths[kept])
    return {(pair >> 16, pair & 0xFFFF): int(area) for pair, area in zip(distinct.tolist(), areas, strict=True)}


def renumbered(objects: ObjectMap, numbers: Mapping[int, int]) -> ObjectMap:
    """With each of the keys of `numbers` replaced by its value, all at once. Other numbers stay."""
    table = np.arange(MAX_OBJECT + 1, dtype=np.uint16)
    table[list(numbers)] = list(numbers.values())
    return table.take(objects)
