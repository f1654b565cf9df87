"""What a project holds. Records are small and never change; their pixels are in blobs on disk."""

import os
import secrets
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, Self, TypeAlias

from ..labels.arrays import Size
from ..labels.classes import LabelClass
from ..media import Source
from ..paint.clean_up import CleanUp
from ..runtime.errors import LabelPropError

Merges: TypeAlias = tuple[tuple[int, int], ...]
Moves: TypeAlias = dict[int, int]  # frames' old numbers, and their new ones


def new_id() -> int:
    """A stamp or a blob's id. It is random, so that copies of a project never give one to two things."""
    return 1 + secrets.randbelow(2**63 - 1)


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
    SCRIBBLED = "scribbled"  # strokes from which the whole frame is inferred, even without a keyframe
    SPARSE = "sparse"  # begun on an empty frame and still mostly empty, so its neighbours decide


@dataclass(frozen=True, eq=False, slots=True)
class ObjectLayer:
    """The objects of one frame's paint or result."""

    pixels: Blob
    entries: bytes  # an array of `object_codec.ENTRY`
    merges_seen: int


@dataclass(frozen=True, slots=True)
class ObjectRecord:
    """One object. Copies of a project may give its number to different objects, but never its `id`."""

    id: int
    name: str = ""
    hidden: bool = False
    locked: bool = False


@dataclass(frozen=True, eq=False, slots=True)
class Paint:
    """What the annotator did to one frame."""

    role: Role
    strokes: Blob
    accepted: Blob | None  # the labels under the strokes: propagated and accepted, or filled from scribbles
    areas: dict[int, int]  # pixels by label, on a keyframe with the accepted ones
    stamp: int  # new with every change to the pixels
    merges_seen: int  # how many of the class merges the pixels already include
    scribbles: Blob | None  # those of a keyframe's strokes from which its void was filled
    selections: Blob | None  # those of the strokes that are exact outlines, and do not grow
    objects: ObjectLayer | None = None  # the numbers of the strokes and of the accepted labels
    author: str = ""  # of the last change, or empty if unknown
    time: float = 0  # seconds since 1970, or 0 if unknown

    @property
    def blobs(self) -> list[Blob]:
        layers = self.strokes, self.accepted, self.scribbles, self.selections, self.objects and self.objects.pixels
        return [blob for blob in layers if blob]


@dataclass(frozen=True, slots=True)
class FrameRecord:
    """Which picture a frame shows."""

    digest: str
    name: str  # its file's, or empty if the source's frames have only numbers

    @classmethod
    def of(cls, source: Source, index: int) -> Self:
        return cls(source.digest(index), source.name(index) if source.has_own_names else "")


# A digest of the paint of a result's section. The result is stale exactly when the project's differs.
Basis: TypeAlias = str
# These match no paint.
NO_LONGER_VALID: Basis = "invalid"
FIRST_LOOK: Basis = "first look"
QUICK_FILL: Basis = "quick fill"


@dataclass(frozen=True, eq=False, slots=True)
class Result:
    """What was inferred for one frame."""

    pixels: Blob
    basis: Basis
    revised: float  # the share of a frame that local edits have changed since its section was last labelled
    merges_seen: int
    error: float
    class_errors: bytes  # an array of `codec.CLASS_ERROR`
    objects: ObjectLayer | None = None
    clean_up: CleanUp | None = None  # what every new result of the frame is cleaned with

    @property
    def blobs(self) -> list[Blob]:
        return [self.pixels, self.objects.pixels] if self.objects else [self.pixels]


@dataclass(frozen=True, slots=True)
class Review:
    """A frame's sign-off. While it stands, the frame's `Paint` and `Result` hold the labels that were signed off."""

    id: int
    author: str
    time: float
    is_keyframe: bool | None  # what the frame was, whatever is painted around it later; None if format 1 did not say
    seen: tuple[int, ...] = ()  # the stamps of its section's paint at the time; any other paint is newer


@dataclass(frozen=True, eq=False, slots=True)
class Proposal:
    """What the paint would make of a reviewed frame, were it not frozen."""

    result: Result
    disputed: Blob | None = None  # 1 on the pixels where newer paint disagrees, until they are taken or left
    area: int = 0  # of those

    @property
    def blobs(self) -> list[Blob]:
        return [*self.result.blobs, self.disputed] if self.disputed else self.result.blobs


@dataclass(frozen=True, eq=False, slots=True)
class Draft:
    """One frame's classes from a model or another tool. Propagation finds the objects in them."""

    pixels: Blob  # packed as a result's are
    origin: str  # the name of the file or folder that it came from
    stamp: int
    merges_seen: int

    @property
    def blobs(self) -> list[Blob]:
        return [self.pixels]


@dataclass(frozen=True, slots=True)
class DetachedFrame:
    """The work on a picture that is no longer in the source."""

    frame: FrameRecord
    successor: str | None  # the digest of the picture that took its place
    paint: Paint | None = None
    review: Review | None = None
    result: Result | None = None  # only if it was reviewed
    draft: Draft | None = None

    @property
    def records(self) -> dict[str, Any]:
        """By the fields of `Contents` to which they return."""
        return {"paint": self.paint, "reviews": self.review, "results": self.result, "drafts": self.draft}

    @property
    def blobs(self) -> list[Blob]:
        return list(blobs_of((self.paint, self.result, self.draft)))


@dataclass(frozen=True, slots=True)
class Reply:
    id: int
    author: str
    time: float
    text: str


@dataclass(frozen=True, slots=True)
class Comment:
    """A remark on a frame: pinned to a `place` or to an object, or on a range that was sent back."""

    id: int
    author: str
    time: float  # seconds since 1970
    text: str
    frame: int
    place: tuple[int, int] | None = None  # (row, column)
    object_number: int = 0
    last_frame: int | None = None  # of a range that was sent back
    replies: tuple[Reply, ...] = ()
    is_resolved: bool = False
    resolved_by: str = ""  # who last resolved or reopened it
    resolved_time: float = 0
    lost_picture: str | None = None  # the digest of its picture, while the source lacks that

    @property
    def frames(self) -> range:
        return range(self.frame, (self.frame if self.last_frame is None else self.last_frame) + 1)


@dataclass(frozen=True, slots=True)
class Activity:
    """One author's work from opening the project to closing it. Its counts only grow, even on undo."""

    author: str
    time: float  # of the first action, in seconds since 1970
    actions: int = 0
    seconds: float = 0


def blobs_of(value: object) -> Iterator[Blob]:
    """The blobs of a record, or of a tuple of records."""
    if isinstance(value, tuple):
        for part in value:
            yield from blobs_of(part)
    else:
        yield from getattr(value, "blobs", ())


@dataclass(frozen=True)
class ClassRecord:
    """The project's classes, which of them are locked or hidden, and the merges so far."""

    classes: tuple[LabelClass, ...] = ()
    locked: frozenset[int] = frozenset()
    hidden: frozenset[int] = frozenset()
    # Merging rewrites no pixels. Each (from, into) applies, on reading, to the records made before it.
    merges: Merges = ()
    is_fixed: bool = False  # no class may be added, deleted, renamed or merged
    lineage: tuple[tuple[int, int, int], ...] = ()  # see `team.lineage`

    def by_id(self, class_id: int) -> LabelClass:
        for label_class in self.classes:
            if label_class.id == class_id:
                return label_class
        raise LabelPropError(f"There is no class with id {class_id}")

    def with_objects_in(self, ids: Collection[int]) -> Self:
        classes = (replace(each, has_objects=True) if each.id in ids else each for each in self.classes)
        return replace(self, classes=tuple(classes))


@dataclass(frozen=True)
class FoundCuts:
    frames: frozenset[int] = frozenset()
    complete: bool = False


@dataclass(frozen=True)
class CutEdits:
    added: frozenset[int] = frozenset()
    removed: frozenset[int] = frozenset()


def recorded_paths(path: Path, project_path: Path) -> tuple[str, str | None]:
    """A file's whole path, and the one from the project's folder if they are on one drive."""
    place = path.resolve()
    if place.drive != project_path.drive:
        return str(place), None
    return str(place), Path(os.path.relpath(place, project_path.parent)).as_posix()


def _existing_places(path: str | None, relative_path: str | None, project_path: Path) -> list[Path]:
    """Those that exist of a file's old place and the same place relative to the project."""
    places = ((project_path.parent / place).resolve() for place in (path, relative_path) if place)
    return [place for place in dict.fromkeys(places) if os.path.exists(place)]  # noqa: PTH110 - it never raises


@dataclass(frozen=True)
class SourceRecord:
    path: str | None
    relative_path: str | None  # from the project's folder, for when both have moved together
    fingerprint: str
    frames: int
    size: Size
    format_1: bool = False  # the fingerprint, and the frames' order and orientation, are still those of format 1

    @classmethod
    def of(cls, source: Source, project_path: Path) -> Self:
        path, relative = recorded_paths(source.path, project_path) if source.path else (None, None)
        return cls(path, relative, source.fingerprint, len(source), (int(source.size[0]), int(source.size[1])))

    def places(self, project_path: Path) -> list[Path]:
        return _existing_places(self.path, self.relative_path, project_path)


@dataclass(frozen=True)
class LabellerRecord:
    name: str
    path: str
    relative_path: str | None
    identity: str  # differs whenever its drafts would
    classes: tuple[tuple[int, str], ...]  # the ids and names, at the time, of the project's classes that it knows
    merges_seen: int

    def places(self, project_path: Path) -> list[Path]:
        return _existing_places(self.path, self.relative_path, project_path)


@dataclass(frozen=True)
class Part:
    """The share of a split project that this file is for."""

    number: int  # from 1
    count: int
    frames: tuple[int, int] | None = None  # the first and the last
    classes: tuple[str, ...] = ()


def _new_uuid() -> str:
    return uuid.uuid4().hex


@dataclass(frozen=True)
class Identity:
    project: str = field(default_factory=_new_uuid)  # all copies of a project share it
    file: str = field(default_factory=_new_uuid)  # new when the project is saved under another name


# A field of `Contents`, and a frame, an object's number or an id for the fields that hold one value for each.
Key: TypeAlias = tuple[str, int | None]
SOURCE: Key = ("source", None)
IDENTITY: Key = ("identity", None)
DETACHED: Key = ("detached", None)
CLASSES: Key = ("class_list", None)
CUT_EDITS: Key = ("cut_edits", None)
FOUND_CUTS: Key = ("found_cuts", None)
LABELLER: Key = ("labeller", None)
PART: Key = ("part", None)
BY_FRAME = ("paint", "results", "reviews", "proposals", "drafts", "frames")


def frames_of(keys: Iterable[Key]) -> list[int]:
    return [frame for name, frame in keys if frame is not None and name in BY_FRAME]


@dataclass
class Contents:
    """Every record, by key. A frame that has none reads as None."""

    source: SourceRecord
    identity: Identity
    class_list: ClassRecord = ClassRecord()
    cut_edits: CutEdits = CutEdits()
    found_cuts: FoundCuts = FoundCuts()
    paint: dict[int, Paint] = field(default_factory=dict)
    results: dict[int, Result] = field(default_factory=dict)
    reviews: dict[int, Review] = field(default_factory=dict)
    proposals: dict[int, Proposal] = field(default_factory=dict)  # only on reviewed frames
    drafts: dict[int, Draft] = field(default_factory=dict)
    labeller: LabellerRecord | None = None
    frames: dict[int, FrameRecord] = field(default_factory=dict)  # at least those with paint or a result
    detached: tuple[DetachedFrame, ...] = ()
    objects: dict[int, ObjectRecord] = field(default_factory=dict)  # by number, of all that were ever painted
    comments: dict[int, Comment] = field(default_factory=dict)  # by id
    activity: dict[int, Activity] = field(default_factory=dict)  # by a random id
    part: Part | None = None
    journal: dict[int, bytes] = field(default_factory=dict)  # by frame, or -1; see `team.journal`

    @property
    def blobs(self) -> Iterator[Blob]:
        by_frame = self.paint, self.results, self.proposals, self.drafts
        return blobs_of((*(record for records in by_frame for record in records.values()), *self.detached))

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

    def update(self, values: Mapping[Key, Any]) -> None:
        for key, value in values.items():
            self[key] = value

    def copy(self) -> Self:
        by_frame: dict[str, Any] = {name: part.copy() for name, part in vars(self).items() if isinstance(part, dict)}
        return replace(self, **by_frame)

    def changes_to(self, new: Self) -> dict[Key, Any]:
        """The values with which `update` makes these records equal to the new ones."""
        keys: list[Key] = []
        for name, value in vars(self).items():
            frames = value.keys() | getattr(new, name).keys() if isinstance(value, dict) else [None]
            keys += ((name, frame) for frame in frames)
        return {key: new[key] for key in keys if new[key] != self[key]}
