"""SQLite files: connecting to one, locking it, making and copying it whole, and explaining what goes wrong."""

import os
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

import filelock

from ..runtime.errors import LabelPropError
from .errors import NotSaved, ProjectInUse

SUFFIX = ".labelprop"

# A write-ahead log would keep edits out of the file that backup tools copy, and does not work on network drives.
# EXTRA makes the journal's removal durable too. Without fullfsync, macOS leaves writes in the drive's cache.
_WRITING = """
PRAGMA fullfsync = ON;
PRAGMA synchronous = EXTRA;
PRAGMA secure_delete = OFF;
PRAGMA journal_mode = DELETE;
"""


def uri(path: PurePath, mode: str) -> str:
    """Slashes are escaped too, since SQLite refuses the host in `file://server/share`."""
    return f"file:{quote(os.fsencode(path), safe='')}?mode={mode}"


def _connect(name: str) -> sqlite3.Connection:
    return sqlite3.connect(name, uri=True, check_same_thread=False, isolation_level="IMMEDIATE")


def connect_to_read(path: Path) -> sqlite3.Connection:
    """The file stays as it is, except that SQLite rolls back an edit that a kill left half written."""
    return _connect(uri(path, "rw" if Path(f"{path}-journal").exists() else "ro"))


def connect_to_write(path: Path, create: bool = False) -> sqlite3.Connection:
    database = _connect(uri(path, "rwc" if create else "rw"))
    try:
        database.executescript(_WRITING)
    except sqlite3.Error:
        database.close()
        raise
    return database


def temporary() -> sqlite3.Connection:
    """An empty database on the local disk, which SQLite deletes when it is closed."""
    return _connect("")


def ask(database: sqlite3.Connection, query: str, *values: int) -> Any:
    """The first value that the query gives, or None."""
    row = database.execute(query, values).fetchone()
    return row and row[0]


def copy_whole(original: sqlite3.Connection, target: sqlite3.Connection) -> None:
    """Replace all that `target` holds, in one transaction."""

    def give_up_if_locked(status: int, *_: int) -> None:  # Python would try for ever
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise sqlite3.OperationalError("another program is using the file")

    original.backup(target, progress=give_up_if_locked)
    target.execute("PRAGMA journal_mode = DELETE")  # the original's mode came along


def renamed(path: Path, inode: int) -> Path | None:
    """The project file with this inode in the folder of `path`."""
    with suppress(OSError):
        for other in path.parent.iterdir():
            if other.suffix.lower() == SUFFIX and inode and other.lstat().st_ino == inode:
                return other
    return None


@contextmanager
def locked(path: Path) -> Iterator[None]:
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
def new_file(path: Path) -> Iterator[sqlite3.Connection]:
    """A database that appears at `path` only once it is whole."""
    if path.exists():
        raise LabelPropError(f"{path} already exists. Choose another name.")
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(connect_to_write(partial, create=True)) as database:
            yield database
        for log in ("wal", "shm", "journal"):  # of a deleted namesake: SQLite would replay it into this file
            Path(f"{path}-{log}").unlink(missing_ok=True)
        partial.replace(path)
    except (OSError, sqlite3.Error) as error:
        raise NotSaved(f"Cannot write {path}: {error}") from error
    finally:
        with suppress(OSError):
            partial.unlink()


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong in reading a project file into a `LabelPropError` that names the cause."""
    try:
        yield
    except (OSError, sqlite3.Error, ValueError, LookupError, TypeError) as error:
        code = getattr(error, "sqlite_errorname", "")
        if code == "SQLITE_NOTADB":
            raise LabelPropError(f"{path} is not a LabelProp project, or its start is damaged") from error
        if isinstance(error, OSError | sqlite3.ProgrammingError) or code not in ("", "SQLITE_CORRUPT", "SQLITE_ERROR"):
            raise LabelPropError(f"Cannot use {path}: {error}") from error
        raise LabelPropError(f"{path} is damaged: {error}") from error
