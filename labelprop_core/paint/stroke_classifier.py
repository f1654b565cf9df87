"""The fitted network that turns a stroke's evidence into a probability."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np

from ..features.network import Features, load_networks, weights_path
from ..features.perceptron import softmax
from ..labels.arrays import Mask, Pixels, Plane
from ..runtime.parallel import one_blas_thread

StrokeEvidence: TypeAlias = Mapping[str, Plane | Mask | float]  # by feature name

_CHUNK = 2000  # pixels, whose activations then stay in the processor's cache


def feature_table(evidence: StrokeEvidence, pixels: Pixels) -> Features:
    rows = np.empty((len(evidence), len(pixels)), np.float32)
    for row, values in zip(rows, evidence.values(), strict=True):
        row[:] = values.take(pixels) if isinstance(values, np.ndarray) else values
    return rows


def stroke_probability(evidence: StrokeEvidence, where: Mask) -> Plane:
    """The probability that each pixel of `where` has the stroke's class, and 0 elsewhere."""
    network = load_networks(weights_path("touch_up"))["touch_up"].checked(tuple(evidence))
    chance, features = np.zeros(where.shape, np.float32), feature_table(evidence, np.flatnonzero(where))
    with one_blas_thread():
        chunks = np.array_split(features, 1 + features.shape[1] // _CHUNK, 1)
        chance[where] = np.concatenate([softmax(network.logits(chunk))[1] for chunk in chunks])
    return chance


def log_odds(probability: Plane) -> Plane:
    return np.log((probability + 0.005) / (1.005 - probability))
