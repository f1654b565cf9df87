"""Running a stage's network over a frame's pixels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...features.topk import TopK, block_centres, empty_topk, fill_blocks, labels_of, likelier_than, store_topk
from ...labels.arrays import ClassIds, ClassMap, Mask, Pixels
from ...runtime.control import Control
from .evidence import Candidates, Evidence
from .stage_classifiers import FeatureBatch, Probabilities, StageClassifiers

_CHUNK = 1984  # pixels, whose features then stay in the processor's cache
_BLOCK = 5


@dataclass(frozen=True, eq=False)
class Decider:
    classifiers: StageClassifiers
    ids: ClassIds
    control: Control

    def by_blocks(
        self, stage: str, index: int, evidence: Evidence, expected: ClassMap, disputed: Mask, settled: float
    ) -> TopK:
        """Decide every disputed pixel. Elsewhere a block's centre stands for it, if it is as sure as `settled`."""
        topk = empty_topk(disputed.shape)
        self.at(stage, index, evidence, block_centres(disputed.shape, _BLOCK).ravel(), topk)
        topk = fill_blocks(topk, _BLOCK)
        # A border may run through a block, and its centre says nothing of the far side.
        unsettled = ~likelier_than(topk[..., 0], settled) | (labels_of(topk) != expected)
        self.at(stage, index, evidence, np.flatnonzero(disputed | unsettled), topk)
        return topk

    def at(
        self,
        stage: str,
        index: int,
        evidence: Evidence,
        pixels: Pixels,
        topk: TopK,
        adjust: Callable[[Candidates, Probabilities], Probabilities] | None = None,
    ) -> None:
        """Replace the entries of these pixels."""
        for start in range(0, len(pixels), _CHUNK):
            self.control.check()
            chunk = pixels[start : start + _CHUNK]
            candidates, features = evidence.on(chunk)
            batch = FeatureBatch(stage, index, topk.shape[:2], chunk, candidates, features, evidence, self.ids)
            probabilities = self.classifiers[stage](batch)
            store_topk(chunk, candidates, adjust(candidates, probabilities) if adjust else probabilities, topk)
