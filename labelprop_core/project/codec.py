"""Labels and results as compressed bytes, and merged classes applied to them."""

import struct
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeAlias

import cv2
import numpy as np
import zstandard
from numpy.typing import NDArray

from ..labels.arrays import VOID, BytePlane, Labels, Size
from ..labels.result import CERTAIN, FrameResult
from .records import Merges

ClassIds: TypeAlias = NDArray[np.uint16]  # class ids or VOID, in any shape
Plane: TypeAlias = NDArray[np.unsignedinteger[Any]]  # class ids or levels, (height, width)
Planes: TypeAlias = NDArray[np.unsignedinteger[Any]]  # class ids or levels, (count, height, width)

CLASS_ERROR = np.dtype([("id", "<u2"), ("error", "<f4")])
_PART_TYPES = ("<u2", "u1", "<u2", "u1")  # labels, their levels, runners-up, their levels
_LENGTHS = struct.Struct("<3I")  # of a result's first three parts; the fourth takes the rest

# The low bits of a probability are noise that would fill the file. These steps are finest near 0 and 1.
_LOW_STEPS = np.array([0, 1, 2, 4, 7, 11, 16, 23, 32, 42, 53, 65, 78, 92, 106, 120])
_STEPS = np.union1d(_LOW_STEPS, CERTAIN - _LOW_STEPS)
_ROUNDED = _STEPS[np.abs(np.arange(256)[:, None] - _STEPS).argmin(1)].astype(np.uint8)


def _compress(array: Planes, dtype: str) -> bytes:
    return zstandard.compress(np.ascontiguousarray(array, dtype).ravel().data, 1)


def _planes(data: bytes, dtype: str, size: Size) -> Planes:
    return np.frombuffer(zstandard.decompress(data), dtype).reshape(-1, *size)


def pack_labels(labels: Labels) -> bytes:
    return _compress(labels, "<u2")


def unpack_labels(data: bytes, size: Size) -> Labels:
    return _planes(data, "<u2", size)[0]


def rounded(levels: BytePlane) -> BytePlane:
    return cv2.LUT(levels, _ROUNDED)


def pack_result(result: FrameResult) -> bytes:
    """Four parts, so that labels and confidence can be read alone. Labels are exact; levels are rounded."""
    levels = np.stack(list(map(rounded, result.levels)))
    room = CERTAIN - levels[0]
    for plane in levels[1:]:
        room -= np.minimum(plane, room, out=plane)
    return _joined([result.ids[:1], levels[:1], result.ids[1:] * (levels[1:] > 0), levels[1:]])


def _joined(parts: list[Planes]) -> bytes:
    packed = list(map(_compress, parts, _PART_TYPES))
    return b"".join([_LENGTHS.pack(*map(len, packed[:-1])), *packed])


def transformed_result(data: bytes, size: Size, transform: Callable[[Plane], Plane]) -> bytes:
    """A packed result of this size, with each of its planes turned or mirrored."""
    return _joined([np.array(list(map(transform, _part(data, number, size)))) for number in range(len(_PART_TYPES))])


def _part(data: bytes, number: int, size: Size) -> Planes:
    edges = [*np.cumsum([_LENGTHS.size, *_LENGTHS.unpack_from(data)]), len(data)]
    return _planes(data[edges[number] : edges[number + 1]], _PART_TYPES[number], size)


def result_labels(data: bytes, size: Size) -> Labels:
    return _part(data, 0, size)[0]


def result_levels(data: bytes, size: Size) -> NDArray[np.uint8]:
    return _part(data, 1, size)[0]


def unpack_result(index: int, data: bytes, size: Size, merges: Merges) -> FrameResult:
    ids, levels = (np.concatenate([_part(data, first, size), _part(data, first + 2, size)]) for first in (0, 1))
    if merges:
        ids = merged(ids, merges)
        # The label stays first even if two others now outweigh it: a merge changes no pixel of a third class.
        for later in range(1, len(ids)):
            for earlier in range(later):
                moved = levels[later] * (ids[later] == ids[earlier])
                levels[earlier] += moved
                levels[later] -= moved
    return FrameResult(index, ids, levels)


def merged(labels: ClassIds, merges: Merges, deleted: int = VOID) -> ClassIds:
    """The labels after these merges. A class that was merged into void becomes `deleted`."""
    return _merge_table(merges, deleted)[labels] if merges else labels


@lru_cache(16)
def _merge_table(merges: Merges, deleted: int) -> NDArray[np.uint16]:
    table = np.arange(VOID + 1, dtype=np.uint16)
    for class_id, into in merges:
        table[table == class_id] = deleted if into == VOID else into
    return table
