"""One section's drafts, made into results."""

from collections.abc import Callable, Container, Mapping

import numpy as np

from ...features.topk import TopK, borders, labels_of
from ...labels.arrays import UNTOUCHED, VOID, Strokes
from ...labels.enlarge import enlarge
from ...labels.result import CERTAIN, FrameResult
from ...motion import Footage
from ..fused.numbering import UNPAINTED, Numbering
from .pooling import as_result, as_topk, reweighed
from .steadying import steadied
from .trust import Trust

_OWN_GAIN = 2  # a frame's own draft keeps its borders, but not a patch that no other frame has
_MAJORITY_GAIN, _MEAN_GAIN = 8, 2
_DRAFT_GAIN, _UNLISTED = 4, 0.5  # against what keyframes say


class WeighedDrafts:
    """`drafted` are the frames of the shot with drafts of their own, and `paint` lies on frames that have one."""

    def __init__(
        self,
        footage: Footage,
        drafts: Callable[[int], FrameResult],
        drafted: Container[int],
        paint: Mapping[int, Strokes],
    ) -> None:
        self._footage, self._drafts, self._drafted = footage, drafts, drafted
        self._trust = Trust((self._coarse(index), self._coarse_paint(each)) for index, each in paint.items())

    def _coarse(self, index: int) -> TopK:
        return as_topk(self._drafts(index), self._footage.coarse_size)

    def _coarse_paint(self, paint: Strokes) -> Strokes:
        numbering = Numbering([paint])
        numbers = numbering.of_paint(paint, self._footage.coarse_size)
        return np.where(numbers == UNPAINTED, np.uint16(UNTOUCHED), numbering.ids.take(numbers, mode="clip"))

    def result(self, index: int, base: FrameResult | None) -> FrameResult:
        """A frame's classes at the source's size, from the drafts and from what the keyframes make of it."""
        footage, own = self._footage, self._drafts(index)
        size = footage.source.size
        support = steadied(footage, index, self._coarse, self._drafted) if index in self._drafted else None
        topk = as_topk(own, size)
        if support is not None:
            support = as_topk(enlarge(as_result(index, support), size), size)
            near_border = borders(own.labels, 2 * (size[0] // footage.coarse_size[0]) + 3)
            topk = reweighed(support, topk * near_border[..., None], _OWN_GAIN)
        is_plain = own.levels[0].min() == CERTAIN
        if is_plain:  # then the shares are votes, and a clear majority is surer than its size says
            topk = reweighed(topk, topk, _MAJORITY_GAIN)
        elif support is not None:  # a mean of drafts is right more often than each, but looks less sure
            topk = reweighed(topk, topk, _MEAN_GAIN)
        topk = self._trust.applied(topk, is_plain or index not in self._drafted)
        if base:
            prior = as_topk(base, size)
            # What a keyframe leaves void is not labelled yet, so there the draft stands.
            unlabelled = (labels_of(prior) == VOID)[..., None]
            topk = np.where(unlabelled, topk, reweighed(prior, topk, _DRAFT_GAIN, _UNLISTED, void_counts=False))
        return as_result(index, topk)
