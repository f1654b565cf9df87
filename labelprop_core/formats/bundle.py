"""The files that a user hands over: a folder, one file, or a zip archive, which is read in place."""

import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, Any

from ..runtime.errors import LabelPropError
from .class_files import parse_classes
from .class_list import ClassList
from .text import MAX_LIST_BYTES, parse_json, read_at_most

MAX_FILES = 1_000_000
MAX_UNPACKED_BYTES = 256 << 30
MAX_JSON_BYTES = 256 << 20
MANIFEST = "manifest.json"
CLASS_FILES = ("classes.json", "classes.csv", "labelmap.txt", "label_colors.txt", "labels.txt", "data.yaml")
_LOSSLESS = {".png", ".bmp", ".tif", ".tiff"}
_LOSSY = {".jpg", ".jpeg"}


def is_litter(name: str) -> bool:
    """Whether an operating system left this file or folder behind."""
    return name.startswith("._") or name.lower() in (".ds_store", "thumbs.db", "desktop.ini", "__macosx")


class Bundle:
    """Any thread may read it. Where the top folder holds masks, the folders below it are not part of the bundle."""

    def __init__(self, path: Path) -> None:
        self.path, self._root = path, path
        self._archive: zipfile.ZipFile | None = None
        self._members: dict[PurePosixPath, zipfile.ZipInfo] = {}
        if path.is_dir():
            files = self._walk()
        elif not path.is_file():
            raise LabelPropError(f"{path}: there is no such file or folder")
        elif path.suffix.lower() == ".zip":
            files = self._list_archive()
        else:
            self._root = path.parent
            files = [PurePosixPath(name) for name in {path.name, *CLASS_FILES} if (path.parent / name).is_file()]
        self.files = sorted(files)
        self._by_lower_name = {str(file).lower(): file for file in self.files}

    def _walk(self) -> list[PurePosixPath]:
        files: list[PurePosixPath] = []
        for folder, folders, names in os.walk(self.path):
            place = PurePosixPath(Path(folder).relative_to(self.path).as_posix())
            files += [place / name for name in names if _is_wanted(name)]
            if len(files) > MAX_FILES:
                raise LabelPropError(f"{self.path} holds more than the limit of {MAX_FILES:,} files")
            folders[:] = [] if not place.parts and _holds_masks(files) else filter(_is_wanted, folders)
        return files

    def _list_archive(self) -> list[PurePosixPath]:
        with _reading(self.path):
            self._archive = zipfile.ZipFile(self.path)
        members = self._archive.infolist()
        if len(members) > MAX_FILES or sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
            self.close()
            raise LabelPropError(
                f"{self.path} unpacks to more than {MAX_FILES:,} files or {MAX_UNPACKED_BYTES >> 30} GB"
            )
        for member in members:
            name = PurePosixPath(member.filename.replace("\\", "/").lstrip("/"))
            if not member.is_dir() and all(map(_is_wanted, name.parts)):
                self._members[name] = member
        top = [name for name in self._members if len(name.parts) == 1]
        return top if _holds_masks(top) else list(self._members)

    def describe(self, file: PurePosixPath) -> str:
        return str(self._root / file)

    @contextmanager
    def open(self, file: PurePosixPath) -> Iterator[IO[bytes]]:
        with (
            _reading(self.describe(file)),
            self._archive.open(self._members[file]) if self._archive else (self._root / file).open("rb") as opened,
        ):
            yield opened

    def read(self, file: PurePosixPath, limit: int) -> bytes:
        with self.open(file) as opened:
            return read_at_most(opened, limit, self.describe(file))

    def json(self, file: PurePosixPath) -> Any:
        return parse_json(self.read(file, MAX_JSON_BYTES), self.describe(file))

    @cached_property
    def images(self) -> list[PurePosixPath]:
        """The files that may be masks. JPEGs are taken for frames, unless there is nothing else."""
        lossless, lossy = ([f for f in self.files if f.suffix.lower() in kind] for kind in (_LOSSLESS, _LOSSY))
        return lossless or lossy

    @cached_property
    def documents(self) -> list[PurePosixPath]:
        """The JSON files that may hold annotations."""
        return [f for f in self.files if f.suffix.lower() == ".json" and f.name not in (MANIFEST, *CLASS_FILES)]

    def nearest(self, file: PurePosixPath, *names: str) -> PurePosixPath | None:
        """The closest file with one of these names, beside `file` or above it."""
        wanted = (str(folder / name).lower() for folder in file.parents for name in names)
        return next((self._by_lower_name[name] for name in wanted if name in self._by_lower_name), None)

    def classes_near(self, file: PurePosixPath, *names: str) -> ClassList | None:
        listing = self.nearest(file, *names, *CLASS_FILES)
        return parse_classes(self.read(listing, MAX_LIST_BYTES), self.describe(listing)) if listing else None

    def close(self) -> None:
        if self._archive:
            self._archive.close()


def _is_wanted(name: str) -> bool:
    return not name.startswith(".") and not is_litter(name)


def _holds_masks(files: list[PurePosixPath]) -> bool:
    return any(file.suffix.lower() in _LOSSLESS for file in files)


@contextmanager
def _reading(what: object) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise LabelPropError(f"{what} cannot be read: {getattr(error, 'strerror', None) or error}") from error
