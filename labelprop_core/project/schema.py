"""The tables of a project file, and records as their rows. A change here needs its step in `migrations`."""

import json
import os
import sqlite3
import sys
from collections.abc import Callable, Iterable
from dataclasses import asdict, astuple, is_dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from ..labels.classes import LabelClass
from ..paint.clean_up import CleanUp
from ..runtime.errors import LabelPropError
from .checking import check
from .database import ask
from .records import (
    DETACHED,
    Activity,
    Blob,
    ClassRecord,
    Comment,
    Contents,
    CutEdits,
    DetachedFrame,
    Draft,
    FoundCuts,
    FrameRecord,
    Identity,
    Key,
    LabellerRecord,
    ObjectLayer,
    ObjectRecord,
    Paint,
    Part,
    Proposal,
    Reply,
    Result,
    Review,
    Role,
    SourceRecord,
)

SavedBlob: TypeAlias = Callable[[int, int], Blob]  # makes a blob of an id and a size in bytes

FORMAT = 2
APPLICATION_ID = int.from_bytes(b"LblP")

_OBJECT_TABLES = {"paint": "paint_objects", "results": "result_objects"}
# Detached work is in these tables like any other, under the negative frame number of its `detached` row.
_DETACHABLE = (*_OBJECT_TABLES, *_OBJECT_TABLES.values(), "scribbles", "selections", "clean_ups", "reviews", "drafts")
TABLES = f"""
PRAGMA auto_vacuum = INCREMENTAL;
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE blobs (id INTEGER PRIMARY KEY, crc32 INTEGER, data BLOB);
CREATE TABLE paint (frame INTEGER PRIMARY KEY, role TEXT, strokes INTEGER, strokes_size INTEGER, accepted INTEGER,
    accepted_size INTEGER, areas TEXT, stamp INTEGER, merges_seen INTEGER, author TEXT, time REAL);
CREATE TABLE scribbles (frame INTEGER PRIMARY KEY, pixels INTEGER, pixels_size INTEGER);
CREATE TABLE selections (frame INTEGER PRIMARY KEY, pixels INTEGER, pixels_size INTEGER);
CREATE TABLE results (frame INTEGER PRIMARY KEY, pixels INTEGER, pixels_size INTEGER, basis TEXT, revised REAL,
    merges_seen INTEGER, error REAL, class_errors BLOB);
CREATE TABLE paint_objects (frame INTEGER PRIMARY KEY, pixels INTEGER, pixels_size INTEGER, entries BLOB,
    merges_seen INTEGER);
CREATE TABLE result_objects (frame INTEGER PRIMARY KEY, pixels INTEGER, pixels_size INTEGER, entries BLOB,
    merges_seen INTEGER);
CREATE TABLE clean_ups (frame INTEGER PRIMARY KEY, islands INTEGER, holes INTEGER, smoothing INTEGER);
CREATE TABLE objects (number INTEGER PRIMARY KEY, id INTEGER, name TEXT, hidden INTEGER, locked INTEGER);
CREATE TABLE reviews (frame INTEGER PRIMARY KEY, value TEXT);
CREATE TABLE proposals (frame INTEGER PRIMARY KEY, disputed INTEGER, disputed_size INTEGER, area INTEGER,
    pixels INTEGER, pixels_size INTEGER, basis TEXT, revised REAL, merges_seen INTEGER, error REAL, class_errors BLOB);
CREATE TABLE proposal_objects (frame INTEGER PRIMARY KEY, pixels INTEGER, pixels_size INTEGER, entries BLOB,
    merges_seen INTEGER);
CREATE TABLE drafts (frame INTEGER PRIMARY KEY, pixels INTEGER, pixels_size INTEGER, origin BLOB, stamp INTEGER,
    merges_seen INTEGER);
CREATE TABLE comments (id INTEGER PRIMARY KEY, value TEXT);
CREATE TABLE activity (id INTEGER PRIMARY KEY, value TEXT);
CREATE TABLE frames (frame INTEGER PRIMARY KEY, digest TEXT, name BLOB);
CREATE TABLE detached (frame INTEGER PRIMARY KEY, digest TEXT, name BLOB, successor TEXT);
CREATE TABLE journal (frame INTEGER PRIMARY KEY, entries BLOB);
COMMIT;
"""

DELETE_UNUSED_BLOBS = """
DELETE FROM blobs WHERE id NOT IN (
    SELECT strokes FROM paint UNION SELECT accepted FROM paint WHERE accepted UNION SELECT pixels FROM scribbles
    UNION SELECT pixels FROM selections UNION SELECT pixels FROM results
    UNION SELECT pixels FROM paint_objects UNION SELECT pixels FROM result_objects
    UNION SELECT pixels FROM drafts UNION SELECT pixels FROM proposals
    UNION SELECT disputed FROM proposals WHERE disputed UNION SELECT pixels FROM proposal_objects)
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
    if table in _OBJECT_TABLES:
        write(database, (_OBJECT_TABLES[table], frame), value and value.objects)
    if table == "results":
        write(database, ("clean_ups", frame), value and value.clean_up)
    if table == "proposals":
        write(database, ("proposal_objects", frame), value and value.result.objects)
    if key == DETACHED:
        for each in ("detached", *_DETACHABLE):
            database.execute(f"DELETE FROM {each} WHERE frame < 0")
        for number, entry in enumerate(value, -len(value)):
            _put(database, table, number, entry.frame.digest, os.fsencode(entry.frame.name), entry.successor)
            for name, record in entry.records.items():
                write(database, (name, number), record)
    elif frame is None:
        _put(database, "settings", table, _json(value))
    elif value is None:
        database.execute(f"DELETE FROM {table} WHERE rowid = ?", (frame,))
    else:
        _put(database, table, frame, *_columns(value))


def _columns(value: object) -> tuple[object, ...]:
    match value:
        case bytes():
            return (value,)
        case Blob():
            return value.id, value.size
        case Paint():
            pixels = *_columns(value.strokes), *(_columns(value.accepted) or (None, None))
            made = value.author, value.time
            return value.role.value, *pixels, _json(value.areas), value.stamp, value.merges_seen, *made
        case Proposal():
            return *(_columns(value.disputed) or (None, None)), value.area, *_columns(value.result)
        case Draft():
            return *_columns(value.pixels), os.fsencode(value.origin), value.stamp, value.merges_seen
        case Review() | Comment() | Activity():
            return (_json(value),)
        case Result():
            summary = value.error, value.class_errors
            return *_columns(value.pixels), value.basis, value.revised, value.merges_seen, *summary
        case ObjectLayer():
            return *_columns(value.pixels), value.entries, value.merges_seen
        case CleanUp():
            return astuple(value)
        case ObjectRecord():
            return value.id, value.name, value.hidden, value.locked
        case FrameRecord():
            return value.digest, os.fsencode(value.name)  # a file's name need not be valid UTF-8
    return ()


def read_settings(database: sqlite3.Connection) -> dict[str, Any]:
    return {name: json.loads(value) for name, value in database.execute("SELECT * FROM settings")}


def source_record(fields: dict[str, Any]) -> SourceRecord:
    return SourceRecord(**{**fields, "size": tuple(fields["size"])})


def read(database: sqlite3.Connection, saved_blob: SavedBlob) -> Contents:
    """Every record."""
    settings = read_settings(database)
    contents = Contents(source_record(settings["source"]), Identity(**settings["identity"]))
    if listed := settings.get("class_list"):
        contents.class_list = ClassRecord(
            tuple(LabelClass(**{**entry, "colour": tuple(entry["colour"])}) for entry in listed["classes"]),
            frozenset(listed["locked"]),
            frozenset(listed["hidden"]),
            tuple(map(tuple, listed["merges"])),
            listed.get("is_fixed", False),
            tuple(map(tuple, listed.get("lineage", ()))),
        )
    if edits := settings.get("cut_edits"):
        contents.cut_edits = CutEdits(frozenset(edits["added"]), frozenset(edits["removed"]))
    if found := settings.get("found_cuts"):
        contents.found_cuts = FoundCuts(frozenset(found["frames"]), found["complete"])
    if part := settings.get("part"):
        frames = part["frames"] and tuple(part["frames"])
        contents.part = Part(part["number"], part["count"], frames, tuple(part["classes"]))
    contents.journal = dict(database.execute("SELECT * FROM journal"))
    if labeller := settings.get("labeller"):
        contents.labeller = LabellerRecord(**{**labeller, "classes": tuple(map(tuple, labeller["classes"]))})
    for number, object_id, name, hidden, locked in database.execute("SELECT * FROM objects"):
        contents.objects[number] = ObjectRecord(object_id, name, bool(hidden), bool(locked))
    for frame, digest, name in database.execute("SELECT * FROM frames"):
        contents.frames[frame] = FrameRecord(digest, os.fsdecode(name))
    contents.reviews = _read_json(database, "reviews", _review)
    contents.comments = _read_json(database, "comments", _comment)
    contents.activity = _read_json(database, "activity", Activity)
    blob = cache(saved_blob)  # records may share blobs, as a copied keyframe does
    _read_paint(database, contents, blob)
    _read_inferred(database, contents, blob)
    detachable = contents.paint, contents.reviews, contents.results, contents.drafts
    contents.detached = tuple(
        DetachedFrame(FrameRecord(digest, os.fsdecode(name)), successor, *_taken_from(detachable, number))
        for number, digest, name, successor in database.execute("SELECT * FROM detached ORDER BY frame")
    )
    check(contents)
    return contents


def _taken_from(tables: Iterable[dict[int, Any]], number: int) -> list[Any]:
    return [records.pop(number, None) for records in tables]


def _read_json(database: sqlite3.Connection, table: str, record: Callable[..., Any]) -> dict[int, Any]:
    return {key: record(**json.loads(value)) for key, value in database.execute(f"SELECT * FROM {table}")}


def _review(seen: Iterable[int] = (), **fields: Any) -> Review:
    return Review(**fields, seen=tuple(seen))


def _comment(place: list[int] | None, replies: list[dict[str, Any]], **fields: Any) -> Comment:
    pinned = (place[0], place[1]) if place else None
    return Comment(**fields, place=pinned, replies=tuple(Reply(**reply) for reply in replies))


def _object_layers(database: sqlite3.Connection, table: str, blob: SavedBlob) -> dict[int, ObjectLayer]:
    return {row[0]: ObjectLayer(blob(*row[1:3]), *row[3:]) for row in database.execute(f"SELECT * FROM {table}")}


def _read_paint(database: sqlite3.Connection, contents: Contents, blob: SavedBlob) -> None:
    scribbles, selections = (
        {frame: blob(*pixels) for frame, *pixels in database.execute(f"SELECT * FROM {table}")}
        for table in ("scribbles", "selections")
    )
    objects = _object_layers(database, "paint_objects", blob)
    for row in database.execute("SELECT * FROM paint"):
        frame, role, strokes, size, accepted, accepted_size, areas, stamp, merges_seen, author, time = row
        contents.paint[frame] = Paint(
            Role(role),
            blob(strokes, size),
            accepted and blob(accepted, accepted_size),
            {int(class_id): area for class_id, area in json.loads(areas).items()},
            stamp,
            merges_seen,
            scribbles.get(frame),
            selections.get(frame),
            objects.get(frame),
            author,
            time,
        )


def _read_inferred(database: sqlite3.Connection, contents: Contents, blob: SavedBlob) -> None:
    def result(row: list[Any], objects: ObjectLayer | None) -> Result:
        blob_id, size, basis, revised, merges_seen, error, class_errors = row
        return Result(blob(blob_id, size), sys.intern(basis), revised, merges_seen, error, class_errors, objects)

    objects = _object_layers(database, "result_objects", blob)
    for frame, *row in database.execute("SELECT * FROM results"):
        contents.results[frame] = result(row, objects.get(frame))
    for frame, *amounts in database.execute("SELECT * FROM clean_ups"):
        contents.results[frame] = replace(contents.results[frame], clean_up=CleanUp(*amounts))
    objects = _object_layers(database, "proposal_objects", blob)
    for frame, disputed, size, area, *row in database.execute("SELECT * FROM proposals"):
        contents.proposals[frame] = Proposal(result(row, objects.get(frame)), disputed and blob(disputed, size), area)
    for frame, blob_id, size, origin, stamp, merges_seen in database.execute("SELECT * FROM drafts"):
        contents.drafts[frame] = Draft(blob(blob_id, size), os.fsdecode(origin), stamp, merges_seen)
