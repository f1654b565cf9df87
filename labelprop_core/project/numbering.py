"""Giving objects their numbers, and changing them in results without rewriting a pixel."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..labels.objects import MAX_OBJECT
from ..runtime.errors import LabelPropError
from .object_codec import entries_of
from .records import CLASSES, Key, ObjectLayer, ObjectRecord, Result, new_id
from .snapshot import Snapshot


class Target(NamedTuple):
    """What an object becomes."""

    number: int
    class_id: int


Targets: TypeAlias = Mapping[int, Target]  # by the objects' present numbers


def unused_numbers(now: Snapshot) -> Iterator[int]:
    """The lowest first, since found objects count down from the highest."""
    taken = now.contents.objects.keys() | now.layout.painted_objects.keys()
    yield from (number for number in range(1, MAX_OBJECT + 1) if number not in taken and number not in now.tracks)
    raise LabelPropError(f"A project holds at most {MAX_OBJECT:,} objects")


def _class_of(now: Snapshot, number: int, default: int) -> int:
    if number in now.layout.painted_objects:
        return now.layout.painted_objects[number]
    return now.tracks[number].class_id if number in now.tracks else default


def registered(now: Snapshot, objects: Iterable[tuple[int, int]]) -> dict[Key, Any]:
    """The changes that painting these (number, class id) pairs needs: records of new objects, and their classes."""
    values: dict[Key, Any] = {}
    classes, owners = now.contents.class_list, dict[int, int]()
    for number, class_id in objects:
        if not 0 < number <= MAX_OBJECT:
            raise LabelPropError(f"There is no object {number}: numbers go from 1 to {MAX_OBJECT:,}")
        if (own := owners.setdefault(number, _class_of(now, number, class_id))) != class_id:
            raise LabelPropError(
                f"Object {number} has the class {classes.by_id(own).name!r}, "
                f"so it cannot be painted as {classes.by_id(class_id).name!r}. An object has one class."
            )
        if number not in now.contents.objects:
            values["objects", number] = ObjectRecord(new_id())
    if (changed := classes.with_objects_in(set(owners.values()))) != classes:
        values[CLASSES] = changed
    return values


def confirmed(now: Snapshot, numbers: Iterable[int], unused: Iterator[int]) -> dict[int, Target]:
    """Low numbers for those of these objects that were found."""
    tracks = (now.tracks[number] for number in numbers if number not in now.layout.painted_objects)
    return {track.number: Target(next(unused), track.class_id) for track in tracks}


def moved_records(now: Snapshot, targets: Targets) -> dict[Key, Any]:
    """Found objects take their names and marks to their new numbers."""
    values: dict[Key, Any] = {}
    for old, target in targets.items():
        values["objects", target.number] = now.contents.objects.get(old) or ObjectRecord(new_id())
        values["objects", old] = None
    return values


def retargeted(now: Snapshot, targets: Targets, frames: range) -> dict[Key, Any]:
    """The results, proposals and comments of these frames, with their objects changed, and vouched for."""
    shown = {index for number in targets for index in now.tracks[number].frames.tolist() if index in frames}
    results = now.contents.results
    values: dict[Key, Any] = {
        ("results", i): _edited(now, results[i], targets) for i in shown if i in results and results[i].objects
    }
    for index, proposal in now.contents.proposals.items():
        if targets and index in frames and proposal.result.objects:
            values["proposals", index] = replace(proposal, result=_edited(now, proposal.result, targets))
    for comment in now.comments:
        if comment.frame in frames and comment.object_number in targets:
            values["comments", comment.id] = replace(comment, object_number=targets[comment.object_number].number)
    return values


def _edited(now: Snapshot, result: Result, targets: Targets) -> Result:
    assert result.objects
    merges = now.contents.class_list.merges
    entries, settled = entries_of(result.objects, merges), 0.0
    for place in np.flatnonzero(np.isin(entries["number"], list(targets))):
        entry = entries[place]
        target = targets[int(entry["number"])]
        settled += float(entry["identity_error"])
        entry["reclassed"] |= entry["class_id"] != target.class_id
        entry["number"], entry["class_id"], entry["confirmed"], entry["identity_error"] = *target, True, 0
    height, width = now.source.size
    layer = ObjectLayer(result.objects.pixels, entries.tobytes(), len(merges))
    return replace(result, objects=layer, error=max(result.error - settled / (height * width), 0))
