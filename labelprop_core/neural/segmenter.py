"""The interface of pretrained segmenters, which turn points and a box into masks."""

from collections.abc import Sequence
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import Picture
from ..runtime.control import Control

ImageFeatures: TypeAlias = Sequence[NDArray[np.float32]]  # in the segmenter's own layout
Places: TypeAlias = NDArray[np.float64]  # (places, 2): row and column, as fractions of the picture's size
Logits: TypeAlias = NDArray[np.float32]  # (..., rows, columns) across the whole picture, above 0 inside the mask
Scores: TypeAlias = NDArray[np.float32]  # (candidates,): the IoU that the model expects of each


class Segmenter(Protocol):
    def embed(self, picture: Picture) -> ImageFeatures:
        """The slow step, which depends on no prompt."""

    def masks(
        self,
        features: ImageFeatures,
        points: Places,
        positive: NDArray[np.bool_],
        box: Places | None,
        previous: Logits | None,
    ) -> tuple[Logits, Scores]:
        """Candidate masks, (candidates, rows, columns) at a size of the model's choosing, and their scores.

        `positive` says of each point whether it is inside the object. `box` is the top left and the bottom right
        corner. `previous` is an earlier candidate to refine.
        """


def load_segmenter(control: Control | None = None) -> Segmenter:
    """SAM 2.1 tiny, downloaded if need be. It needs the neural extra, and is loaded once a process."""
    from .sam2 import load_sam2

    return load_sam2(control or Control())
