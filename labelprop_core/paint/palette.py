"""What a few marked pixels teach about colour."""

import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import Colours, Mask, Plane

_BINS = 24
_BLUR = np.exp(-0.5 * (np.subtract.outer(np.arange(_BINS), np.arange(_BINS)) / 0.8) ** 2).astype(np.float32)


class Palette:
    """Smoothed histograms, with bins that fit the range of one picture's colours."""

    def __init__(self, lab: Colours) -> None:
        sample = lab.reshape(-1, 3)[::7]
        low, high = sample.min(0).astype(np.float32), sample.max(0).astype(np.float32)
        bins = (np.arange(256)[:, None] - low) * _BINS / np.maximum(high - low + 1, 1.5 * _BINS)
        self._tables = (np.clip(bins, 0, _BINS - 1).astype(np.int32) * [_BINS**2, _BINS, 1]).T
        self._own = self.bins(lab)

    def bins(self, lab: Colours) -> NDArray[np.int32]:
        light, red, yellow = (table.take(lab[..., channel]) for channel, table in enumerate(self._tables))
        return light + red + yellow

    def learn(self, weights: Plane | Mask) -> NDArray[np.float32]:
        """The log-probability of each bin, among the picture's pixels weighted thus."""
        return self.learn_from(self._own.ravel(), weights.ravel())

    def learn_from(self, bins: NDArray[np.int32], weights: Plane | Mask | None = None) -> NDArray[np.float32]:
        """The log-probability of each bin, among some pixels' `bins`, (count,)."""
        counts = np.bincount(bins, weights, _BINS**3).astype(np.float32).reshape((_BINS,) * 3)
        for _ in range(3):
            counts = np.moveaxis(counts @ _BLUR, 2, 0)
        return np.log(counts.ravel() / (counts.sum() + 1e-6) + 1e-5)

    def likeness(self, weights: Plane | Mask) -> Plane:
        """How typical each pixel's colour is of the weighted pixels, as a log-probability."""
        return self.learn(weights).take(self._own)
