"""Learning one span's classes from its keyframes."""

from collections.abc import Callable

import numpy as np

from ...features.perceptron import Perceptron, softmax
from ...features.topk import overlap, store_topk
from ...labels.arrays import Array
from ...runtime.control import Control

POOL = 30_000  # pixels to learn from
_STEPS, _BATCH = 260, 320
_CHUNK = 2000
_LEAST_SPREAD = 2  # features run from 0 to 255, and a flat one is noise


class PixelClassifier:
    """A network that learns a span's classes from a sample of its keyframes' pixels."""

    def __init__(
        self, features: Array, truth: Array, classes: int, unsteady: Array, hidden: tuple[int, ...], control: Control
    ) -> None:
        """`features` has a column a pixel. Rows of `unsteady` weight how they vary between frames, in their spreads."""
        random = np.random.default_rng(0)
        order = random.permutation(len(truth))
        features, truth = features.take(order, 1), truth[order]
        mean, spread = features.mean(1), features.std(1) + _LEAST_SPREAD
        features -= mean[:, None]
        features /= spread[:, None]
        features[: unsteady.shape[1]] += unsteady.T @ random.standard_normal((len(unsteady), len(truth)), np.float32)

        def batch() -> tuple[Array, Array]:
            control.check()
            start = random.integers(len(truth) - _BATCH)
            return features[:, start : start + _BATCH], truth[start : start + _BATCH]

        self._network = Perceptron.untrained((len(features), *hidden, classes), random)
        self._network.train(batch, _STEPS, rate=0.012)
        self.reliability = overlap(self._network.logits(features[:, :8192]).argmax(0), truth[:8192], classes)
        self._network.absorb_scaling(mean, spread)
        self._classes = np.arange(classes, dtype=np.int32)[:, None]

    def entry(self, features_of: Callable[[Array], Array], pixels: Array, topk: Array) -> None:
        for start in range(0, len(pixels), _CHUNK):
            chunk = pixels[start : start + _CHUNK]
            store_topk(chunk, self._classes, softmax(self._network.logits(features_of(chunk))), topk)


def draw_evenly(classes: Array, count: int, favour: float) -> Array:
    """Places in `classes`. Small classes are drawn more than their area says, but not so much that they claim all."""
    chance = np.cumsum((np.maximum(np.bincount(classes), 30) ** -favour)[classes])
    return np.searchsorted(chance, np.linspace(0, chance[-1], count, endpoint=False))
