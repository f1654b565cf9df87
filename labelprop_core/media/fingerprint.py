"""Recognising files by their content, and noticing when one is overwritten."""

import hashlib
import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..runtime.errors import LabelPropError
from ..runtime.parallel import parallel_map

_FILES_PER_ENTRY = 256
_SLOW_BYTES = 2_000_000_000
_COARSEST_CLOCK_NS = 2_000_000_000  # FAT's: a file this young can change again and keep its times


class SourceOverwritten(LabelPropError):
    """A file of the source no longer holds what it held when the source was opened."""


class FileStamp(NamedTuple):
    """What the file system says about a file. Writing to the file changes it."""

    size: int
    inode: int
    modified_ns: int
    changed_ns: int

    @classmethod
    def of(cls, path: Path) -> "FileStamp":
        status = path.stat()
        return cls(status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)


def hash_file(path: Path) -> bytes:
    """The SHA-256 digest of all of a file."""
    with path.open("rb", buffering=0) as file:
        return hashlib.file_digest(file, "sha256").digest()


def sample_file(path: Path, pieces: int = 64, piece_bytes: int = 1 << 16) -> bytes:
    """A digest of the file's length and of evenly spread pieces, both ends included. A small file is read whole."""
    with path.open("rb", buffering=0) as file:
        length = file.seek(0, 2)
        digest = hashlib.sha256(str(length).encode())
        pieces = min(pieces, length // piece_bytes + 2)
        for piece in range(pieces):
            file.seek(max(0, length - piece_bytes) * piece // (pieces - 1))
            digest.update(file.read(piece_bytes))
    return digest.digest()


class WatchedFile:
    """A file whose content must stay as it is now. Any thread may use it."""

    __slots__ = ("_overwritten", "known_digest", "path", "read_digest", "stamp")

    def __init__(self, path: Path) -> None:
        self.path, self.stamp = path, FileStamp.of(path)
        self.read_digest: Callable[[Path], bytes] = hash_file
        self.known_digest: bytes | None = None
        self._overwritten = False

    def digest(self) -> bytes:
        """The digest of the content that the file had at first."""
        if self.known_digest is None:
            try:
                found = self.read_digest(self.path)
            except OSError as error:
                raise LabelPropError(f"{self.path} cannot be read: {error.strerror}") from error
            self.check()
            self.known_digest = found
        return self.known_digest

    def check(self) -> None:
        """Raise `SourceOverwritten` if the file has other content now. New times or permissions alone are no change."""
        try:
            stamp = FileStamp.of(self.path)
            if stamp != self.stamp and not self._overwritten:
                comparable = stamp.size == self.stamp.size and self.known_digest is not None
                if comparable and self.read_digest(self.path) == self.known_digest:
                    self.stamp = stamp
                else:
                    self._overwritten = True
        except OSError:
            pass  # a file that is gone yields no other pictures, and reading it names the cause
        if self._overwritten:
            raise SourceOverwritten(f"{self.path} was overwritten while it was open. Open the source again.")


def remembered_digests(files: Sequence[WatchedFile], notice: Callable[[str], None]) -> list[bytes]:
    """The files' digests. The cache holds them by path and stamp, so a file is read once until it changes."""
    from ..runtime.cache import ArrayCache

    total = sum(file.stamp.size for file in files)
    explain_wait = cache(partial(notice, f"The source has {total / 1e9:.1f} GB, which are read once to recognise it."))

    def read(group: Sequence[WatchedFile]) -> NDArray[np.uint8]:
        if total > _SLOW_BYTES:
            explain_wait()
        return np.frombuffer(b"".join(parallel_map(WatchedFile.digest, group)), np.uint8).reshape(len(group), -1)

    remembered, digests = ArrayCache(), []
    for start in range(0, len(files), _FILES_PER_ENTRY):
        group = files[start : start + _FILES_PER_ENTRY]
        stamps = [(str(file.path.absolute()), *file.stamp) for file in group]
        key = hashlib.sha256(ascii(stamps).encode()).hexdigest()
        young = any(abs(time.time_ns() - file.stamp.modified_ns) < _COARSEST_CLOCK_NS for file in group)
        rows = read(group) if young else remembered.get(f"{key[:32]}-digests", partial(read, group))
        for file, row in zip(group, rows, strict=True):
            file.known_digest = row.tobytes()
            digests.append(file.known_digest)
    return digests
