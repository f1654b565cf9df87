"""Which painted frames are keyframes, and the spans between them."""

from bisect import bisect_left, bisect_right, insort
from functools import cached_property

from ..labels.arrays import VOID
from ..labels.spans import Span
from .records import Contents, Role

MOSTLY = 0.5
# An object that grows to fill the picture has keyframes on either side of `MOSTLY`, and none of them is stray.
_STRAY_MARGIN = 0.25


class Layout:
    """The keyframes, shots and spans. They follow from the paint, the classes and the cuts, and not from results."""

    def __init__(self, contents: Contents) -> None:
        self._paint, self._merges = contents.paint, contents.class_list.merges
        self._frames, self._pixels = contents.source.frames, contents.source.size[0] * contents.source.size[1]
        edits = contents.cut_edits
        self.cuts = sorted((contents.found_cuts.frames | edits.added) - edits.removed)
        self.keyframes = sorted(index for index, paint in self._paint.items() if paint.role is Role.KEYFRAME)
        sparse = [(self._touched(index), index) for index, paint in self._paint.items() if paint.role is Role.SPARSE]
        # The fullest first, so that a stray stroke is never compared with another stray stroke.
        for touched, index in sorted(sparse, reverse=True):
            neighbours = self.span_around(index).anchors
            if not neighbours or min(map(self.coverage, neighbours)) <= max(MOSTLY, touched + _STRAY_MARGIN):
                insort(self.keyframes, index)
        self.keyframe_set = frozenset(self.keyframes)

    def _touched(self, index: int) -> float:
        return sum(self._paint[index].areas.values()) / self._pixels

    def coverage(self, index: int) -> float:
        """The share of a painted frame that belongs to a class."""
        paint = self._paint[index]
        void = {VOID}
        for class_id, into in reversed(self._merges[paint.merges_seen :]):
            void = void | {class_id} if into in void else void - {class_id}
        return sum(area for class_id, area in paint.areas.items() if class_id not in void) / self._pixels

    @cached_property
    def touch_ups(self) -> list[int]:
        return sorted(self._paint.keys() - self.keyframe_set)

    def touch_ups_in(self, frames: range) -> list[int]:
        return self.touch_ups[bisect_left(self.touch_ups, frames.start) : bisect_left(self.touch_ups, frames.stop)]

    @cached_property
    def lineages(self) -> frozenset[int]:
        return frozenset(paint.lineage for paint in self._paint.values())

    def shot_around(self, index: int) -> range:
        place = bisect_right(self.cuts, index)
        return range(self.cuts[place - 1] if place else 0, self.cuts[place] if place < len(self.cuts) else self._frames)

    def span_around(self, index: int) -> Span:
        """The whole span of a frame that is not a keyframe."""
        shot, place = self.shot_around(index), bisect_left(self.keyframes, index)
        before = self.keyframes[place - 1] if place and self.keyframes[place - 1] in shot else None
        after = self.keyframes[place] if place < len(self.keyframes) and self.keyframes[place] in shot else None
        frames = range(shot.start if before is None else before + 1, shot.stop if after is None else after)
        return Span(frames, before, after)

    def stamp(self, index: int | None) -> int:
        """The stamp of a frame's paint, or 0 if there is none."""
        return self._paint[index].stamp if index in self._paint else 0
