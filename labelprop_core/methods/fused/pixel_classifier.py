"""Learning one span's classes from painted pixels."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...features.network import Features
from ...features.perceptron import Perceptron, softmax
from ...features.topk import TopK, overlap, store_topk
from ...labels.arrays import ClassMap, Pixels
from ...runtime.control import Control
from .numbering import UNPAINTED

POOL = 30_000  # pixels to learn from
_BATCH = 320
_CHUNK = 2000
_NOISE, _NOISE_PATTERNS = 0.1, 2039  # in spreads of each feature
_DECAY = 0.15
_STROKE_WEIGHT, _REFERENCE_WEIGHT = 12, 0.2
_LEAST_SPREAD = 2  # features run from 0 to 255, and a flat one is noise


Keys: TypeAlias = NDArray[np.uint32]  # one a sample: a hash of which pixel it is


@dataclass(frozen=True, eq=False)
class Example:
    """A frame to learn from."""

    index: int
    labels: ClassMap  # at the coarse size, with UNPAINTED where nothing is known
    weight: float  # of each pixel
    is_inferred: bool = False  # its labels are the engine's own, and may be wrong

    @classmethod
    def of_paint(cls, index: int, labels: ClassMap, is_reference: bool = False) -> Self:
        """A stroke stands for far more than its own pixels. Paint from outside the span counts for less."""
        weight = min(_STROKE_WEIGHT, labels.size / max(int((labels != UNPAINTED).sum()), 1))
        return cls(index, labels, weight * (_REFERENCE_WEIGHT if is_reference else 1))


class PixelClassifier:
    """A network that learns a span's classes from a sample of its painted pixels."""

    def __init__(
        self,
        features: Features,
        truth: NDArray[np.uint16],
        keys: Keys,
        classes: int,
        unsteady: NDArray[np.float32],
        hidden: tuple[int, ...],
        steps: int,
        control: Control,
    ) -> None:
        """`features` has a column a pixel. Rows of `unsteady` say how they vary between frames, in their spreads.

        Each sample's place in the batches and its noise go by its `keys` entry, so a small edit changes little.
        """
        random, order = np.random.default_rng(0), np.argsort(keys)
        features, truth, keys = features.take(order, 1), truth[order], keys[order]
        mean, spread = features.mean(1), features.std(1) + _LEAST_SPREAD
        features -= mean[:, None]
        features /= spread[:, None]
        noise = _NOISE * random.standard_normal((len(features), _NOISE_PATTERNS), np.float32)
        noise[: unsteady.shape[1]] += unsteady.T @ random.standard_normal((len(unsteady), _NOISE_PATTERNS), np.float32)
        features += noise.take(keys % _NOISE_PATTERNS, 1)
        starts = np.searchsorted(keys, random.integers(1 << 32, size=steps)).clip(0, len(truth) - _BATCH).tolist()

        def batch() -> tuple[Features, NDArray[np.uint16]]:
            control.check()
            start = starts.pop()
            return features[:, start : start + _BATCH], truth[start : start + _BATCH]

        self._network = Perceptron.untrained((len(features), *hidden, classes), random)
        self._network.train(batch, steps, rate=0.012, decay=_DECAY)
        self.distinctness = overlap(self._network.logits(features[:, :8192]).argmax(0), truth[:8192], classes)
        self._network.absorb_scaling(mean, spread)
        self._classes = np.arange(classes, dtype=np.int32)[:, None]

    def classify(self, features_of: Callable[[Pixels], Features], pixels: Pixels, topk: TopK) -> None:
        """Replace the entries of these pixels."""
        for start in range(0, len(pixels), _CHUNK):
            chunk = pixels[start : start + _CHUNK]
            store_topk(chunk, self._classes, softmax(self._network.logits(features_of(chunk))), topk)


def draw_evenly(weights: NDArray[np.floating], count: int) -> Pixels:
    """Places in `weights`, ascending, each about as often as its weight says."""
    totals = np.cumsum(weights, dtype=np.float64)
    return np.searchsorted(totals, (np.arange(count) + 0.5) * (totals[-1] / count))


def draw_stably(weights: NDArray[np.floating], places: Pixels, count: int) -> tuple[Pixels, Keys]:
    """About `count` indices into `weights`, ascending, and their keys. `places` tell the pixels apart.

    Whether a pixel is drawn depends on its own weight and place, so other paint hardly changes the sample.
    """
    repeats = (weights * (count / weights.sum()) + _hashed(places) / (1 << 32)).astype(np.intp)
    drawn = np.repeat(np.arange(len(places)), repeats)
    nth = np.arange(len(drawn)) - np.searchsorted(drawn, drawn)
    return drawn, _hashed(_hashed(places[drawn]) + 7919 * (nth + 1))


def _hashed(numbers: NDArray[np.integer]) -> Keys:
    mixed = numbers.astype(np.uint32) * np.uint32(2654435761)
    mixed = (mixed ^ mixed >> 15) * np.uint32(2246822519)
    return (mixed ^ mixed >> 13).astype(np.uint32)


def favouring_small(
    classes: NDArray[np.uint16], favour: float, weights: NDArray[np.float32] | None = None
) -> NDArray[np.float64]:
    """Weights with which small classes are drawn more than their area says, but not so much that they claim all."""
    by_class = (np.maximum(np.bincount(classes, weights), 30) ** -favour)[classes]
    return by_class if weights is None else by_class * weights
