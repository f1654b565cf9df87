"""Arrays that wait for a second pass over a span."""

import os
import tempfile
from collections.abc import Hashable, Sequence
from functools import cached_property
from threading import Lock
from typing import IO, Any, Self

from numpy.typing import NDArray

from .cache import pack, unpack
from .folders import cache_folder


def _scratch_file() -> IO[bytes]:
    """Beside the cache if possible, since the system's temporary folder is often kept in memory."""
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        return tempfile.TemporaryFile(dir=cache_folder())
    except OSError:
        return tempfile.TemporaryFile()


class Spool:
    """Holds arrays by key: the first few in memory and the rest in a temporary file. Any thread may use it."""

    def __init__(self, memory_bytes: int = 32 << 20) -> None:
        self._room = memory_bytes
        self._held: dict[Hashable, Sequence[NDArray[Any]]] = {}
        self._written: dict[Hashable, tuple[int, int]] = {}  # start and length
        self._lock = Lock()

    @cached_property
    def _file(self) -> IO[bytes]:
        return _scratch_file()

    def __setitem__(self, key: Hashable, arrays: Sequence[NDArray[Any]]) -> None:
        size = sum(array.nbytes for array in arrays)
        with self._lock:
            self._room += sum(array.nbytes for array in self._held.pop(key, ()))
            if size <= self._room:
                self._room -= size
                self._held[key] = arrays
                return
        packed = pack(arrays)
        with self._lock:
            self._written[key] = self._file.seek(0, os.SEEK_END), self._file.write(packed)

    def __getitem__(self, key: Hashable) -> Sequence[NDArray[Any]]:
        with self._lock:
            if key in self._held:
                return self._held[key]
            start, length = self._written[key]
            self._file.seek(start)
            packed = self._file.read(length)
        return unpack(packed)

    def __contains__(self, key: Hashable) -> bool:
        with self._lock:
            return key in self._held or key in self._written

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._held.clear()
        if self._written:
            self._file.close()
