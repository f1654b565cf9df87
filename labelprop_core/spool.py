"""Arrays that wait for a second pass over a span."""

import tempfile
from collections.abc import Hashable, Sequence
from threading import Lock
from typing import IO, Self

import numpy as np

from .arrays import Array


class Spool:
    """Holds arrays by key: the first few in memory and the rest in a temporary file. Any thread may use it."""

    def __init__(self, memory_bytes: int = 64 << 20) -> None:
        self._room = memory_bytes
        self._held: dict[Hashable, Sequence[Array]] = {}
        self._written: dict[Hashable, tuple[int, int]] = {}
        self._file: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115 - closed by __exit__
        self._lock = Lock()

    def __setitem__(self, key: Hashable, arrays: Sequence[Array]) -> None:
        size = sum(array.nbytes for array in arrays)
        with self._lock:
            self._room += sum(array.nbytes for array in self._held.pop(key, ()))
            if size <= self._room:
                self._room -= size
                self._held[key] = arrays
                return
            self._written[key] = self._file.seek(0, 2), len(arrays)
            for array in arrays:
                np.save(self._file, array)

    def __getitem__(self, key: Hashable) -> Sequence[Array]:
        with self._lock:
            if key in self._held:
                return self._held[key]
            offset, count = self._written[key]
            self._file.seek(offset)
            return [np.load(self._file) for _ in range(count)]

    def __contains__(self, key: Hashable) -> bool:
        with self._lock:
            return key in self._held or key in self._written

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._held.clear()
        self._file.close()
