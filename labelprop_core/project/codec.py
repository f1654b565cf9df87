"""Labels and results as compressed bytes, and merged classes applied to them."""

import struct
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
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
Rows: TypeAlias = NDArray[np.unsignedinteger[Any]]  # class ids or levels, (count, places)

CLASS_ERROR = np.dtype([("id", "<u2"), ("error", "<f4")])
_FORMAT_1_TYPES = ("<u2", "u1", "<u2", "u1")  # labels, their levels, runners-up, their levels
_FORMAT_1_LENGTHS = struct.Struct("<3I")  # of the first three parts; the fourth takes the rest
_HEADER = struct.Struct("<3I")  # 0, which is no length of format 1; the classes a pixel; the number of parts

# The low bits of a probability are noise that would fill the file. The steps are finest near 1, as most pixels are.
_STEPS = np.array([0, 10, 30, 50, 70, 90, 110, 130, 150, 170, 190, 210, 228, 242, 251, 254, CERTAIN])
_ROUNDED = _STEPS[np.abs(np.arange(256)[:, None] - _STEPS).argmin(1)].astype(np.uint8)
_RUNNER_UP_STEP = 20  # of 255, in the probability that is left after a runner-up
_NEGLIGIBLE = 4  # of 255: a runner-up of no more is dropped


def _compress(array: NDArray[np.integer[Any]], dtype: str) -> bytes:
    return zstandard.compress(np.ascontiguousarray(array, dtype).ravel().data, 1)


def _planes(data: bytes, dtype: str, size: Size) -> Planes:
    return np.frombuffer(zstandard.decompress(data), dtype).reshape(-1, *size)


def pack_labels(labels: Labels) -> bytes:
    return _compress(labels, "<u2")


def unpack_labels(data: bytes, size: Size) -> Labels:
    return _planes(data, "<u2", size)[0]


def rounded(levels: BytePlane) -> BytePlane:
    return cv2.LUT(levels, _ROUNDED)


def _rounded_ranks(levels: Planes) -> Planes:
    """A runner-up mostly has all that the classes before it leave, so what it leaves in turn is rounded."""
    exact, result = levels.reshape(len(levels), -1), np.zeros((len(levels), levels[0].size), np.uint8)
    result[0] = rounded(levels[0]).ravel()
    for rank in range(1, len(levels)):
        at = np.flatnonzero(exact[rank] > _NEGLIGIBLE)
        before, own = exact[rank - 1, at], exact[rank, at].astype(np.int16)
        room, later = CERTAIN - result[:rank, at].sum(0, np.int16), exact[rank + 1 :, at].sum(0, np.int16)
        left = np.maximum(room - own, (room - own + later) // 2).clip(0)  # too little room is shared
        steps = (left + _RUNNER_UP_STEP // 2 - 1) // _RUNNER_UP_STEP  # a half goes down, so a sum of 1 stays 1
        level = (room - steps * _RUNNER_UP_STEP).clip(0)
        result[rank, at] = np.where(own <= before, np.minimum(level, result[rank - 1, at]), level)
    return result.reshape(levels.shape)


def _pack_runs(values: Rows, dtype: str) -> list[bytes]:
    """Three parts: a bit for each place at which a run begins, each run's code, and the values of each code."""
    begins = np.ones(values.shape[1], bool)
    begins[1:] = (values[:, 1:] != values[:, :-1]).any(0)
    runs = values[:, np.flatnonzero(begins)].astype(dtype)
    codes, firsts = np.zeros(runs.shape[1], np.intp), np.zeros(0, np.intp)
    for row in runs:  # each row refines the codes, which stay consecutive
        pairs = codes * (int(row.max(initial=0)) + 1) + row
        used = np.bincount(pairs) > 0
        codes = (np.cumsum(used) - 1)[pairs]
        firsts = np.zeros(used.sum(), np.intp)
    firsts[codes] = np.arange(len(codes))
    code_type = _code_type(len(firsts))
    return [_compress(np.packbits(begins), "u1"), _compress(codes, code_type), _compress(runs[:, firsts], dtype)]


def _code_type(count: int) -> str:
    return np.min_scalar_type(count).newbyteorder("<").str


def _unpack_runs(parts: Sequence[bytes], dtype: str, rows: int, length: int, wanted: int) -> Rows:
    """The first `wanted` of so many rows."""
    bits, codes, values = map(zstandard.decompress, parts)
    table = np.frombuffer(values, dtype).reshape(rows, -1)
    begins = np.flatnonzero(np.unpackbits(np.frombuffer(bits, np.uint8), count=length).view(bool))
    runs = table[:wanted].take(np.frombuffer(codes, _code_type(table.shape[1])), 1)
    lengths = np.diff(begins, append=length)
    return np.stack([np.repeat(row, lengths) for row in runs])


def pack_result(result: FrameResult) -> bytes:
    """Labels and confidence can be read alone. Labels are exact; levels are rounded."""
    levels = _rounded_ranks(result.levels)
    parts = [pack_labels(result.labels), *_pack_runs(levels.reshape(len(levels), -1), "u1")]
    for ids, own in zip(result.ids[1:], levels[1:], strict=True):
        parts += _pack_runs(ids[own > 0][None], "<u2")
    lengths = np.array(list(map(len, parts)), "<u4").tobytes()
    return b"".join([_HEADER.pack(0, len(levels), len(parts)), lengths, *parts])


def _is_format_1(data: bytes) -> bool:
    return any(data[:4])


def _parts(data: bytes) -> tuple[int, list[bytes]]:
    """A result's classes a pixel, and its parts."""
    _, ranks, count = _HEADER.unpack_from(data)
    edges = np.cumsum([_HEADER.size + 4 * count, *np.frombuffer(data, "<u4", count, _HEADER.size).tolist()])
    return ranks, [data[start:stop] for start, stop in pairwise(edges)]


def _format_1_part(data: bytes, number: int, size: Size) -> Planes:
    edges = [*np.cumsum([_FORMAT_1_LENGTHS.size, *_FORMAT_1_LENGTHS.unpack_from(data)]), len(data)]
    return _planes(data[edges[number] : edges[number + 1]], _FORMAT_1_TYPES[number], size)


def transformed_result(data: bytes, size: Size, transform: Callable[[Plane], Plane]) -> bytes:
    """A packed result of format 1 and of this size, with each of its planes turned or mirrored."""
    parts = [
        _compress(np.array(list(map(transform, _format_1_part(data, number, size)))), dtype)
        for number, dtype in enumerate(_FORMAT_1_TYPES)
    ]
    return b"".join([_FORMAT_1_LENGTHS.pack(*map(len, parts[:-1])), *parts])


def result_labels(data: bytes, size: Size) -> Labels:
    return _format_1_part(data, 0, size)[0] if _is_format_1(data) else unpack_labels(_parts(data)[1][0], size)


def result_levels(data: bytes, size: Size) -> BytePlane:
    if _is_format_1(data):
        return _format_1_part(data, 1, size)[0]
    ranks, parts = _parts(data)
    return _unpack_runs(parts[1:4], "u1", ranks, size[0] * size[1], wanted=1).reshape(size)


def _ids_and_levels(data: bytes, size: Size) -> tuple[Planes, Planes]:
    if _is_format_1(data):
        labels, own, runners_up, theirs = (_format_1_part(data, number, size) for number in range(4))
        return np.concatenate([labels, runners_up]), np.concatenate([own, theirs])
    ranks, parts = _parts(data)
    levels = _unpack_runs(parts[1:4], "u1", ranks, size[0] * size[1], wanted=ranks).reshape(ranks, *size)
    ids = np.zeros(levels.shape, np.uint16)
    ids[0] = unpack_labels(parts[0], size)
    for rank in range(1, ranks):
        used = levels[rank] > 0
        ids[rank][used] = _unpack_runs(parts[3 * rank + 1 : 3 * rank + 4], "<u2", 1, int(np.count_nonzero(used)), 1)[0]
    return ids, levels


def unpack_result(index: int, data: bytes, size: Size, merges: Merges) -> FrameResult:
    ids, levels = _ids_and_levels(data, size)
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
