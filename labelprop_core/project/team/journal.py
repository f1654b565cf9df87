"""The journal: an entry with a random id for each change that a merge must know of, undoing included.

A copy starts with its original's entries, and a merge gives a project those of the other side. So the entries that only
one of two projects has say what it has changed since they last agreed, however they were copied and merged before.
"""

import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import cv2
import numpy as np
import zstandard
from numpy.typing import NDArray

from ...labels.arrays import UNTOUCHED, VOID, Labels
from .. import codec, object_codec
from ..records import ClassRecord, Comment, CutEdits, Key, Merges, ObjectRecord, Paint, new_id
from .lineage import class_keys, lineage_of, token

if TYPE_CHECKING:
    from ..snapshot import Snapshot

GENERAL = -1  # in place of a frame, for the entries that concern none

# For the strokes and the accepted labels: 0 where nothing changed, else WAS_BLANK or WAS_PAINTED, (2, height, width)
Touches: TypeAlias = NDArray[np.uint8]
WAS_BLANK, WAS_PAINTED = 1, 2

_HEAD = struct.Struct("<qBqqqI")
_BOX = struct.Struct("<4I")


class Topic(IntEnum):
    """What an entry is about. Files hold these numbers."""

    PAINT = 1
    ROLE = 2
    REVIEW = 3
    DRAFT = 4
    CUT = 5
    CLASS = 6  # whether it exists, or what it was merged into
    CLASS_NAME = 7
    CLASS_COLOUR = 8
    CLASS_HAS_OBJECTS = 9
    CLASSES_FIXED = 10
    OBJECT_NAME = 11
    OBJECT_CLASS = 12
    SAME_OBJECT = 13  # a merge found that the objects with the ids `before` and `after` are one
    COMMENT = 14  # whether a comment or a reply exists, and its text
    RESOLVED = 15
    LABELLER = 16
    FROZEN = 17  # a track edit reached the result of a reviewed frame
    SAME_CLASS = 18  # a merge matched the classes with the keys `before` and `after` by their names
    CLEAN_UP = 19


# These belong to something else, and its coming or going is no change to them.
_ATTRIBUTES = (Topic.ROLE, Topic.CLASS_NAME, Topic.CLASS_COLOUR, Topic.CLASS_HAS_OBJECTS)


class Entry(NamedTuple):
    """One change. `before` and `after` stand for the two values, and are 0 for none."""

    id: int
    topic: int
    subject: int  # a class's key, or an object's or a comment's id; 0 on a frame
    before: int
    after: int
    pixels: bytes = b""  # packed `Touches`, if it is about paint

    def touches(self) -> tuple[tuple[slice, ...], Touches]:
        """A box of the frame's two layers, and what the change did within it."""
        left, top, width, height = _BOX.unpack_from(self.pixels)
        planes = np.frombuffer(zstandard.decompress(self.pixels[_BOX.size :]), np.uint8).reshape(2, height, width)
        return np.s_[:, top : top + height, left : left + width], planes


def pack(entries: Iterable[Entry]) -> bytes:
    return b"".join(_HEAD.pack(*entry[:-1], len(entry.pixels)) + entry.pixels for entry in entries)


def unpack(data: bytes) -> Iterator[Entry]:
    place = 0
    while place < len(data):
        entry_id, topic, subject, before, after, length = _HEAD.unpack_from(data, place)
        place += _HEAD.size + length
        yield Entry(entry_id, topic, subject, before, after, data[place - length : place])


def pack_touches(touches: Touches) -> bytes:
    left, top, width, height = cv2.boundingRect(touches[0] | touches[1])
    box = touches[:, top : top + height, left : left + width]
    return _BOX.pack(left, top, width, height) + zstandard.compress(box.tobytes(), 1)


def _has_paint_entries(now: "Snapshot", index: int) -> bool:
    return any(entry.topic == Topic.PAINT for entry in unpack(now.contents.journal.get(index, b"")))


def first_paint(now: "Snapshot", index: int) -> list[Entry]:
    """The entry that a frame's first paint implies. It is written only later, so that an import reads no pixels."""
    if not (paint := now.contents.paint.get(index)) or _has_paint_entries(now, index):
        return []
    touches = _touches(now, None, paint, now.contents.class_list.merges)
    return [Entry(paint.stamp, Topic.PAINT, 0, 0, paint.stamp, pack_touches(touches))]


def journalled(now: "Snapshot", values: Mapping[Key, Any]) -> Mapping[Key, Any]:
    """An edit's values, and the journals with its entries. A merge brings its own journals, and so does undoing it."""
    if any(name == "journal" for name, _ in values):
        return values
    contents, added = now.contents, defaultdict[int, list[Entry]](list)
    before, after = dict[tuple[int, Topic, int], object](), dict[tuple[int, Topic, int], object]()
    class_list: ClassRecord = values.get(("class_list", None), contents.class_list)
    for key, new in values.items():
        (name, index), old = key, contents[key]
        if name == "paint" and index is not None and (old or new):
            added[index] += _paint_entries(now, index, old, new, class_list.merges)
        if name == "paint" and old and new and old.objects and new.objects:
            added[GENERAL] += _reclassed(now, old, new, class_list, added[GENERAL])
        if name == "results" and index in contents.reviews and index is not None:
            for facts, result in ((before, old), (after, new)):
                facts[index, Topic.FROZEN, 0] = result and result.objects and result.objects.entries
        before.update(_facts(key, old))
        after.update(_facts(key, new))
    for fact in {**before, **after}:
        index, topic, subject = fact
        if before.get(fact) != after.get(fact) and (topic not in _ATTRIBUTES or (fact in before and fact in after)):
            added[index].append(Entry(new_id(), topic, subject, token(before.get(fact)), token(after.get(fact))))
    journals: dict[Key, Any] = {
        ("journal", i): contents.journal.get(i, b"") + pack(new) for i, new in added.items() if new
    }
    return {**values, **journals}


def _facts(key: Key, record: Any) -> Iterator[tuple[tuple[int, Topic, int], object]]:
    """The values in a record that are merged one by one, each by its frame, topic and subject."""
    name, index = key[0], key[1] or 0
    if record is None:
        return
    if isinstance(record, Paint):
        yield (index, Topic.ROLE, 0), record.role.value
    elif name == "results":
        yield (index, Topic.CLEAN_UP, 0), record.clean_up
    elif name == "reviews":
        yield (index, Topic.REVIEW, 0), record.id
    elif name == "drafts":
        yield (index, Topic.DRAFT, 0), record.stamp
    elif name == "labeller":
        yield (GENERAL, Topic.LABELLER, 0), record.identity
    elif isinstance(record, CutEdits):
        yield from (((cut, Topic.CUT, 0), cut in record.added) for cut in record.added | record.removed)
    elif isinstance(record, ObjectRecord) and record.name:
        yield (GENERAL, Topic.OBJECT_NAME, record.id), record.name
    elif isinstance(record, Comment):
        yield (GENERAL, Topic.COMMENT, record.id), record.text
        yield from (((GENERAL, Topic.COMMENT, reply.id), reply.text) for reply in record.replies)
        yield (GENERAL, Topic.RESOLVED, record.id), record.is_resolved or None
    elif isinstance(record, ClassRecord):
        keys = class_keys(record)
        yield (GENERAL, Topic.CLASSES_FIXED, 0), record.is_fixed or None
        yield from (((GENERAL, Topic.CLASS, entry.key), entry.parent) for entry in lineage_of(record).values())
        for each in record.classes:
            yield (GENERAL, Topic.CLASS_NAME, keys[each.id]), each.name
            yield (GENERAL, Topic.CLASS_COLOUR, keys[each.id]), each.colour
            yield (GENERAL, Topic.CLASS_HAS_OBJECTS, keys[each.id]), each.has_objects or None


def _paint_entries(now: "Snapshot", index: int, old: Paint | None, new: Paint | None, merges: Merges) -> list[Entry]:
    before, after = old.stamp if old else 0, new.stamp if new else 0
    if before == after or not (old or _has_paint_entries(now, index)):
        return []
    pixels = pack_touches(_touches(now, old, new, merges))
    return [*first_paint(now, index), Entry(new_id(), Topic.PAINT, 0, before, after, pixels)]


def _touches(now: "Snapshot", old: Paint | None, new: Paint | None, merges: Merges) -> Touches:
    size, read = now.source.size, now._store.read

    def labels(paint: Paint | None, name: str, blank: int) -> Labels:
        if not (paint and (blob := getattr(paint, name))):
            return np.full(size, blank, np.uint16)
        return codec.merged(codec.unpack_labels(read(blob), size), merges[paint.merges_seen :], blank)

    touches = np.zeros((2, *size), np.uint8)
    layers = [paint and paint.objects for paint in (old, new)]
    numbers = [object_codec.unpack(read(each.pixels), size) if each else (0, 0) for each in layers]
    for layer, (name, blank) in enumerate((("strokes", UNTOUCHED), ("accepted", VOID))):
        if getattr(old, name, None) or getattr(new, name, None):
            was = labels(old, name, blank)
            painted, changed = was != blank, was != labels(new, name, blank)
            if any(layers):
                changed |= painted & (numbers[0][layer] != numbers[1][layer])
            touches[layer] = changed.view(np.uint8) + (changed & painted).view(np.uint8)
    return touches


def _reclassed(now: "Snapshot", old: Paint, new: Paint, class_list: ClassRecord, known: list[Entry]) -> list[Entry]:
    """Entries for the objects whose class the change alters, apart from those that are `known`."""
    before, after = (
        dict(object_codec.entries_of(paint.objects, class_list.merges)[["number", "class_id"]].tolist())
        for paint in (old, new)
    )
    records, noted = now.contents.objects, {entry.subject for entry in known}
    changed = [n for n in before.keys() & after.keys() & records.keys() if before[n] != after[n]]
    return [
        Entry(new_id(), Topic.OBJECT_CLASS, records[n].id, before[n] + 1, after[n] + 1)
        for n in changed
        if records[n].id not in noted
    ]
