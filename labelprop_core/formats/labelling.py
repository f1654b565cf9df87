"""A labelled source, as the window shows it and as exports read it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from ..labels.arrays import Labels, Mask, Strokes
from ..labels.classes import LabelClass
from ..labels.objects import ObjectMap
from ..labels.result import FrameResult
from ..media import Source


class FrameState(StrEnum):
    PAINTED = "painted"
    ACCEPTED = "accepted"
    TOUCHED_UP = "touched-up"
    PROPAGATED = "propagated"
    STALE = "stale"
    UNLABELLED = "unlabelled"
    DRAFTED = "drafted"  # it has no paint, and its labels rest on a model's or another tool's


KEYFRAME_STATES = (FrameState.PAINTED, FrameState.ACCEPTED)


@dataclass(frozen=True)
class Origin:
    """What made the labels that nobody painted."""

    method: str | None = None
    labeller_name: str | None = None
    labeller_identity: str | None = None


class Labelling(Protocol):
    """One moment's labels, which later edits do not change. Any thread may read it."""

    @property
    def source(self) -> Source: ...

    @property
    def classes(self) -> Sequence[LabelClass]: ...

    @property
    def origin(self) -> Origin: ...

    def state(self, index: int) -> FrameState: ...

    def is_reviewed(self, index: int) -> bool: ...

    def strokes(self, index: int) -> Strokes | None:
        """The paint of a frame that is no keyframe, if it has any."""

    def stroke_numbers(self, index: int) -> ObjectMap | None:
        """The objects that those strokes name."""

    def selections(self, index: int) -> Mask | None:
        """Those of the strokes' pixels that are exact outlines."""

    def labels(self, index: int) -> Labels:
        """The same as `result(index).labels`, but quicker."""

    def objects(self, index: int) -> ObjectMap | None:
        """The same as `result(index).objects`, but quicker."""

    def result(self, index: int) -> FrameResult:
        """The frame's labels, with all paint on top."""
