"""NumPy's `.npy` and `.npz` files. Only arrays of numbers are read, so no pickled code ever runs."""

import math
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from threading import Lock
from tokenize import TokenError
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.lib import format as npy

from ..labels.arrays import Array
from ..runtime.errors import LabelPropError
from .bundle import Bundle

ARRAY_SUFFIXES = (".npy", ".npz")
MAX_ARRAY_VALUES = 1 << 28
_ONLY = "array"  # what the one array of a .npy file is called
_PARSING = Lock()  # NumPy parses a header with `ast`, which in Python 3.11 fails on two threads at once


class ArrayHeader(NamedTuple):
    shape: tuple[int, ...]
    kind: str  # NumPy's letter: b, i, u or f for numbers


class ArrayFile:
    """An open file. `headers` has its arrays by name, and none of them has been read."""

    def __init__(self, file: IO[bytes], what: str, is_archive: bool) -> None:
        self._file, self._what = file, what
        self._archive = zipfile.ZipFile(file) if is_archive else None
        members = self._archive.namelist() if self._archive else [f"{_ONLY}.npy"]
        names = [member.removesuffix(".npy") for member in members if member.endswith(".npy")]
        self.headers = {name: self._header(name) for name in names}

    @contextmanager
    def _member(self, name: str) -> Iterator[IO[bytes]]:
        if self._archive:
            with self._archive.open(f"{name}.npy") as member:
                yield member
        else:
            self._file.seek(0)
            yield self._file

    def _header(self, name: str) -> ArrayHeader:
        with self._member(name) as member:
            shape, _, dtype = _read_header(member)
        return ArrayHeader(shape, dtype.kind)

    def checked(self, name: str) -> ArrayHeader:
        """The header of an array that can be read."""
        if name not in self.headers:
            raise LabelPropError(f"{self._what} has no array called {name}")
        header = self.headers[name]
        if header.kind not in "biuf":
            raise LabelPropError(f"{self._what} holds text or pickled objects. Save it as a plain array of numbers.")
        if min(header.shape, default=1) < 1 or math.prod(header.shape) > MAX_ARRAY_VALUES:
            raise LabelPropError(
                f"{self._what} has the shape {header.shape}, but an array holds 1 to {MAX_ARRAY_VALUES:,} values"
            )
        return header

    def __getitem__(self, name: str) -> Array:
        self.checked(name)
        with self._member(name) as member:
            shape, by_column, dtype = _read_header(member)
            data = member.read(math.prod(shape) * dtype.itemsize)
        return np.frombuffer(data, dtype).reshape(shape, order="F" if by_column else "C")


def _read_header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    read = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    with _PARSING:
        return read(file)


@contextmanager
def open_arrays(bundle: Bundle, file: PurePosixPath) -> Iterator[ArrayFile]:
    """What goes wrong in reading the file becomes an error that names it."""
    what = bundle.describe(file)
    try:
        with bundle.open(file) as opened:
            yield ArrayFile(opened, what, file.suffix.lower() == ".npz")
    except (ValueError, TypeError, SyntaxError, OverflowError, TokenError) as error:
        raise LabelPropError(f"{what} is not a valid NumPy file: {error}") from error
