"""The project's file: opening it safely, saving edits atomically, and reading blobs from any thread."""

import sqlite3
import uuid
import zlib
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from threading import RLock
from typing import Any

import filelock

from ..runtime.errors import LabelPropError
from . import schema
from .errors import NotSaved, ProjectInUse
from .records import Blob, Contents, Key

_FULL_CHECK_BYTES = 256 << 20  # a larger file has its results checked as they are read
_CHECKPOINT_BYTES = 2 << 20
_DELETED_BYTES_PER_SAVE = 4 << 20  # on top of twice what the save adds; freeing pages takes time too
_WRITING = """
PRAGMA busy_timeout = 500;
PRAGMA secure_delete = OFF;
PRAGMA wal_autocheckpoint = 2000;
PRAGMA journal_size_limit = 16000000;
PRAGMA journal_mode = WAL;
"""


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    database = sqlite3.connect(f"{path.as_uri()}?mode={mode}", uri=True, check_same_thread=False)
    database.isolation_level = "IMMEDIATE"
    return database


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The operating system releases this lock when the process ends, however it ends."""
    marker = Path(f"{path}.lock")
    try:
        lock = filelock.FileLock(marker, blocking=False, thread_local=False).acquire()
    except filelock.Timeout:
        raise ProjectInUse(f"{path} is open in another LabelProp window. Close it there first.") from None
    with lock:
        try:
            yield
        finally:
            with suppress(OSError):
                marker.unlink()


@contextmanager
def _new_file(path: Path) -> Iterator[sqlite3.Connection]:
    """A database that appears at `path` only once it is whole."""
    if path.exists():
        raise LabelPropError(f"{path} already exists. Choose another name.")
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(_connect(partial, "rwc")) as database:
            yield database
        for log in ("wal", "shm", "journal"):  # of a deleted namesake: SQLite would replay it into this file
            Path(f"{path}-{log}").unlink(missing_ok=True)
        partial.replace(path)
    except (OSError, sqlite3.Error) as error:
        raise NotSaved(f"Cannot write {path}: {error}") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def create_file(path: Path, records: Mapping[Key, Any]) -> None:
    with _new_file(path) as database:
        database.executescript(schema.TABLES)
        with database:
            for key, value in {**records, ("next_stamp", None): 1}.items():
                schema.write(database, key, value)


class Store:
    """Opens for reading. Nothing in the file changes before `start_writing`."""

    def __init__(self, path: Path, read_only: bool) -> None:
        if not path.is_file():
            raise LabelPropError(f"There is no project at {path}")
        self.path = path
        self.unsaved: dict[Key, Any] = {}
        self._writing = False
        self._logged_bytes = 0
        self._mutex = RLock()
        self._released: deque[int] = deque()
        self._release = self._released.append
        with ExitStack() as held, self._explained():
            if not read_only:
                held.enter_context(_locked(path))
            interrupted = Path(f"{path}-journal").exists()  # killed while opening or closing: SQLite must roll back
            self._database = held.enter_context(closing(_connect(path, "rw" if interrupted else "ro")))
            self._database.execute("BEGIN")  # a reader beside a window sees one moment throughout
            self.contents, next_stamp = self._read()
            self._held = held.pop_all()
        self._stamps = count(next_stamp)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, ValueError, LookupError, TypeError) as error:
            code = getattr(error, "sqlite_errorname", "")
            if code == "SQLITE_NOTADB":
                raise LabelPropError(f"{self.path} is not a LabelProp project, or its start is damaged") from error
            if isinstance(error, OSError | sqlite3.ProgrammingError) or code not in (
                "",
                "SQLITE_CORRUPT",
                "SQLITE_ERROR",
            ):
                raise LabelPropError(f"Cannot use {self.path}: {error}") from error
            raise LabelPropError(f"{self.path} is damaged: {error}") from error

    def _ask(self, query: str, *values: int) -> Any:
        row = self._database.execute(query, values).fetchone()
        return row and row[0]

    def _read(self) -> tuple[Contents, int]:
        if self._ask("PRAGMA application_id") != schema.APPLICATION_ID:
            raise LabelPropError(f"{self.path} is not a LabelProp project")
        if (version := self._ask("PRAGMA user_version")) > schema.FORMAT:
            raise LabelPropError(
                f"{self.path} has format {version}, from a newer LabelProp. "
                f"This one reads up to format {schema.FORMAT}; update it to open the project."
            )
        if self.path.stat().st_size < _FULL_CHECK_BYTES and (verdict := self._ask("PRAGMA quick_check(1)")) != "ok":
            raise ValueError(verdict.splitlines()[-1])
        contents, next_stamp = schema.read(self._database, lambda id_, size: Blob(id_, size, None, self._release))
        for paint in contents.paint.values():
            for blob in paint.blobs:
                self.read(blob)
        return contents, next_stamp

    def start_writing(self) -> None:
        with self._mutex, self._explained():
            self._database.close()
            self._database = self._held.enter_context(closing(_connect(self.path, "rw")))
            self._writing = True
            try:
                self._database.executescript(_WRITING)
            except sqlite3.OperationalError as error:
                # Any other cause, such as a full disk, still lets the project open, so that it can be saved elsewhere.
                if error.sqlite_errorname == "SQLITE_BUSY":
                    raise ProjectInUse(f"{self.path} is being read by another program, such as an export.") from error

    def new_stamp(self) -> int:
        """A number that this project has never used. Any thread may ask."""
        return next(self._stamps)

    def new_blob(self, data: bytes) -> Blob:
        return Blob(self.new_stamp(), len(data), data, self._release)

    def read(self, blob: Blob) -> bytes:
        if (data := blob.unsaved) is not None:
            return data
        with self._explained():
            with self._mutex:
                row = self._database.execute("SELECT crc32, data FROM blobs WHERE id = ?", (blob.id,)).fetchone()
            if row is None or zlib.crc32(row[1]) != row[0]:
                raise ValueError("a frame's labels do not match their checksum")
        return row[1]

    def save(self, durable: bool = True) -> None:
        """Write what is unsaved, all or nothing. It survives a kill; if `durable`, a power cut too."""
        with self._mutex:
            try:
                self._database.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                self._write_unsaved(self._database)
            except sqlite3.Error as error:
                raise NotSaved(
                    f"Cannot save to {self.path}: {error}. Your work is still here: free space or save it elsewhere."
                ) from error
            self._mark_saved()

    def _unsaved_blobs(self) -> set[Blob]:
        return {blob for value in self.unsaved.values() for blob in getattr(value, "blobs", ()) if blob.unsaved}

    def _write_unsaved(self, database: sqlite3.Connection) -> None:
        blobs = self._unsaved_blobs()
        with database:
            allowance = _DELETED_BYTES_PER_SAVE + 2 * sum(blob.size for blob in blobs)
            while self._released and allowance > 0:
                # If this save fails, the blob merely stays until the project is closed.
                blob_id = self._released.popleft()
                allowance -= 4096 + (self._ask("SELECT length(data) FROM blobs WHERE id = ?", blob_id) or 0)
                database.execute("DELETE FROM blobs WHERE id = ?", (blob_id,))
            for blob in blobs:
                data = self.read(blob)
                database.execute("INSERT OR REPLACE INTO blobs VALUES (?, ?, ?)", (blob.id, zlib.crc32(data), data))
            for key, value in {**self.unsaved, ("next_stamp", None): self.new_stamp()}.items():
                schema.write(database, key, value)

    def _mark_saved(self) -> None:
        for blob in self._unsaved_blobs():
            blob.unsaved = None
            self._logged_bytes += blob.size
        self.unsaved.clear()

    def checkpoint(self) -> None:
        """Move the log into the file if it has grown. Workers call this, so that no edit has to wait for it."""
        if self._writing and self._logged_bytes > _CHECKPOINT_BYTES:
            self._logged_bytes = 0
            with suppress(sqlite3.Error), closing(_connect(self.path, "rw")) as database:
                database.execute("PRAGMA wal_checkpoint(PASSIVE)")

    def move_to(self, path: Path) -> None:
        """Go on in a new file that holds everything, the unsaved work included. The old file stays."""
        with self._mutex, ExitStack() as held:
            with _new_file(path) as copy:
                held.enter_context(_locked(path))
                self._database.backup(copy)
                copy.execute("PRAGMA journal_mode = DELETE")
                self._write_unsaved(copy)
            self._mark_saved()
            self.close()
            self.path, self._held = path, held.pop_all()
            self.start_writing()

    def close(self) -> None:
        """Leave one self-contained file, without the blobs that only undo needed."""
        with self._mutex, self._held:
            if self._writing:
                self._writing = False
                with suppress(sqlite3.Error):  # a full disk, or an export still reading: tidying can wait
                    self._database.executescript(
                        f"PRAGMA busy_timeout = 0; {schema.DELETE_UNUSED_BLOBS}; "
                        "PRAGMA incremental_vacuum; PRAGMA journal_mode = DELETE;"
                    )
