"""A bounded folder of arrays that can always be computed again."""

import json
import os
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import zstandard
from numpy.typing import NDArray

from .folders import cache_folder

LIMIT_BYTES = 4 << 30
_QUICKEST, _QUICK = -20, 1  # zstd's levels. The first finds only long runs, as in labels.
_SUFFIX = ".motion"


def pack(arrays: Sequence[NDArray[Any]], level: int = _QUICKEST) -> bytes:
    """A line of JSON, then the data. `np.load` parses with `ast`, which in Python 3.11 fails on two threads at once."""
    layouts = [(array.dtype.str, array.shape) for array in arrays]
    plain = b"".join([json.dumps(layouts).encode(), b"\n", *(array.tobytes() for array in arrays)])
    return zstandard.ZstdCompressor(level=level, write_checksum=True).compress(plain)


def unpack(packed: bytes) -> list[NDArray[Any]]:
    plain = BytesIO(zstandard.decompress(packed))
    arrays = [np.empty(shape, kind) for kind, shape in json.loads(plain.readline())]
    for array in arrays:
        plain.readinto(array.reshape(-1).view(np.uint8).data)
    return arrays


class ArrayCache:
    """Shared by threads and processes. A damaged entry or a full disk costs time, never the job.

    It is plain files because `diskcache` takes 1.6 ms an entry where this takes 0.15, which is 6% of `fused`.
    """

    def __init__(self, folder: Path | None = None, limit_bytes: int | None = None) -> None:
        self._folder = folder or cache_folder()
        self._limit = self._written_since_trim = limit_bytes or LIMIT_BYTES

    def get(self, key: str, compute: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        return self.get_several(key, lambda: [compute()])[0]

    def get_several(self, key: str, compute: Callable[[], Sequence[NDArray[Any]]]) -> Sequence[NDArray[Any]]:
        if (arrays := self.find(key)) is None:
            self.put(key, arrays := compute())
        return arrays

    def find(self, key: str) -> Sequence[NDArray[Any]] | None:
        path = self._folder / f"{key}{_SUFFIX}"
        with suppress(OSError, ValueError, zstandard.ZstdError):
            arrays = unpack(path.read_bytes())
            os.utime(path)
            return arrays
        return None

    def put(self, key: str, arrays: Sequence[NDArray[Any]]) -> None:
        with suppress(OSError):
            self._write(self._folder / f"{key}{_SUFFIX}", arrays)

    def _write(self, path: Path, arrays: Sequence[NDArray[Any]]) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        if self._written_since_trim > self._limit // 20:
            self._written_since_trim = 0
            self._trim()
        partial = path.with_stem(uuid.uuid4().hex)
        self._written_since_trim += partial.write_bytes(pack(arrays, _QUICK))
        partial.replace(path)

    def _trim(self) -> None:
        """Drop the least recently used entries, leaving room for what is written until the next trim."""
        entries = [(path.stat(), path) for path in self._folder.glob(f"*{_SUFFIX}")]
        kept = 0
        for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
            kept += status.st_size
            if kept > self._limit * 0.9:
                path.unlink(missing_ok=True)
