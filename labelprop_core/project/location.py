"""Where projects go by default, and finding a source's project again."""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from ..media import Source
from ..runtime.errors import LabelPropError
from ..runtime.folders import data_folder
from . import database, format_1, schema
from .database import SUFFIX
from .errors import ProjectMissing
from .records import Identity


class _Pointer(NamedTuple):
    """The file in which a source was last worked on. `project` and `file` are its `Identity`."""

    path: str
    inode: int
    project: str
    file: str
    written_ns: int


def _default_paths(source: Source, fingerprint: str) -> Iterator[Path]:
    name = f"{source.path.resolve().stem[:40] if source.path else 'frames'}-{fingerprint[:16]}"
    return (data_folder() / "projects" / f"{name}{f'-{n}' if n > 1 else ''}{SUFFIX}" for n in count(1))


def unused_path(source: Source) -> Path:
    return next(path for path in _default_paths(source, source.fingerprint) if not path.exists())


def _pointer_files(source: Source, fingerprint: str, suffix: str) -> list[Path]:
    """One file is known by the source's content, and one, if it has a place, by that."""
    names = [fingerprint[:32]]
    if source.path:
        names.append(hashlib.sha256(os.fsencode(source.path.resolve())).hexdigest()[:32])
    return [data_folder() / "sources" / f"{name}{suffix}" for name in names]


def remember(source: Source, project_path: Path, identity: Identity) -> None:
    """Make this the file that `find_project` finds."""
    with suppress(OSError):  # the project itself matters more, and may be on a disk that is not full
        pointer = _Pointer(
            str(project_path), project_path.stat().st_ino, identity.project, identity.file, time.time_ns()
        )
        for file in _pointer_files(source, source.fingerprint, ".json"):
            file.parent.mkdir(parents=True, exist_ok=True)
            partial = file.with_suffix(".partial")
            partial.write_text(json.dumps(pointer._asdict()))
            partial.replace(file)


def _pointer(source: Source) -> _Pointer | None:
    """The content's pointer before the place's, but of two that lead to copies of one project, the later."""
    pointers = []
    for file in _pointer_files(source, source.fingerprint, ".json"):
        with suppress(OSError, ValueError, TypeError):
            pointers.append(_Pointer(**json.loads(file.read_text())))
    copies = (pointer for pointer in pointers if pointer.project == pointers[0].project)
    return max(copies, key=lambda pointer: pointer.written_ns, default=None)


def _settings(path: Path) -> dict[str, Any]:
    """Nothing, if the file cannot be read: opening it says why."""
    with suppress(LabelPropError), database.explained(path), closing(database.connect_to_read(path)) as file:
        return schema.read_settings(file)
    return {}


def _present_path(pointer: _Pointer) -> Path | None:
    """Where the file is, under its old name or under a new one in the same folder."""
    path = Path(pointer.path)
    if path.is_file():
        return path
    other = database.renamed(path, pointer.inode)
    return other if other and _settings(other).get("identity", {}).get("file") == pointer.file else None


def later_copy(source: Source, project_path: Path, identity: Identity) -> Path | None:
    """The copy of this project in which the source was last worked on, if that is another file."""
    pointer = _pointer(source)
    if pointer is None or pointer.project != identity.project:
        return None
    path = _present_path(pointer)
    has_moved = path is None and pointer.file == identity.file
    return None if has_moved or path == project_path else path or Path(pointer.path)


def are_for_the_same_part(one: Path, other: Path) -> bool:
    """Whether two files of a project are both the whole of it, or both the same part."""
    return bool(_settings(one).get("part") == _settings(other).get("part"))


def find_project(source: Source) -> Path | None:
    """The project last used with this content or, failing that, with whatever was at this place.

    Raises `ProjectMissing` if that file is gone. An earlier copy never stands in for it.
    """
    if pointer := _pointer(source):
        path = _present_path(pointer) or Path(pointer.path)
    elif (default := next(_default_paths(source, source.fingerprint))).is_file():
        path = default
    elif earlier := _format_1_project(source):
        path = earlier
    else:
        return None
    if not path.is_file():
        raise ProjectMissing(
            f"{source.path or 'The source'} was last labelled in {path}, which is no longer there. "
            "Put it back, or open it from where it is now.",
            path,
        )
    return path


def _format_1_project(source: Source) -> Path | None:
    """Pointers of format 1 hold a bare path, and several sources may share the one that is known by content."""
    fingerprint = source.format_1_fingerprint
    by_content, *by_place = (
        Path(os.fsdecode(file.read_bytes())) if file.is_file() else None
        for file in _pointer_files(source, fingerprint, "")
    )
    if by_content is None and (default := next(_default_paths(source, fingerprint))).is_file():
        by_content = default
    if by_content and not _labels_another_source(by_content, source):
        return by_content
    return by_place[0] if by_place else None


def _labels_another_source(path: Path, source: Source) -> bool:
    settings = _settings(path)
    if "source" not in settings:
        return False
    record = schema.source_record(settings["source"])
    if "identity" in settings and not record.format_1:
        return record.fingerprint != source.fingerprint
    return not format_1.is_labelled_source(record, source, path)
