"""A labelled frame that sweeps start from, prepared once for all their frames."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...features.topk import NO_TOPK, TopK, labels_of, resize_topk, topk_from_labels
from ...labels.arrays import ClassMap, Colours, Mask
from ...motion.descriptors import Descriptors, describe
from ...motion.lighting import SteadiedFrames
from .components import ComponentTracker


@dataclass(frozen=True, eq=False)
class Level:
    """A labelled frame at one size."""

    topk: TopK
    descriptors: Descriptors
    labels: ClassMap

    @classmethod
    def of(cls, topk: TopK, colours: Colours) -> Self:
        return cls(topk, describe(colours), labels_of(topk))


class Keyframe:
    """A true keyframe, or a stroked frame whose labels are inferred.

    For the latter, only the components that touch `painted` are followed, and `overruled` holds what the keyframes
    alone had made of the pixels that strokes changed.
    """

    def __init__(
        self, steadied: SteadiedFrames, coarse: TopK, fine: TopK, painted: Mask | None = None, overruled: TopK = NO_TOPK
    ) -> None:
        self.steadied, self.index, self.overruled = steadied, steadied.keyframe, overruled
        colours = steadied.colours(self.index)
        self.coarse, self.fine = Level.of(coarse, steadied.coarse_colours(self.index)), Level.of(fine, colours)
        # 1 where the coarse level has lost the label.
        self.detail = (self.fine.labels != labels_of(resize_topk(coarse, fine.shape[:2]))).astype(np.uint16)
        self.components = ComponentTracker(colours, self.fine.labels, painted)

    @classmethod
    def certain(cls, steadied: SteadiedFrames, labels: ClassMap) -> Self:
        footage = steadied.footage
        return cls(steadied, topk_from_labels(labels, footage.coarse_size), topk_from_labels(labels, footage.size))
