"""What the stroke pass is given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ...labels.arrays import Mask, Strokes
from ...labels.result import FrameResult
from ...motion import Footage
from ...runtime.control import Control


@dataclass(frozen=True, eq=False)
class StrokeTask:
    """Everything is at the source's size."""

    footage: Footage
    frames: range  # whose results are wanted
    strokes: Mapping[int, Strokes]  # of one span, on one frame or more, which may lie outside `frames`
    control: Control
    selections: Mapping[int, Mask] = field(default_factory=dict)  # those of the strokes' pixels that do not grow
    keyframes: Mapping[int, Strokes] = field(default_factory=dict)  # the span's own, to learn appearance from
    references: Mapping[int, Strokes] = field(default_factory=dict)  # further paint to learn it from
    base: Callable[[int], FrameResult] | None = None  # what keyframes and drafts make of a frame
    # A stroked frame's result, if it is settled already. Then only what its strokes changed is followed.
    settled: FrameResult | None = None
