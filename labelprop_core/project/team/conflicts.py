"""What two sides disagree on, and the choices between them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple, TypeAlias

from ...labels.arrays import Labels, Mask
from ...labels.classes import LabelClass
from ...labels.objects import ObjectMap
from .divergence import Divergence, Side
from .journal import GENERAL, Topic


class Kind(StrEnum):
    PAINT = "paint"
    KEYFRAME = "keyframe"
    REVIEW = "review"
    DRAFT = "draft"
    CUT = "cut"
    CLASS = "class"
    OBJECT = "object"
    LABELLER = "labeller"


class FrameView(NamedTuple):
    """A frame as one side has it, in the merged project's class ids and object numbers. Arrays are (height, width)."""

    labels: Labels
    objects: ObjectMap | None
    classes: Sequence[LabelClass]


@dataclass(frozen=True, eq=False)
class Version:
    """One side of a conflict. `view` reads the frame, and is None if the conflict has no picture."""

    text: str
    author: str = ""
    view: Callable[[], FrameView] | None = None


@dataclass(frozen=True)
class Conflict:
    """It equals the same conflict in another plan of the same merge. `disputed` reads the pixels at stake."""

    part: Path  # the file that is "theirs"
    kind: Kind
    subject: tuple[int, ...]  # tells it from the part's other conflicts of this kind
    summary: str = field(compare=False)
    ours: Version = field(compare=False)
    theirs: Version = field(compare=False)
    frame: int | None = field(default=None, compare=False)
    disputed: Callable[[], Mask] | None = field(default=None, compare=False)


Choices: TypeAlias = Mapping[Conflict, Side] | Side  # a side for each conflict, or one for all


class Chooser:
    """Collects one part's conflicts, and answers them from the choices."""

    def __init__(self, part: Path, divergence: Divergence, choices: Choices) -> None:
        self._part, self._divergence, self._choices = part, divergence, choices
        self.conflicts: dict[Conflict, Side | None] = {}

    def choose(
        self,
        kind: Kind,
        subject: tuple[int, ...],
        summary: str,
        versions: Mapping[Side, Version],
        frame: int | None = None,
        disputed: Callable[[], Mask] | None = None,
        meanwhile: Side = Side.OURS,
    ) -> Side:
        """The chosen side. While there is none, the plan goes on with `meanwhile`, to find the other conflicts."""
        ours, theirs = versions[Side.OURS], versions[Side.THEIRS]
        conflict = Conflict(self._part, kind, subject, summary, ours, theirs, frame, disputed)
        self.conflicts[conflict] = self._choices if isinstance(self._choices, Side) else self._choices.get(conflict)
        return self.conflicts[conflict] or meanwhile

    def side_of_value(
        self,
        kind: Kind,
        topic: Topic,
        summary: str,
        values: Mapping[Side, object],
        versions: Mapping[Side, Version] | None = None,
        subjects: Sequence[int] = (0,),
        index: int = GENERAL,
    ) -> Side:
        """The side that changed a value. If both did, it is a conflict, whose `versions` are by default the values."""
        if side := self._divergence.newer(topic, values[Side.OURS], values[Side.THEIRS], subjects, index):
            return side
        self._divergence.settle(topic, subjects[0], index)
        versions = versions or {side: Version(repr(value)) for side, value in values.items()}
        return self.choose(kind, (topic, subjects[0], index), summary, versions, None if index == GENERAL else index)
