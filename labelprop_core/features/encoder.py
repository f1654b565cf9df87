"""The interface of pretrained encoders, which describe each patch of a picture by a vector."""

from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import Picture, Size
from ..runtime.control import Control

FeatureMap: TypeAlias = NDArray[np.float32]  # (rows, columns, channels)


class Encoder(Protocol):
    """Several threads may call it at once."""

    identity: str  # differs wherever the features do, so it serves in cache keys
    patch: int  # a patch's side, in pixels

    def encode(self, picture: Picture, grid: Size) -> FeatureMap:
        """The features of the picture, resized to `grid` (rows, columns) patches. They are not of unit length."""


def load_encoder(control: Control | None = None) -> Encoder:
    """DINOv2 small, downloaded if need be. It is loaded once a process."""
    from .dinov2 import load_dinov2

    return load_dinov2(control or Control())
