"""A learnt labeller's first step: kernel ridge regression from pretrained features to classes."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..features.encoder import Encoder
from ..features.patches import directions, patch_grid
from ..labels.arrays import Picture

CELLS = 2  # along each side of a patch, with scores of their own
_PATCHES = 2350
_SHARPNESS = 2

Directions: TypeAlias = NDArray[np.int8]  # (..., channels)
Scores: TypeAlias = NDArray[np.float32]  # (classes, rows, columns): about the share of each cell that a class covers


def encoded(encoder: Encoder, picture: Picture) -> Directions:
    """A picture's features, (rows, columns, channels)."""
    return directions(encoder.encode(picture, patch_grid(picture.shape[:2], _PATCHES)))


def unit(vectors: NDArray[np.int8] | NDArray[np.float32]) -> NDArray[np.float32]:
    floats = vectors.astype(np.float32, copy=False)
    return floats / (np.linalg.norm(floats, axis=-1, keepdims=True) + np.float32(1e-6))


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Patches with which all others are compared. `common` is taken off first, or it would drown what differs."""

    patches: Directions  # (landmarks, channels)
    common: NDArray[np.float32]  # (channels,)

    @cached_property
    def _centred(self) -> NDArray[np.float32]:
        return unit(unit(self.patches) - self.common)

    def likeness(self, patches: Directions) -> NDArray[np.float32]:
        """The kernel, (patches, landmarks), from 0 to 1."""
        exponents = unit(unit(patches.reshape(-1, len(self.common))) - self.common) @ self._centred.T
        exponents -= 1
        exponents *= _SHARPNESS
        return np.exp(exponents, out=exponents)

    def scores(self, features: Directions, coefficients: NDArray[np.float32]) -> Scores:
        """Of a whole picture. `coefficients` are (landmarks, CELLS x CELLS x classes)."""
        rows, columns = features.shape[:2]
        by_cell = (self.likeness(features) @ coefficients).reshape(rows, columns, CELLS, CELLS, -1)
        return by_cell.transpose(4, 0, 2, 1, 3).reshape(-1, rows * CELLS, columns * CELLS)
