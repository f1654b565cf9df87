"""Splitting a project into parts, by frames or by classes."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from ...runtime.control import Control
from ...runtime.errors import LabelPropError
from ..database import SUFFIX
from ..records import IDENTITY, SOURCE, Contents, Identity, Part, SourceRecord
from ..snapshot import Snapshot
from ..store import Store, create_file
from .borrowing import borrowed
from .marks import relocated

if TYPE_CHECKING:
    from ..project import Project

MAX_PARTS = 100
_LEEWAY = 0.25  # of a part's length: how far a seam moves to lie on a cut or a keyframe


def _check_count(count: int, most: int, what: str) -> None:
    if not 2 <= count <= min(most, MAX_PARTS):
        limit = f"this project has only {most} {what}" if most < count <= MAX_PARTS else f"it takes 2 to {MAX_PARTS}"
        raise LabelPropError(f"Cannot split into {count} part{'s' * (count != 1)}: {limit}.")


def _seams(now: Snapshot, count: int) -> list[int]:
    length = len(now.source) / count
    seams = []
    for even in (round(number * length) for number in range(1, count)):
        near = ([i for i in frames if abs(i - even) < _LEEWAY * length] for frames in (now.cuts, now.keyframes))
        seams.append(min((abs(index - even), index) for index in next(filter(None, near), [even]))[1])
    return seams


def parts_by_frames(now: Snapshot, count: int = 2, at: Iterable[int] | None = None) -> list[Part]:
    """Parts of about equal length, which meet at a cut or else a keyframe if one is near. Or they begin `at` frames.

    A keyframe on a seam belongs to the parts on both sides.
    """
    length = len(now.source)
    seams = None if at is None else sorted(set(at))
    if outside := [index for index in seams or () if not 0 < index < length]:
        raise LabelPropError(f"A part cannot begin at frame {outside[0]}: choose from frames 1 to {length - 1}.")
    _check_count(count if seams is None else len(seams) + 1, length, "frames")
    edges, shared = [0, *(seams or _seams(now, count)), length], now.layout.keyframe_set - set(now.cuts)
    return [
        Part(number, len(edges) - 1, (first, stop if stop in shared else stop - 1))
        for number, (first, stop) in enumerate(pairwise(edges), 1)
    ]


def parts_by_classes(now: Snapshot, groups: Iterable[Iterable[str] | str]) -> list[Part]:
    """A part for each group of class names, in any letter case, and one for the classes that no group names."""
    rest, parts = {each.name.casefold(): each.name for each in now.classes}, list[tuple[str, ...]]()
    known = set(rest)
    for group in groups:
        names = {name.strip().casefold(): name for name in ([group] if isinstance(group, str) else group)}
        for key, name in names.items():
            if key not in rest:
                raise LabelPropError(
                    f"The class {name!r} is in two parts" if key in known else f"There is no class {name!r}"
                )
        if not names:
            raise LabelPropError("A part needs at least one class")
        parts.append(tuple(rest.pop(key) for key in names))
    parts += [tuple(rest.values())] if rest else []
    _check_count(len(parts), len(known), "classes")
    return [Part(number, len(parts), classes=names) for number, names in enumerate(parts, 1)]


def _contents_of(part: Part, whole: Contents) -> Contents:
    """Each part keeps all the paint, so its frames get the labels that the whole project would give them."""
    contents = replace(whole.copy(), part=part, activity={})
    if part.frames:
        first, last = part.frames
        contents.results = {
            i: result for i, result in whole.results.items() if first <= i <= last or i in whole.reviews
        }
    if part.classes:
        others = frozenset(each.id for each in whole.class_list.classes if each.name not in part.classes)
        contents.class_list = replace(whole.class_list, locked=whole.class_list.locked | others)
    return contents


def split(
    project: "Project",
    parts: Sequence[Part] | int = 2,
    folder: str | PathLike[str] | None = None,
    control: Control | None = None,
) -> list[Path]:
    """Write each part as a project, NAME-part1.labelprop and so on, by default beside this one, which stays as it is.

    `parts` come from `parts_by_frames` or `parts_by_classes`, or are a count of parts by frames. A worker may call it.
    """
    now, own, control = project.snapshot(), project.document.store, control or Control()
    parts = parts_by_frames(now, parts) if isinstance(parts, int) else parts
    place = own.path.parent if folder is None else Path(folder).resolve()
    name = own.path.stem.replace(f"-{now.source.fingerprint[:16]}", "")  # as a project in the data folder has it
    paths = [place / f"{name}-part{part.number}{SUFFIX}" for part in parts]
    if existing := [path for path in paths if path.exists()]:
        raise LabelPropError(f"{existing[0]} already exists. Move it away, or choose another folder.")
    with ExitStack() as on_failure:
        for done, (part, path) in enumerate(zip(parts, paths, strict=True)):
            control.advance_to(done / len(parts))
            contents = _contents_of(part, now.contents)
            contents.source, contents.identity = SourceRecord.of(now.source, path), Identity(contents.identity.project)
            contents.labeller = relocated(contents.labeller, own.path, path)
            create_file(path, {SOURCE: contents.source, IDENTITY: contents.identity})
            on_failure.callback(path.unlink)
            with closing(Store(path, read_only=False)) as store:
                records = store.contents.changes_to(contents)
                store.unsaved.update({key: borrowed(value, own, store) for key, value in records.items()})
                store.save()
        control.advance_to(1)
        on_failure.pop_all()
    return paths
