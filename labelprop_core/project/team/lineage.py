"""Which class is which in copies of a project, whatever its id and name have become.

Each class gets a random key. `ClassRecord.lineage` keeps it after the class has gone, with what became of the class.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from ..records import CLASSES, ClassRecord, Contents, Key, new_id

DELETED = -1


class Descent(NamedTuple):
    """One entry of a lineage."""

    key: int
    parent: int  # its own key while the class exists, the key of the class that it was merged into, or DELETED
    class_id: int  # the last that it had


def token(value: object) -> int:
    """A 63-bit number that stands for a value in every copy. It is 0 for None."""
    return 0 if value is None else int.from_bytes(hashlib.sha256(ascii(value).encode()).digest()[:8]) >> 1


def lineage_of(record: ClassRecord) -> dict[int, Descent]:
    """By key. Classes from a file of format 1 are known by their names."""
    if record.lineage:
        return {entry[0]: Descent(*entry) for entry in record.lineage}
    return {(key := token(each.name)): Descent(key, key, each.id) for each in record.classes}


def class_keys(record: ClassRecord) -> dict[int, int]:
    """The keys of the present classes, by id."""
    return {entry.class_id: key for key, entry in lineage_of(record).items() if entry.parent == key}


def with_lineage(contents: Contents, values: Mapping[Key, Any]) -> Mapping[Key, Any]:
    """An edit's values, with the lineage of their class list brought up to date. A merge brings its own."""
    if CLASSES not in values or any(name == "journal" for name, _ in values):
        return values
    old, new = contents.class_list, values[CLASSES]
    lineage, keys = lineage_of(old), class_keys(old)
    for class_id, into in new.merges[len(old.merges) :]:
        key = keys.pop(class_id)
        lineage[key] = Descent(key, keys.get(into, DELETED), class_id)
    for each in new.classes:
        if each.id not in keys:
            key = new_id()
            lineage[key] = Descent(key, key, each.id)
    return {**values, CLASSES: replace(new, lineage=tuple(lineage.values()))}
