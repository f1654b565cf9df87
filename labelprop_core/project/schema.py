"""The tables of a project file, and records as their rows."""

import json
import sqlite3
from collections.abc import Callable
from dataclasses import asdict, is_dataclass
from functools import cache, lru_cache
from typing import Any

from ..labels.classes import LabelClass
from .records import (
    Basis,
    Blob,
    ClassRecord,
    Contents,
    CutEdits,
    FoundCuts,
    Key,
    Link,
    Paint,
    Result,
    Role,
    SourceRecord,
)

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"LblP")

TABLES = f"""
PRAGMA auto_vacuum = INCREMENTAL;
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE blobs (id INTEGER PRIMARY KEY, crc32 INTEGER, data BLOB);
CREATE TABLE paint (frame INTEGER PRIMARY KEY, role TEXT, strokes INTEGER, strokes_size INTEGER, accepted INTEGER,
    accepted_size INTEGER, areas TEXT, stamp INTEGER, lineage INTEGER, merges_seen INTEGER);
CREATE TABLE results (frame INTEGER PRIMARY KEY, pixels INTEGER, pixels_size INTEGER, basis TEXT, stamp INTEGER,
    merges_seen INTEGER, error REAL, class_errors BLOB);
CREATE TABLE reviewed (frame INTEGER PRIMARY KEY);
COMMIT;
"""

DELETE_UNUSED_BLOBS = """
DELETE FROM blobs WHERE id NOT IN (
    SELECT strokes FROM paint UNION SELECT accepted FROM paint WHERE accepted UNION SELECT pixels FROM results
    UNION SELECT json_extract(value, '$[0]') FROM settings WHERE name LIKE 'scribbles/%')
"""


def _json(value: object) -> str:
    return json.dumps(value, default=lambda part: asdict(part) if is_dataclass(type(part)) else sorted(part))


_basis_json = lru_cache(16)(_json)  # a whole span shares one


def write(database: sqlite3.Connection, key: Key, value: Any) -> None:
    table, frame = key
    row: tuple[object, ...]
    if table == "paint":
        database.execute("DELETE FROM settings WHERE name = ?", (f"scribbles/{frame}",))
        if value and value.scribbles:
            write(database, (f"scribbles/{frame}", None), [value.scribbles.id, value.scribbles.size])
    if frame is None:
        table, row = "settings", (key[0], _json(value))
    elif value is None:
        database.execute(f"DELETE FROM {table} WHERE frame = ?", (frame,))
        return
    elif isinstance(value, Paint):
        accepted = (value.accepted.id, value.accepted.size) if value.accepted else (None, None)
        row = (frame, value.role.value, value.strokes.id, value.strokes.size, *accepted, _json(value.areas))
        row += (value.stamp, value.lineage, value.merges_seen)
    elif isinstance(value, Result):
        row = (frame, value.pixels.id, value.pixels.size, _basis_json(value.basis), value.stamp, value.merges_seen)
        row += (value.error, value.class_errors)
    else:
        row = (frame,)
    database.execute(f"INSERT OR REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", row)


def read(database: sqlite3.Connection, saved_blob: Callable[[int, int], Blob]) -> tuple[Contents, int]:
    """Every record, and the first stamp that has never been used."""
    settings = {name: json.loads(value) for name, value in database.execute("SELECT * FROM settings")}
    contents = Contents(SourceRecord(**{**settings["source"], "size": tuple(settings["source"]["size"])}))
    if listed := settings.get("class_list"):
        contents.class_list = ClassRecord(
            tuple(LabelClass(entry["id"], entry["name"], tuple(entry["colour"])) for entry in listed["classes"]),
            frozenset(listed["locked"]),
            frozenset(listed["hidden"]),
            tuple(map(tuple, listed["merges"])),
        )
    if edits := settings.get("cut_edits"):
        contents.cut_edits = CutEdits(frozenset(edits["added"]), frozenset(edits["removed"]))
    if found := settings.get("found_cuts"):
        contents.found_cuts = FoundCuts(frozenset(found["frames"]), found["complete"])

    blob = cache(saved_blob)  # a copied keyframe shares its blobs

    @cache
    def basis(text: str) -> Basis:
        before, after, link, touch_ups = json.loads(text)
        return Basis(before, after, link and Link(*link), frozenset(touch_ups))

    for row in database.execute("SELECT * FROM paint"):
        frame, role, strokes, size, accepted, accepted_size, areas, stamp, lineage, merges_seen = row
        pixels = blob(strokes, size), accepted and blob(accepted, accepted_size)
        by_class = {int(class_id): area for class_id, area in json.loads(areas).items()}
        scribbles = settings.get(f"scribbles/{frame}")
        contents.paint[frame] = Paint(
            Role(role), *pixels, by_class, stamp, lineage, merges_seen, scribbles and blob(*scribbles)
        )
    for frame, blob_id, size, text, *rest in database.execute("SELECT * FROM results"):
        contents.results[frame] = Result(saved_blob(blob_id, size), basis(text), *rest)
    contents.reviewed = {frame: True for (frame,) in database.execute("SELECT * FROM reviewed")}
    return contents, settings["next_stamp"]
