"""Bringing a project of an earlier format up to date, one format at a time.

A step works on a temporary copy, and on rows alone: records and `schema` describe the newest format only.
"""

import hashlib
import json
import sqlite3
import uuid
from collections.abc import Callable

_NO_MATCH = -1  # stands for a stamp that nothing has any more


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
    for frame, stamp, *pixels in database.execute("SELECT frame, stamp, strokes, accepted FROM paint").fetchall():
        stamps[stamp] = _derived_id("paint", stamp, frame, *pixels)
        database.execute("UPDATE paint SET stamp = ? WHERE frame = ?", (stamps[stamp], frame))
    for frame, basis in database.execute("SELECT frame, basis FROM results").fetchall():
        if fields := json.loads(basis):
            fields[:2] = (stamps.get(stamp, _NO_MATCH) for stamp in fields[:2])
            database.execute("UPDATE results SET basis = ? WHERE frame = ?", (json.dumps(fields), frame))


def _reduce_bases(database: sqlite3.Connection) -> None:
    """Leave of each basis its keyframes' stamps and the frame that its group went on from, or null if it is stale.

    `format_1.with_present_bases` does the rest, which takes knowing the keyframes.
    """
    stroke_series = {series for (series,) in database.execute("SELECT lineage FROM paint")}
    paint, results = (dict(database.execute(f"SELECT frame, stamp FROM {table}")) for table in ("paint", "results"))
    for frame, basis in database.execute("SELECT frame, basis FROM results").fetchall():
        before, after, start, touch_ups = json.loads(basis)
        holds = stroke_series.issuperset(touch_ups) and (
            not start or start[1:] == [results.get(start[0], 0), paint.get(start[0], 0)]
        )
        reduced = [before, after, start and start[0]] if holds else None
        database.execute("UPDATE results SET basis = ? WHERE frame = ?", (json.dumps(reduced), frame))


def _rebuild(database: sqlite3.Connection, table: str, columns: str, values: str) -> None:
    database.execute(f"CREATE TABLE rebuilt (frame INTEGER PRIMARY KEY, {columns})")
    database.execute(f"INSERT INTO rebuilt SELECT frame, {values} FROM {table}")
    database.execute(f"DROP TABLE {table}")
    database.execute(f"ALTER TABLE rebuilt RENAME TO {table}")


def _add_review_tables(database: sqlite3.Connection) -> None:
    database.execute("CREATE TABLE reviews (frame INTEGER PRIMARY KEY, value TEXT)")
    for (frame,) in database.execute("SELECT * FROM reviewed").fetchall():
        review = {"id": _derived_id("review", frame), "author": "", "time": 0, "is_keyframe": None}
        database.execute("INSERT INTO reviews VALUES (?, ?)", (frame, json.dumps(review)))
    database.execute("DROP TABLE reviewed")
    database.execute(
        "CREATE TABLE proposals (frame INTEGER PRIMARY KEY, disputed INTEGER, disputed_size INTEGER, area INTEGER,"
        " pixels INTEGER, pixels_size INTEGER, basis TEXT, revised REAL, merges_seen INTEGER, error REAL,"
        " class_errors BLOB)"
    )
    database.execute(
        "CREATE TABLE drafts (frame INTEGER PRIMARY KEY, pixels INTEGER, pixels_size INTEGER, origin BLOB,"
        " stamp INTEGER, merges_seen INTEGER)"
    )
    database.execute("CREATE TABLE journal (frame INTEGER PRIMARY KEY, entries BLOB)")
    for table in ("comments", "activity"):
        database.execute(f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, value TEXT)")


def _from_format_1(database: sqlite3.Connection) -> None:
    for table in ("scribbles", "selections"):
        database.execute(f"CREATE TABLE {table} (frame INTEGER PRIMARY KEY, pixels INTEGER, pixels_size INTEGER)")
    for table in ("paint_objects", "result_objects", "proposal_objects"):
        columns = "pixels INTEGER, pixels_size INTEGER, entries BLOB, merges_seen INTEGER"
        database.execute(f"CREATE TABLE {table} (frame INTEGER PRIMARY KEY, {columns})")
    database.execute(
        "CREATE TABLE objects (number INTEGER PRIMARY KEY, id INTEGER, name TEXT, hidden INTEGER, locked INTEGER)"
    )
    database.execute("CREATE TABLE frames (frame INTEGER PRIMARY KEY, digest TEXT, name BLOB)")
    database.execute("CREATE TABLE detached (frame INTEGER PRIMARY KEY, digest TEXT, name BLOB, successor TEXT)")
    database.execute(
        "CREATE TABLE clean_ups (frame INTEGER PRIMARY KEY, islands INTEGER, holes INTEGER, smoothing INTEGER)"
    )
    _add_review_tables(database)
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
    _reduce_bases(database)
    _replace_counted_ids(database)
    _rebuild(
        database,
        "paint",
        "role TEXT, strokes INTEGER, strokes_size INTEGER, accepted INTEGER, accepted_size INTEGER, areas TEXT,"
        " stamp INTEGER, merges_seen INTEGER, author TEXT, time REAL",
        "role, strokes, strokes_size, accepted, accepted_size, areas, stamp, merges_seen, '', 0",
    )
    _rebuild(
        database,
        "results",
        "pixels INTEGER, pixels_size INTEGER, basis TEXT, revised REAL, merges_seen INTEGER, error REAL,"
        " class_errors BLOB",
        "pixels, pixels_size, basis, 0, merges_seen, error, class_errors",
    )


# The step that leads from each format to the next.
STEPS: dict[int, Callable[[sqlite3.Connection], None]] = {1: _from_format_1}


def migrate(database: sqlite3.Connection, present: int, wanted: int) -> None:
    """Take a database from one format to a later one, in one transaction."""
    with database:
        database.execute("BEGIN")
        for version in range(present, wanted):
            STEPS[version](database)
        database.execute(f"PRAGMA user_version = {wanted}")
