"""All of a source's paint."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ..labels.arrays import Labels, Mask, Strokes
from ..labels.by_frame import ByFrame
from ..labels.sections import PaintIndex


@dataclass(frozen=True, eq=False)
class Annotation:
    """Masks are at the source's size, and may be loaded on demand. No frame is both a keyframe and stroked."""

    index: PaintIndex
    keyframes: Mapping[int, Labels]
    strokes: Mapping[int, Strokes]
    selections: Mapping[int, Mask] = field(default_factory=dict)  # those of the strokes' pixels that do not grow

    def paint_of(self, frames: Iterable[int]) -> Mapping[int, Strokes]:
        return ByFrame(frames, lambda index: (self.keyframes if index in self.keyframes else self.strokes)[index])
