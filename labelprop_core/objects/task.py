"""What the identity pass is given."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from ..labels.arrays import Labels, Mask, Strokes
from ..labels.objects import ObjectMap
from ..labels.result import FrameResult
from ..motion import Footage
from ..runtime.control import Control
from .numbering import FoundNumbers

LEAST_FRAMES = 3  # on which a thing must be seen to become an object


@dataclass(frozen=True, eq=False)
class Start:
    """A frame whose objects are known everywhere: a keyframe, or an earlier result."""

    result: FrameResult
    distance: int = 0  # frames from the paint that it stems from


@dataclass(frozen=True, eq=False)
class IdentityTask:
    """Masks and results are at the source's size. Worker threads call the functions."""

    footage: Footage
    frames: range  # consecutive, within one span
    wanted: range  # those of them whose results are asked for
    classes: Callable[[int], FrameResult]  # of each of `frames`
    object_classes: Collection[int]
    numbers: FoundNumbers
    control: Control
    before: Start | None = None  # the frame just before `frames`
    after: Start | None = None
    strokes: Mapping[int, tuple[Strokes, ObjectMap]] = field(default_factory=dict)  # those of `frames` with numbers
    selections: Mapping[int, Mask] = field(default_factory=dict)
    # Painted frames further away, whose objects may come back here.
    references: Mapping[int, tuple[Labels, ObjectMap]] = field(default_factory=dict)
    previous: Callable[[int], ObjectMap | None] | None = None  # the objects of an earlier run, whose numbers are kept
