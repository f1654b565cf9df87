"""Where projects go by default, and finding a source's project again."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from ..media import Source
from ..runtime.folders import data_folder

SUFFIX = ".labelprop"


def _default_paths(source: Source) -> Iterator[Path]:
    name = f"{source.path.resolve().stem[:40] if source.path else 'frames'}-{source.fingerprint[:16]}"
    return (data_folder() / "projects" / f"{name}{f'-{n}' if n > 1 else ''}{SUFFIX}" for n in count(1))


def unused_path(source: Source) -> Path:
    return next(path for path in _default_paths(source) if not path.exists())


def _pointers(source: Source) -> list[Path]:
    """Files that name the source's project: one known by the source's content, one by its place."""
    names = [source.fingerprint[:32]]
    if source.path:
        names.append(hashlib.sha256(os.fsencode(source.path.resolve())).hexdigest()[:32])
    return [data_folder() / "sources" / name for name in names]


def remember(source: Source, project_path: Path) -> None:
    for pointer in _pointers(source):
        with suppress(OSError):  # the project itself matters more, and may be on a disk that is not full
            pointer.parent.mkdir(parents=True, exist_ok=True)
            partial = pointer.with_suffix(".partial")
            partial.write_bytes(os.fsencode(project_path))
            partial.replace(pointer)


def find_project(source: Source) -> Path | None:
    """The project last used with this content or, failing that, with whatever was at this place."""
    by_content, *by_place = (
        Path(os.fsdecode(pointer.read_bytes())) if pointer.is_file() else None for pointer in _pointers(source)
    )
    return next(
        (path for path in (by_content, next(_default_paths(source)), *by_place) if path and path.is_file()), None
    )
