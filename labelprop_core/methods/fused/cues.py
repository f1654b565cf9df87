"""The evidence on a frame that no sweep affects."""

from typing import NamedTuple

import numpy as np

from ...features.topk import NO_TOPK, TopK
from ...labels.arrays import BytePlane


class Cues(NamedTuple):
    """Arrays of any size. Those that a run lacks are empty."""

    appearance: TopK  # by colour and texture
    pretrained: TopK = NO_TOPK  # by those and pretrained features
    patches: TopK = NO_TOPK  # by pretrained features alone
    familiarity: BytePlane = np.zeros((2, 2), np.uint8)  # how like some painted patch each patch is
    base: TopK = NO_TOPK  # what the keyframes alone make of the frame, at the working size
    carried: TopK = NO_TOPK  # how near each class's strokes lie, carried here from other frames

    @property
    def best_appearance(self) -> TopK:
        return self.pretrained if len(self.pretrained) else self.appearance
