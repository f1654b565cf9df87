"""What a propagation method is given, and what it returns."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from ..labels.arrays import Labels, Strokes
from ..labels.result import FrameResult
from ..motion import Footage
from ..runtime.control import Control


@dataclass(frozen=True, eq=False)
class Anchor:
    """A keyframe just outside a span, at the source's size."""

    index: int
    labels: Labels


@dataclass(frozen=True, eq=False)
class Task:
    """One span's work: one frame or more, and one anchor or two, the earlier first."""

    footage: Footage
    frames: range
    anchors: list[Anchor]
    control: Control
    wanted: range | None = None  # a method may leave out the other frames
    references: Mapping[int, Strokes] = field(default_factory=dict)  # paint outside the span, with further classes

    def away_from(self, anchor: Anchor) -> range:
        """The frames in the order in which the anchor's labels reach them."""
        return self.frames if anchor.index < self.frames.start else self.frames[::-1]


# A method yields each of the task's frames once, in any order, at the source's size or the footage's working size.
# It treats void as one more class and calls `control.advance_to` often. Strokes and cuts are not its concern.
Method: TypeAlias = Callable[[Task], Iterator[FrameResult]]
