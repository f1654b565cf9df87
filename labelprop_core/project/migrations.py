"""Bringing a project of an earlier format up to date, one format at a time.

A step works on a temporary copy, and on rows alone: records and `schema` describe the newest format only.
"""

import hashlib
import json
import sqlite3
import uuid
from collections.abc import Callable
from functools import cache

_NO_MATCH = -1  # stands for a stamp or a lineage that nothing has any more


def _derived_id(*parts: object) -> int:
    """Copies of a project get the same id for what they share, and different ids for what was done to each."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:8]) >> 1


def _replace_counted_ids(database: sqlite3.Connection) -> None:
    """Format 1 counted its ids up from 1, so two copies gave one id to different things."""
    blobs = {
        old: _derived_id("blob", old, *content)
        for old, *content in database.execute("SELECT id, crc32, length(data) FROM blobs")
    }
    database.executemany("UPDATE blobs SET id = ? WHERE id = ?", [(new, old) for old, new in blobs.items()])
    database.create_function("new_blob_id", 1, lambda old: blobs.get(old, old))
    database.execute("UPDATE paint SET strokes = new_blob_id(strokes), accepted = new_blob_id(accepted)")
    database.execute("UPDATE scribbles SET pixels = new_blob_id(pixels)")
    database.execute("UPDATE results SET pixels = new_blob_id(pixels)")

    stamps: dict[int | None, int | None] = {None: None, 0: 0}
    lineages: dict[int, int] = {}
    for frame, stamp, lineage, *pixels in database.execute(
        "SELECT frame, stamp, lineage, strokes, accepted FROM paint"
    ).fetchall():
        stamps[stamp] = _derived_id("paint", stamp, frame, *pixels)
        lineages[lineage] = _derived_id("lineage", lineage, frame, *pixels)
        database.execute(
            "UPDATE paint SET stamp = ?, lineage = ? WHERE frame = ?", (stamps[stamp], lineages[lineage], frame)
        )
    results = database.execute("SELECT frame, stamp, pixels, basis FROM results").fetchall()
    stamps.update({stamp: _derived_id("result", stamp, frame, pixels) for frame, stamp, pixels, _ in results})

    @cache
    def new_basis(text: str) -> str:
        before, after, link, touch_ups = json.loads(text)
        return json.dumps(
            [
                stamps.get(before, _NO_MATCH),
                stamps.get(after, _NO_MATCH),
                link and [link[0], *(stamps.get(stamp, _NO_MATCH) for stamp in link[1:])],
                sorted({lineages.get(lineage, _NO_MATCH) for lineage in touch_ups}),
            ]
        )

    database.executemany(
        "UPDATE results SET stamp = ?, basis = ? WHERE frame = ?",
        [(stamps[stamp], new_basis(basis), frame) for frame, stamp, _, basis in results],
    )


def _from_format_1(database: sqlite3.Connection) -> None:
    database.execute("CREATE TABLE scribbles (frame INTEGER PRIMARY KEY, pixels INTEGER, pixels_size INTEGER)")
    database.execute("CREATE TABLE frames (frame INTEGER PRIMARY KEY, digest TEXT, name BLOB)")
    database.execute("CREATE TABLE detached (frame INTEGER PRIMARY KEY, digest TEXT, name BLOB, successor TEXT)")
    settings = {name: json.loads(value) for name, value in database.execute("SELECT * FROM settings")}
    for name, value in settings.items():
        if name.startswith("scribbles/"):
            database.execute("INSERT INTO scribbles VALUES (?, ?, ?)", (int(name.partition("/")[2]), *value))
    database.execute("DELETE FROM settings WHERE name LIKE 'scribbles/%' OR name = 'next_stamp'")
    changed = {
        "source": {**settings["source"], "format_1": True},
        "identity": {"project": uuid.uuid4().hex, "file": uuid.uuid4().hex},
    }
    for name, value in changed.items():
        database.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (name, json.dumps(value)))
    _replace_counted_ids(database)


# The step that leads from each format to the next.
STEPS: dict[int, Callable[[sqlite3.Connection], None]] = {1: _from_format_1}


def migrate(database: sqlite3.Connection, present: int, wanted: int) -> None:
    """Take a database from one format to a later one, in one transaction."""
    with database:
        database.execute("BEGIN")
        for version in range(present, wanted):
            STEPS[version](database)
        database.execute(f"PRAGMA user_version = {wanted}")
