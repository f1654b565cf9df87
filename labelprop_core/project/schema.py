"""The tables of a project file, and records as their rows. A change here needs its step in `migrations`."""

import json
import os
import sqlite3
import sys
from collections.abc import Callable
from dataclasses import asdict, is_dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from ..labels.classes import LabelClass
from ..runtime.errors import LabelPropError
from .database import ask
from .records import (
    DETACHED,
    Blob,
    ClassRecord,
    Contents,
    CutEdits,
    DetachedPaint,
    FoundCuts,
    FrameRecord,
    Identity,
    Key,
    ObjectLayer,
    ObjectRecord,
    Paint,
    Result,
    Role,
    SourceRecord,
)

FORMAT = 2
APPLICATION_ID = int.from_bytes(b"LblP")

# Detached paint is in these tables like any other, under the negative frame number of its `detached` row.
_PAINT_TABLES = ("paint", "scribbles", "selections", "paint_objects")
TABLES = f"""
PRAGMA auto_vacuum = INCREMENTAL;
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE blobs (id INTEGER PRIMARY KEY, crc32 INTEGER, data BLOB);
CREATE TABLE paint (frame INTEGER PRIMARY KEY, role TEXT, strokes INTEGER, strokes_size INTEGER, accepted INTEGER,
    accepted_size INTEGER, areas TEXT, stamp INTEGER, merges_seen INTEGER);
CREATE TABLE scribbles (frame INTEGER PRIMARY KEY, pixels INTEGER, pixels_size INTEGER);
CREATE TABLE selections (frame INTEGER PRIMARY KEY, pixels INTEGER, pixels_size INTEGER);
CREATE TABLE results (frame INTEGER PRIMARY KEY, pixels INTEGER, pixels_size INTEGER, basis TEXT, revised REAL,
    merges_seen INTEGER, error REAL, class_errors BLOB);
CREATE TABLE paint_objects (frame INTEGER PRIMARY KEY, pixels INTEGER, pixels_size INTEGER, entries BLOB,
    merges_seen INTEGER);
CREATE TABLE result_objects (frame INTEGER PRIMARY KEY, pixels INTEGER, pixels_size INTEGER, entries BLOB,
    merges_seen INTEGER);
CREATE TABLE objects (number INTEGER PRIMARY KEY, id INTEGER, name TEXT, hidden INTEGER, locked INTEGER);
CREATE TABLE reviewed (frame INTEGER PRIMARY KEY);
CREATE TABLE frames (frame INTEGER PRIMARY KEY, digest TEXT, name BLOB);
CREATE TABLE detached (frame INTEGER PRIMARY KEY, digest TEXT, name BLOB, successor TEXT);
COMMIT;
"""

DELETE_UNUSED_BLOBS = """
DELETE FROM blobs WHERE id NOT IN (
    SELECT strokes FROM paint UNION SELECT accepted FROM paint WHERE accepted UNION SELECT pixels FROM scribbles
    UNION SELECT pixels FROM selections UNION SELECT pixels FROM results
    UNION SELECT pixels FROM paint_objects UNION SELECT pixels FROM result_objects)
"""


def format_of(database: sqlite3.Connection, path: Path) -> int:
    """The format of the file at `path`, if it is a project that this release can read."""
    version = ask(database, "PRAGMA user_version")
    if ask(database, "PRAGMA application_id") != APPLICATION_ID or version < 1:
        raise LabelPropError(f"{path} is not a LabelProp project")
    if version > FORMAT:
        raise LabelPropError(
            f"{path} has format {version}, from a newer LabelProp. "
            f"This one reads up to format {FORMAT}; update it to open the project."
        )
    return version


def _json(value: object) -> str:
    return json.dumps(value, default=lambda part: asdict(part) if is_dataclass(type(part)) else sorted(part))


def _put(database: sqlite3.Connection, table: str, *row: object) -> None:
    database.execute(f"INSERT OR REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", row)


def write(database: sqlite3.Connection, key: Key, value: Any) -> None:
    table, frame = key
    if table == "paint":
        write(database, ("scribbles", frame), value and value.scribbles)
        write(database, ("selections", frame), value and value.selections)
        write(database, ("paint_objects", frame), value and value.objects)
    if table == "results":
        write(database, ("result_objects", frame), value and value.objects)
    if key == DETACHED:
        for each in ("detached", *_PAINT_TABLES):
            database.execute(f"DELETE FROM {each} WHERE frame < 0")
        for number, entry in enumerate(value, -len(value)):
            _put(database, table, number, entry.frame.digest, os.fsencode(entry.frame.name), entry.successor)
            write(database, ("paint", number), entry.paint)
    elif frame is None:
        _put(database, "settings", table, _json(value))
    elif value is None:
        database.execute(f"DELETE FROM {table} WHERE rowid = ?", (frame,))
    else:
        _put(database, table, frame, *_columns(value))


def _columns(value: object) -> tuple[object, ...]:
    match value:
        case Blob():
            return value.id, value.size
        case Paint():
            pixels = *_columns(value.strokes), *(_columns(value.accepted) or (None, None))
            return value.role.value, *pixels, _json(value.areas), value.stamp, value.merges_seen
        case Result():
            summary = value.error, value.class_errors
            return *_columns(value.pixels), value.basis, value.revised, value.merges_seen, *summary
        case ObjectLayer():
            return *_columns(value.pixels), value.entries, value.merges_seen
        case ObjectRecord():
            return value.id, value.name, value.hidden, value.locked
        case FrameRecord():
            return value.digest, os.fsencode(value.name)  # a file's name need not be valid UTF-8
    return ()


def read_settings(database: sqlite3.Connection) -> dict[str, Any]:
    return {name: json.loads(value) for name, value in database.execute("SELECT * FROM settings")}


def source_record(fields: dict[str, Any]) -> SourceRecord:
    return SourceRecord(**{**fields, "size": tuple(fields["size"])})


def read(database: sqlite3.Connection, saved_blob: Callable[[int, int], Blob]) -> Contents:
    """Every record. `saved_blob` makes a blob of an id and a size in bytes."""
    settings = read_settings(database)
    contents = Contents(source_record(settings["source"]), Identity(**settings["identity"]))
    if listed := settings.get("class_list"):
        contents.class_list = ClassRecord(
            tuple(LabelClass(**{**entry, "colour": tuple(entry["colour"])}) for entry in listed["classes"]),
            frozenset(listed["locked"]),
            frozenset(listed["hidden"]),
            tuple(map(tuple, listed["merges"])),
        )
    if edits := settings.get("cut_edits"):
        contents.cut_edits = CutEdits(frozenset(edits["added"]), frozenset(edits["removed"]))
    if found := settings.get("found_cuts"):
        contents.found_cuts = FoundCuts(frozenset(found["frames"]), found["complete"])

    blob = cache(saved_blob)  # a copied keyframe shares its blobs

    scribbles, selections = (
        {frame: blob(*pixels) for frame, *pixels in database.execute(f"SELECT * FROM {table}")}
        for table in ("scribbles", "selections")
    )
    paint_objects, result_objects = (
        {row[0]: ObjectLayer(blob(*row[1:3]), *row[3:]) for row in database.execute(f"SELECT * FROM {table}")}
        for table in ("paint_objects", "result_objects")
    )
    for number, object_id, name, hidden, locked in database.execute("SELECT * FROM objects"):
        contents.objects[number] = ObjectRecord(object_id, name, bool(hidden), bool(locked))
    for row in database.execute("SELECT * FROM paint"):
        frame, role, strokes, size, accepted, accepted_size, areas, stamp, merges_seen = row
        layers = blob(strokes, size), accepted and blob(accepted, accepted_size)
        by_class = {int(class_id): area for class_id, area in json.loads(areas).items()}
        contents.paint[frame] = Paint(
            Role(role),
            *layers,
            by_class,
            stamp,
            merges_seen,
            scribbles.get(frame),
            selections.get(frame),
            paint_objects.get(frame),
        )
    contents.detached = tuple(
        DetachedPaint(contents.paint.pop(number), FrameRecord(digest, os.fsdecode(name)), successor)
        for number, digest, name, successor in database.execute("SELECT * FROM detached ORDER BY frame")
    )
    for frame, blob_id, size, basis, *rest in database.execute("SELECT * FROM results"):
        result = Result(saved_blob(blob_id, size), sys.intern(basis), *rest)
        contents.results[frame] = replace(result, objects=result_objects[frame]) if frame in result_objects else result
    contents.reviewed = {frame: True for (frame,) in database.execute("SELECT * FROM reviewed")}
    for frame, digest, name in database.execute("SELECT * FROM frames"):
        contents.frames[frame] = FrameRecord(digest, os.fsdecode(name))
    return contents
