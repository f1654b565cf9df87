"""An export's folder. Files are written aside and moved into place together, when all of them are there."""

import json
import shutil
import uuid
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO, Self

from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from .bundle import LEDGER, MANIFEST, is_litter

_PARTIAL = ".labelprop-partial-"


class Output:
    """Any thread may write. Leaving the `with` block without `commit` leaves the folder as it was."""

    def __init__(self, folder: Path, inputs: Collection[Path] = ()) -> None:
        self.folder, self._inputs = folder, [path.resolve() for path in inputs]
        self._partial = folder / f"{_PARTIAL}{uuid.uuid4().hex[:8]}"
        self._new = self._partial / "new"
        self._checksums: dict[str, int] = {}
        self._made_folders = {PurePosixPath()}
        self._created: list[Path] = []
        self.empty_folders: list[str] = []  # top-level folders that must exist, even if nothing is written there

    def begin(self, entries: Collection[str]) -> None:
        """Refuse now, before the long work, if these top-level names cannot be written."""
        with self._writing():
            if self.folder.exists() and not self.folder.is_dir():
                raise LabelPropError(f"{self.folder} is a file, not a folder")
            self._replaced(entries)
            self._created = [folder for folder in (self.folder, *self.folder.parents) if not folder.exists()]
            self.folder.mkdir(parents=True, exist_ok=True)
            for abandoned in list(self.folder.glob(f"{_PARTIAL}*")):
                # If its export is still running, the renaming makes that one fail, so the two never mix.
                shutil.rmtree(abandoned.rename(f"{abandoned}-old"), ignore_errors=True)
            self._new.mkdir(parents=True)

    def write(self, name: str, data: bytes) -> str:
        with self._writing():
            self._place(name).write_bytes(data)
        self._checksums[name] = zlib.crc32(data)
        return name

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        """For a file that is too large to build in memory."""
        with self._writing():
            with self._place(name).open("wb") as file:
                yield file
            self._checksums[name] = checksum_of(self._place(name))

    def write_json(self, name: str, head: Mapping[str, object], lists: Mapping[str, Iterable[str]]) -> None:
        """A JSON object whose long lists arrive item by item, already encoded. Each item gets a line."""
        with self.open(name) as file:
            file.write(json.dumps(head).removesuffix("}").encode())
            for key, items in lists.items():
                file.write(f',\n"{key}": ['.encode())
                file.writelines(f"{',' * bool(number)}\n{item}".encode() for number, item in enumerate(items))
                file.write(b"\n]")
            file.write(b"}\n")

    def write_archive(self, name: str, entries: Collection[str], control: Control) -> None:
        """A zip of what has been written under these top-level names. Images gain nothing from more compression."""
        members = sorted(member for member in self._checksums if _entry_of(member) in entries)
        with self.open(name) as file, zipfile.ZipFile(file, "w") as archive:
            for done, member in enumerate(members):
                control.advance_to(done / len(members))
                archive.writestr(zipfile.ZipInfo(member), (self._new / member).read_bytes())

    def commit(self) -> None:
        """The manifest is the first to go and the last to arrive, so a folder that has one is whole."""
        new, old = self._new, self._partial / "old"
        entries = set(map(_entry_of, self._checksums))
        with self._writing():
            replaced = self._replaced(entries)
            (new / LEDGER).write_text(json.dumps(self._checksums), "utf-8")
            old.mkdir()
            moves = [(self.folder / name, old / name) for name in sorted(replaced, key=lambda name: name != MANIFEST)]
            moves += [(self.folder / LEDGER, old / LEDGER)] if (self.folder / LEDGER).exists() else []
            arriving = [LEDGER, *sorted(entries, key=lambda name: name == MANIFEST)]
            moves += [(new / name, self.folder / name) for name in arriving]
            done = []
            try:
                for origin, destination in moves:
                    done.append((origin.rename(destination), origin))
            except BaseException:
                for destination, origin in reversed(done):
                    destination.rename(origin)
                raise
            for name in self.empty_folders:
                with suppress(FileExistsError):
                    (self.folder / name).mkdir()
        self._created = []

    def _place(self, name: str) -> Path:
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts:
            raise LabelPropError(f"{name!r} cannot be the name of a file in {self.folder}")
        for folder in reversed(path.parents):
            if folder not in self._made_folders:
                (self._new / folder).mkdir(exist_ok=True)
                self._made_folders.add(folder)
        return self._new / path

    def _replaced(self, entries: Collection[str]) -> list[str]:
        """The top-level names that have to go. They may hold only an earlier export's files, unchanged."""
        earlier = read_ledger(self.folder)
        names = {*entries, *map(_entry_of, earlier)}
        present = [path for path in map(self.folder.joinpath, sorted(names)) if path.exists() or path.is_symlink()]
        for entry in present:
            if any(path.is_relative_to(entry.resolve()) for path in self._inputs):
                raise LabelPropError(f"{entry} is being read, and would be replaced. Choose another folder.")
            for file in entry.rglob("*") if entry.is_dir() and not entry.is_symlink() else [entry]:
                if file.is_symlink() or (file.is_file() and not is_litter(file.name)):
                    written = earlier.get(file.relative_to(self.folder).as_posix())
                    if written is None or not file.is_file() or written != checksum_of(file):
                        cause = "was not written by LabelProp" if written is None else "was changed after its export"
                        raise LabelPropError(f"{file} {cause}, and would be replaced. Choose another folder.")
        return [path.name for path in present]

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise LabelPropError(f"{self.folder} cannot be written: {error.strerror or error}") from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self._partial, ignore_errors=True)
        with suppress(OSError):
            for folder in self._created:
                folder.rmdir()


def read_ledger(folder: Path) -> dict[str, int]:
    """The files of the export in this folder. Without a readable ledger, no file there counts as ours."""
    try:
        ledger = dict(json.loads((folder / LEDGER).read_bytes()))
    except (OSError, ValueError, TypeError, RecursionError):
        return {}
    return {name: ledger[name] for name in ledger if name and not name.startswith((".", "/")) and "\\" not in name}


def _entry_of(name: str) -> str:
    """The top-level name that a file lies under, or is."""
    return name.partition("/")[0]


def checksum_of(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while piece := file.read(1 << 20):
            checksum = zlib.crc32(piece, checksum)
    return checksum
