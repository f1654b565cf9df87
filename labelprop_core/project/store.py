"""The project's file: opening it safely, saving edits atomically, and reading blobs from any thread."""

import sqlite3
import time
import zlib
from collections import deque
from collections.abc import Mapping
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from threading import RLock
from typing import Any

from ..runtime.errors import LabelPropError
from . import database, migrations, schema
from .database import ask
from .errors import NotSaved
from .records import Blob, Contents, Key, blobs_of, new_id

_FULL_CHECK_BYTES = 256 << 20  # a larger file has its results checked as they are read
_DELETED_BYTES_PER_SAVE = 4 << 20  # on top of twice what the save adds; freeing pages takes time too
# Each save waits for the disk several times, so a propagation's results are saved in batches.
_BATCH_BYTES = 2 << 20
_BATCH_SECONDS = 1.0
_MOVED = "SQLITE_READONLY_DBMOVED"


def create_file(path: Path, records: Mapping[Key, Any]) -> None:
    with database.new_file(path) as file:
        file.executescript(schema.TABLES)
        with file:
            for key, value in records.items():
                schema.write(file, key, value)


class Store:
    """Nothing in the file changes before the first `save`.

    Two kinds of store work from a temporary copy. A read-only one does, so that it sees one moment and never holds up
    a window. One of an earlier format does until its first save, which puts the migrated copy in the file.
    """

    def __init__(self, path: Path, read_only: bool) -> None:
        if not path.is_file():
            raise LabelPropError(f"There is no project at {path}")
        self.path = path
        self.unsaved: dict[Key, Any] = {}
        self.refused = False  # whether the last save failed
        self._in_file = False
        self._saved_at = time.monotonic()
        self._mutex = RLock()
        self._released: deque[int] = deque()
        self._release = self._released.append
        with ExitStack() as on_failure, database.explained(path):
            self._lock = on_failure.enter_context(ExitStack())
            if not read_only:
                self._lock.enter_context(database.locked(path))
            self._database = database.temporary()
            on_failure.callback(lambda: self._database.close())
            self.contents = self._open(read_only)
            on_failure.pop_all()

    def _open(self, read_only: bool) -> Contents:
        with closing(database.connect_to_read(self.path)) as file:
            version = schema.format_of(file, self.path)
            if version < schema.FORMAT:
                database.copy_whole(file, self._database)
                self._check_pages(self._database)
                migrations.migrate(self._database, version, schema.FORMAT)
                contents = self._read_records(self._database)
            elif read_only:
                contents = self._copy_one_moment(file)
            else:
                self._check_pages(file)
                contents = self._read_records(file)
                self._work_in(database.connect_to_write(self.path))
        for blob in blobs_of((*contents.paint.values(), *contents.detached)):
            self.read(blob)
        return contents

    def _check_pages(self, file: sqlite3.Connection) -> None:
        if self.path.stat().st_size < _FULL_CHECK_BYTES and (verdict := ask(file, "PRAGMA quick_check(1)")) != "ok":
            raise ValueError(verdict.splitlines()[-1])

    def _read_records(self, file: sqlite3.Connection) -> Contents:
        with file:
            file.execute("BEGIN")
            return schema.read(file, lambda blob_id, size: Blob(blob_id, size, None, self._release))

    def _copy_one_moment(self, file: sqlite3.Connection) -> Contents:
        """Copy blobs one by one, so that a window can save in between. If it deletes one, take a later moment."""
        self._database.executescript(schema.TABLES)
        tried: set[int] = set()
        while True:
            contents, overtaken = self._read_records(file), False
            with self._database:
                for blob in contents.blobs:
                    if blob.id not in tried:
                        tried.add(blob.id)
                        rows = file.execute("SELECT * FROM blobs WHERE id = ?", (blob.id,)).fetchall()
                        self._database.executemany("INSERT INTO blobs VALUES (?, ?, ?)", rows)
                        overtaken |= not rows
            if not overtaken:
                return contents

    def _work_in(self, file: sqlite3.Connection) -> None:
        self._database.close()
        self._database, self._in_file, self._inode = file, True, self.path.stat().st_ino
        self._data_version = ask(file, "PRAGMA data_version")

    def new_blob(self, data: bytes) -> Blob:
        """Any thread may make one. It is saved with the first record that refers to it."""
        return Blob(new_id(), len(data), data, self._release)

    def read(self, blob: Blob) -> bytes:
        if (data := blob.unsaved) is not None:
            return data
        with database.explained(self.path):
            with self._mutex:
                row = self._database.execute("SELECT crc32, data FROM blobs WHERE id = ?", (blob.id,)).fetchone()
            if row is None or zlib.crc32(row[1]) != row[0]:
                raise ValueError("a frame's labels do not match their checksum")
        return row[1]

    def save(self) -> None:
        """Write what is unsaved, all or nothing. Afterwards the one file holds it, and it survives a power cut."""
        with self._mutex:
            self.refused = True
            try:
                self._write_following_a_rename()
                if not self._in_file:
                    self._write_migrated_copy()
            except (OSError, sqlite3.Error) as error:
                if getattr(error, "sqlite_errorname", "") == _MOVED:
                    reason, remedy = "it was moved, replaced or deleted", "put the file back"
                else:
                    reason, remedy = str(error), "free space"
                raise NotSaved(
                    f"Cannot save to {self.path}: {reason}. Your work is still here: {remedy} or save it elsewhere."
                ) from error
            self._mark_saved()

    def save_full_batch(self) -> None:
        """Save if enough results have gathered, or enough time has passed."""
        waiting = sum(blob.size for blob in self._unsaved_blobs())
        if waiting > _BATCH_BYTES or time.monotonic() - self._saved_at > _BATCH_SECONDS:
            self.save()

    def _write_following_a_rename(self) -> None:
        try:
            self._write(self._database, self.unsaved)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname != _MOVED or not (path := database.renamed(self.path, self._inode)):
                raise
            with ExitStack() as lock:
                lock.enter_context(database.locked(path))
                if ask(self._database, "PRAGMA data_version") != self._data_version:
                    raise  # another window has edited it under its new name
                self._go_on_in(path, lock)
            self._write(self._database, self.unsaved)

    def _write_migrated_copy(self) -> None:
        with ExitStack() as on_failure:
            file = on_failure.enter_context(closing(database.connect_to_write(self.path)))
            database.copy_whole(self._database, file)
            on_failure.pop_all()
        self._work_in(file)

    def _unsaved_blobs(self) -> set[Blob]:
        return {blob for blob in blobs_of(tuple(self.unsaved.values())) if blob.unsaved}

    def _write(self, file: sqlite3.Connection, records: Mapping[Key, Any]) -> None:
        blobs = self._unsaved_blobs()
        with file:
            allowance = _DELETED_BYTES_PER_SAVE + 2 * sum(blob.size for blob in blobs)
            while self._released and allowance > 0:
                # If this save fails, the blob merely stays until the project is closed.
                blob_id = self._released.popleft()
                allowance -= 4096 + (ask(file, "SELECT length(data) FROM blobs WHERE id = ?", blob_id) or 0)
                file.execute("DELETE FROM blobs WHERE id = ?", (blob_id,))
            for blob in blobs:
                data = self.read(blob)
                file.execute("INSERT OR REPLACE INTO blobs VALUES (?, ?, ?)", (blob.id, zlib.crc32(data), data))
            for key, value in records.items():
                schema.write(file, key, value)

    def _mark_saved(self) -> None:
        for blob in self._unsaved_blobs():
            blob.unsaved = None
        self.unsaved.clear()
        self.refused, self._saved_at = False, time.monotonic()

    def move_to(self, path: Path, records: Mapping[Key, Any]) -> None:
        """Go on in a new file that holds everything, the unsaved work and these records too. The old file stays."""
        with self._mutex, ExitStack() as lock:
            with database.new_file(path) as copy:
                if path != self.path:  # it may have been deleted
                    lock.enter_context(database.locked(path))
                database.copy_whole(self._database, copy)
                self._write(copy, {**self.unsaved, **records})
            with database.explained(path):
                self._go_on_in(path, lock, tidy=True)
            self._mark_saved()
            self.contents.update(records)

    def _go_on_in(self, path: Path, lock: ExitStack, tidy: bool = False) -> None:
        file = database.connect_to_write(path)
        if tidy:
            self._tidy()
        if path != self.path:
            self._lock.close()
            self.path, self._lock = path, lock.pop_all()
        self._work_in(file)

    def _tidy(self) -> None:
        """Give back the space of the blobs that only undo needed."""
        if self._in_file:
            with suppress(sqlite3.Error):  # on a full disk, tidying can wait
                self._database.executescript(f"{schema.DELETE_UNUSED_BLOBS}; PRAGMA incremental_vacuum;")

    def close(self, tidy: bool = True) -> None:
        """Without `tidy`, closing does not write to the file."""
        with self._mutex, self._lock, closing(self._database):
            if tidy:
                self._tidy()
