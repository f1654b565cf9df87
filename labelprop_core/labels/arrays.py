"""The array conventions of the whole project.

Indices are (row, column) and sizes are (height, width). Only flow and coordinate maps, which go to
OpenCV, hold (x, y) in their last axis.
"""

from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..runtime.errors import LabelPropError

Array: TypeAlias = NDArray[Any]  # only where any array will do, or inside a kernel
Picture: TypeAlias = NDArray[np.uint8]  # RGB, (height, width, 3)
Labels: TypeAlias = NDArray[np.uint16]  # class ids or VOID, (height, width)
Strokes: TypeAlias = NDArray[np.uint16]  # like Labels, with UNTOUCHED where nothing was painted
Mask: TypeAlias = NDArray[np.bool_]  # (height, width)
Plane: TypeAlias = NDArray[np.float32]  # one measure a pixel, (height, width)
BytePlane: TypeAlias = NDArray[np.uint8]  # one measure a pixel from 0 to 255, (height, width)
Colours: TypeAlias = NDArray[np.uint8]  # a picture in a colour space other than RGB, (height, width, 3)
Pixels: TypeAlias = NDArray[np.intp]  # flat indices into a (height, width) array
ClassIds: TypeAlias = NDArray[np.uint16]  # distinct ids, ascending
ClassMap: TypeAlias = NDArray[np.uint16]  # like Labels, with each class numbered by its place in some ClassIds
Flow: TypeAlias = NDArray[np.float32]  # (height, width, 2), in pixels
Size: TypeAlias = tuple[int, int]
Pixel = TypeVar("Pixel", bound=np.generic)  # for functions that give back the kind of array that they take

VOID = 65535
UNTOUCHED = 65534
MAX_CLASS_ID = 65533


def as_labels(mask: ArrayLike, size: Size, what: str, meaning_of_255: int = VOID) -> Labels:
    """Check a caller's integer mask and widen it to 16 bits. In an 8-bit mask, 255 is not a class."""
    given = np.asarray(mask)
    if given.shape != size:
        raise LabelPropError(f"{what} has shape {given.shape}, but the frames have {size}")
    if given.dtype.kind not in "biu":
        raise LabelPropError(f"{what} holds {given.dtype} values, but class ids are integers")
    if given.dtype == np.uint8:
        return np.where(given == 255, np.uint16(meaning_of_255), given)
    if given.dtype != np.uint16 and (given.min() < 0 or given.max() > VOID):
        raise LabelPropError(f"{what} holds values outside 0 to {VOID}")
    return np.ascontiguousarray(given, np.uint16)


def runs_of(flat: Array) -> tuple[Array, Array]:
    """The value and the length of each run of equal values."""
    starts = np.append(0, np.flatnonzero(flat[1:] != flat[:-1]) + 1)
    return flat[starts], np.diff(starts, append=len(flat))


def ids_in(labels: Labels) -> ClassIds:
    """The distinct values, ascending. Faster than `np.unique`, as labels come in long runs."""
    flat = labels.ravel()
    return np.unique(np.append(flat[1:][flat[1:] != flat[:-1]], flat[:1]))


def areas_of(labels: Labels) -> dict[int, int]:
    """Pixels by value, apart from untouched ones. Counting runs is several times faster than counting pixels."""
    totals = np.bincount(*runs_of(labels.ravel()))
    return {int(value): int(totals[value]) for value in np.flatnonzero(totals) if value != UNTOUCHED}
