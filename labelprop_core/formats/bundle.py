"""The files that a user hands over: a folder, one file, or a zip archive, which is read in place."""

import lzma
import os
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath
from typing import IO, Any, Self

from ..runtime.errors import LabelPropError
from .class_files import CLASS_FILES, parse_classes
from .legend import Legend
from .text import MAX_LIST_BYTES, parse_json, read_at_most

MAX_FILES = 1_000_000
MAX_UNPACKED_BYTES = 256 << 30
MAX_DOCUMENT_BYTES = 256 << 20
MANIFEST = "manifest.json"
LEDGER = ".labelprop-export.json"  # the checksum of each file that the export in its folder wrote
USUAL_MASKS = {".png", ".bmp", ".tif", ".tiff", ".pgm", ".pbm"}
IMAGE_SUFFIXES = USUAL_MASKS | {".gif", ".jpg", ".jpeg", ".webp", ".ppm", ".pnm"}
ARCHIVE_DAMAGE = (EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
_OUTER_FOLDERS = 3  # as in panoptic_maps/train/0001
_LISTS = {name.lower() for name in CLASS_FILES}


def is_litter(name: str) -> bool:
    """Whether an operating system left this file or folder behind."""
    return name.startswith("._") or name.lower() in (".ds_store", "thumbs.db", "desktop.ini", "__macosx")


class OpenFiles(ABC):
    """What reads from a bundle when it is asked, until it is closed."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Bundle:
    """Any thread may read it. Where the top folder holds masks, the folders below it are not part of the bundle."""

    def __init__(self, path: Path, frames: Path | None = None, *, as_drafts: bool = False) -> None:
        """`frames` is the source, which is left out if it is a folder below `path`. In drafts, scores are read."""
        path = path.parent if path.name == MANIFEST and path.is_file() else path
        self.path, self._root, self.as_drafts = path, path, as_drafts
        self._frames = frames.resolve() if frames else None
        self.source_name = self._frames and (self._frames.name if self._frames.is_dir() else self._frames.stem)
        self.source_is_video = bool(self._frames and self._frames.is_file())
        self.json = lru_cache(1)(self._json)  # several readers look at a document in turn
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
            files = [
                PurePosixPath(name) for name in {path.name, LEDGER, *CLASS_FILES} if (path.parent / name).is_file()
            ]
            if path.suffix.lower() == ".json":  # a panoptic file's masks lie in the folder that has its name
                masks = path.with_suffix("").rglob("[!.]*.png") if path.stem.startswith("panoptic") else ()
                files += [PurePosixPath(mask.relative_to(path.parent).as_posix()) for mask in masks]
        self._exported = self._exported_among(files)
        self._outer_folders = () if self._archive else self._root.resolve().parts[-_OUTER_FOLDERS:]
        self.files = self._preferring_own(sorted(file for file in files if file.name != LEDGER), path)
        self._by_lower_name = {str(file).lower(): file for file in self.files}

    def _walk(self) -> list[PurePosixPath]:
        files: list[PurePosixPath] = []
        for folder, folders, names in os.walk(self.path):
            place = PurePosixPath(Path(folder).relative_to(self.path).as_posix())
            files += [place / name for name in names if _is_wanted(name)]
            if len(files) > MAX_FILES:
                raise LabelPropError(f"{self.path} holds more than the limit of {MAX_FILES:,} files")
            wanted = (name for name in filter(_is_wanted, folders) if Path(folder, name).resolve() != self._frames)
            folders[:] = [] if not place.parts and _holds_masks(files) else wanted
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

    def _exported_among(self, files: list[PurePosixPath]) -> set[PurePosixPath]:
        """The files that an export of ours wrote, and those that were put into its folders since."""
        entries = set()
        for ledger in (file for file in files if file.name == LEDGER):
            with suppress(LabelPropError, TypeError, AttributeError):
                entries |= {ledger.parent / name.partition("/")[0] for name in self.json(ledger)}
        return {file for file in files if entries and not entries.isdisjoint((file, *file.parents))}

    def _preferring_own(self, files: list[PurePosixPath], path: Path) -> list[PurePosixPath]:
        """An export that was written beside the user's masks is no part of them, so a second run reads the same."""
        own = [file for file in files if file not in self._exported]
        if self._root != path:
            return files if PurePosixPath(path.name) in self._exported else own
        is_export = PurePosixPath(MANIFEST) in self._exported
        content = (file for file in own if file.suffix.lower() in {*IMAGE_SUFFIXES, ".json", ".xml"})
        masks = (file for file in content if file.name.lower() not in _LISTS and not (is_export and file.parent.parts))
        return own if self._exported and any(self._may_be_mask(file) for file in masks) else files

    def _may_be_mask(self, file: PurePosixPath) -> bool:
        """Notes and settings are JSON too."""
        if file.suffix.lower() != ".json":
            return True
        with suppress(LabelPropError):
            content = self.json(file)
            first = content[0] if isinstance(content, list) and content else content
            return isinstance(first, dict) and bool(first.keys() & {"shapes", "annotations", "annotator"})
        return False

    def describe(self, file: PurePosixPath) -> str:
        return str(self._root / file)

    def has(self, file: PurePosixPath) -> bool:
        """Whether it can be opened. That holds also for the files beside one that was handed over alone."""
        return file in self._members if self._archive else os.path.isfile(self._root / file)  # noqa: PTH113 - never raises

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

    def _json(self, file: PurePosixPath) -> Any:
        return parse_json(self.read(file, MAX_DOCUMENT_BYTES), self.describe(file))

    def with_suffix(self, *suffixes: str) -> list[PurePosixPath]:
        return [file for file in self.files if file.suffix.lower() in suffixes]

    @cached_property
    def images(self) -> list[PurePosixPath]:
        return self.with_suffix(*IMAGE_SUFFIXES)

    def images_under(self, *folder_names: str) -> list[PurePosixPath]:
        """The images at any depth in a folder that has one of these names."""
        return [file for file in self.images if any(name in file.parent.parts for name in folder_names)]

    def folders_of(self, file: PurePosixPath) -> tuple[str, ...]:
        """The names of the folders that a file lies in. A user may hand over an inner one, so a few above it count."""
        return (*self._outer_folders, *file.parent.parts)

    @cached_property
    def documents(self) -> list[PurePosixPath]:
        """The JSON files that may hold annotations."""
        return [file for file in self.with_suffix(".json") if file.name.lower() not in {MANIFEST, *_LISTS}]

    def nearest(self, file: PurePosixPath, *names: str) -> PurePosixPath | None:
        """The closest file with one of these names, beside `file` or above it. An export's files describe only it."""
        found = (self._by_lower_name.get(str(folder / name).lower()) for folder in file.parents for name in names)
        return next((f for f in found if f and (file in self._exported or f not in self._exported)), None)

    def legend_near(self, file: PurePosixPath, *names: str) -> Legend | None:
        listing = self.nearest(file, *names, *CLASS_FILES)
        return parse_classes(self.read(listing, MAX_LIST_BYTES), self.describe(listing)) if listing else None

    def close(self) -> None:
        self.json.cache_clear()
        if self._archive:
            self._archive.close()


def _is_wanted(name: str) -> bool:
    return name == LEDGER or not (name.startswith(".") or is_litter(name))


def _holds_masks(files: list[PurePosixPath]) -> bool:
    return any(file.suffix.lower() in USUAL_MASKS for file in files)


@contextmanager
def _reading(what: object) -> Iterator[None]:
    try:
        yield
    except (OSError, UnicodeError, *ARCHIVE_DAMAGE) as error:
        raise LabelPropError(f"{what} cannot be read: {getattr(error, 'strerror', None) or error}") from error
