"""A frame's objects as compressed bytes, with an entry for each that says what track edits have made of it."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import VOID, Labels, Mask, Size
from ..labels.objects import MAX_OBJECT, ObjectMap
from ..labels.result import CERTAIN, FrameResult
from . import codec
from .records import Merges, ObjectLayer

ENTRY = np.dtype(
    [
        ("stored", "<u2"),  # its number in the pixels
        ("number", "<u2"),  # its number now, or 0 if it was deleted
        ("class_id", "<u2"),
        ("reclassed", "?"),  # `class_id` overrules the stored labels
        ("confirmed", "?"),  # its identity is certain, whatever the stored levels say
        ("area", "<u4"),
        ("class_error", "<f4"),  # pixels that are expected to have the wrong class
        ("identity_error", "<f4"),  # and further ones, the wrong object
    ]
)
Entries: TypeAlias = NDArray[np.void]  # of ENTRY, (objects,)


def entries_of(layer: ObjectLayer | None, merges: Merges) -> Entries:
    """A copy, with all of the project's class `merges` applied."""
    entries = np.frombuffer(layer.entries if layer else b"", ENTRY).copy()
    if layer:
        entries["class_id"] = codec.merged(entries["class_id"], merges[layer.merges_seen :])
    return entries


def all_entries(layers: Iterable[ObjectLayer], merges: Merges) -> Entries:
    """Those of many frames in a row, read-only."""
    parts = (each.entries if each.merges_seen == len(merges) else entries_of(each, merges).tobytes() for each in layers)
    return np.frombuffer(b"".join(parts), ENTRY)


def new_entries(areas: Mapping[tuple[int, int], int]) -> Entries:
    """From pixels by (object number, class id)."""
    return np.array([(n, n, class_id, False, False, area, 0, 0) for (n, class_id), area in areas.items()], ENTRY)


def with_errors(entries: Entries, result: FrameResult) -> Entries:
    """The entries of this result, with their expected errors filled in."""
    assert result.objects is not None
    inside = result.objects > 0
    numbers = result.objects[inside]
    of_class, of_both = (
        np.bincount(numbers, CERTAIN - levels[inside])[entries["stored"]] / CERTAIN
        for levels in (result.levels[0], result.confidence_levels)
    )
    entries["class_error"], entries["identity_error"] = of_class, of_both - of_class
    return entries


def pack(first: ObjectMap, second: codec.Plane) -> bytes:
    """Paint's numbers and the accepted ones under them, or a result's numbers and identity levels."""
    return codec.pack_labels(np.concatenate([first, second]))


def unpack(data: bytes, size: Size) -> tuple[ObjectMap, ObjectMap]:
    both = codec.unpack_labels(data, (2 * size[0], size[1]))
    return both[: size[0]], both[size[0] :]


def looked_up(stored: ObjectMap, entries: Entries, field: str) -> NDArray[Any]:
    """One field of each pixel's entry, (height, width). It is 0 where there is none."""
    table = np.zeros(MAX_OBJECT + 1, ENTRY[field])
    table[entries["stored"]] = entries[field]
    return table[stored]


def reclassed(labels: Labels, stored: ObjectMap, entries: Entries) -> Labels:
    if not entries["reclassed"].any():
        return labels
    return np.where(looked_up(stored, entries, "reclassed"), looked_up(stored, entries, "class_id"), labels)


def with_classes_of(result: FrameResult, stored: ObjectMap, entries: Entries) -> FrameResult:
    """The result with the classes that track edits gave its objects."""
    if not entries["reclassed"].any():
        return result
    result = result.copy()
    result.ids[0] = reclassed(result.labels, stored, entries)
    moved = result.levels[1:] * (result.ids[1:] == result.labels)
    result.levels[0] += moved.sum(0, dtype=np.uint8)
    result.levels[1:] -= moved
    return result


def in_classes(labels: Labels, classes: frozenset[int]) -> Mask:
    table = np.zeros(VOID + 1, bool)
    table[list(classes)] = True
    return table[labels]
