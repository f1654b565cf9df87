"""The two small fitted networks that turn a correction's evidence into a probability."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ..features.network import weights_path
from ..features.perceptron import Perceptron, softmax
from ..labels.arrays import Array, Mask
from ..runtime.parallel import one_blas_thread

_CHUNK = 2000  # pixels, whose activations then stay in the processor's cache


@cache
def network(name: str) -> Perceptron:
    with np.load(weights_path(name)) as saved:
        return Perceptron(tuple(saved["widths"].tolist()), saved["parameters"])


def table(evidence: Sequence[Array | float], pixels: Array) -> Array:
    """One column for each of these flat pixel indices, and one row a kind of evidence."""
    rows = np.empty((len(evidence), len(pixels)), np.float32)
    for row, values in zip(rows, evidence, strict=True):
        row[:] = values.take(pixels) if isinstance(values, np.ndarray) else values
    return rows


def judge(name: str, evidence: Sequence[Array | float], where: Mask) -> Array:
    """The probability that each pixel of `where` has the corrected class, and 0 elsewhere."""
    chance = np.zeros(where.shape, np.float32)
    features = table(evidence, np.flatnonzero(where))
    with one_blas_thread():
        chunks = np.array_split(features, 1 + features.shape[1] // _CHUNK, 1)
        chance[where] = np.concatenate([softmax(network(name).logits(chunk))[1] for chunk in chunks])
    return chance


def log_odds(probability: Array) -> Array:
    return np.log((probability + 0.005) / (1.005 - probability))
