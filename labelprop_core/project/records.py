"""What a project holds. Records are small and never change; their pixels are in blobs on disk."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeAlias

from ..labels.arrays import Size
from ..labels.classes import LabelClass
from ..media import Source
from ..runtime.errors import LabelPropError

Merges: TypeAlias = tuple[tuple[int, int], ...]


@dataclass(eq=False, slots=True)
class Blob:
    """Compressed pixels. They stay in the file for as long as the project, its history or a snapshot refers to them."""

    id: int
    size: int
    unsaved: bytes | None
    release: Callable[[int], None]

    def __del__(self) -> None:
        self.release(self.id)


class Role(StrEnum):
    KEYFRAME = "keyframe"
    TOUCH_UP = "touch-up"
    SPARSE = "sparse"  # begun on an empty frame and still mostly empty, so its neighbours decide


@dataclass(frozen=True, eq=False, slots=True)
class Paint:
    """What the annotator did to one frame."""

    role: Role
    strokes: Blob
    accepted: Blob | None  # the labels under the strokes: propagated and accepted, or filled from scribbles
    areas: dict[int, int]  # pixels by label, accepted ones included
    stamp: int  # new with every change to the pixels
    lineage: int  # new when strokes are taken back
    merges_seen: int
    scribbles: Blob | None  # those of the strokes from which the rest of the frame is filled

    @property
    def blobs(self) -> list[Blob]:
        return [blob for blob in (self.strokes, self.accepted, self.scribbles) if blob]


class Link(NamedTuple):
    """The propagated frame that a group went on from, with the stamps that its result and paint had."""

    frame: int
    result: int
    paint: int


class Basis(NamedTuple):
    """What a result was inferred from. It is stale exactly when the project no longer matches this."""

    before: int | None  # the previous keyframe's stamp: 0 if there was none, None if it does not matter
    after: int | None
    link: Link | None
    touch_ups: frozenset[int]  # lineages


NO_LONGER_VALID = Basis(-1, -1, None, frozenset())


@dataclass(frozen=True, eq=False, slots=True)
class Result:
    pixels: Blob
    basis: Basis
    stamp: int  # kept when another frame's touch-up spreads here
    merges_seen: int
    error: float
    class_errors: bytes  # an array of `codec.CLASS_ERROR`

    @property
    def blobs(self) -> list[Blob]:
        return [self.pixels]


@dataclass(frozen=True)
class ClassRecord:
    """The project's classes, which of them are locked or hidden, and the merges so far."""

    classes: tuple[LabelClass, ...] = ()
    locked: frozenset[int] = frozenset()
    hidden: frozenset[int] = frozenset()
    # Merging rewrites no pixels. Each (from, into) applies, on reading, to the records made before it.
    merges: Merges = ()

    def by_id(self, class_id: int) -> LabelClass:
        for label_class in self.classes:
            if label_class.id == class_id:
                return label_class
        raise LabelPropError(f"There is no class with id {class_id}")


@dataclass(frozen=True)
class FoundCuts:
    frames: frozenset[int] = frozenset()
    complete: bool = False


@dataclass(frozen=True)
class CutEdits:
    added: frozenset[int] = frozenset()
    removed: frozenset[int] = frozenset()


@dataclass(frozen=True)
class SourceRecord:
    path: str | None
    relative_path: str | None  # from the project's folder, for when both have moved together
    fingerprint: str
    frames: int
    size: Size

    @classmethod
    def of(cls, source: Source, project_path: Path) -> Self:
        path = relative = None
        if source.path:
            place = source.path.resolve()
            path = str(place)
            if place.drive == project_path.drive:
                relative = Path(os.path.relpath(place, project_path.parent)).as_posix()
        return cls(path, relative, source.fingerprint, len(source), (int(source.size[0]), int(source.size[1])))


# A field of `Contents`, and a frame for the fields that hold one value a frame.
Key: TypeAlias = tuple[str, int | None]
SOURCE: Key = ("source", None)
CLASSES: Key = ("class_list", None)
CUT_EDITS: Key = ("cut_edits", None)
FOUND_CUTS: Key = ("found_cuts", None)


@dataclass
class Contents:
    """Every record, by key. A frame that has none reads as None."""

    source: SourceRecord
    class_list: ClassRecord = ClassRecord()
    cut_edits: CutEdits = CutEdits()
    found_cuts: FoundCuts = FoundCuts()
    paint: dict[int, Paint] = field(default_factory=dict)
    results: dict[int, Result] = field(default_factory=dict)
    reviewed: dict[int, bool] = field(default_factory=dict)

    def __getitem__(self, key: Key) -> Any:
        name, frame = key
        return getattr(self, name) if frame is None else getattr(self, name).get(frame)

    def __setitem__(self, key: Key, value: Any) -> None:
        name, frame = key
        if frame is None:
            setattr(self, name, value)
        elif value is None:
            getattr(self, name).pop(frame, None)
        else:
            getattr(self, name)[frame] = value

    def copy(self) -> "Contents":
        by_frame = self.paint.copy(), self.results.copy(), self.reviewed.copy()
        return Contents(self.source, self.class_list, self.cut_edits, self.found_cuts, *by_frame)
