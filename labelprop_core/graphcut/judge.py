"""The small fitted networks that turn a correction's evidence into a probability."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np

from ..arrays import Array

WEIGHTS = "corrections.npz"
LAYERS = 3


@cache
def weights() -> dict[str, Array]:
    with files("labelprop_resources").joinpath(WEIGHTS).open("rb") as file:
        return dict(np.load(file))


def table(evidence: Sequence[Array | float], where: Array) -> Array:
    """One row a kind of evidence, and one column for each of these flat pixel indices."""
    rows = np.empty((len(evidence), len(where)), np.float32)
    for row, values in zip(rows, evidence, strict=True):
        row[:] = values.take(where) if np.ndim(values) and isinstance(values, np.ndarray) else values
    return rows


def judge(network: str, evidence: Sequence[Array | float], where: Array) -> Array:
    """The probability that each pixel in the mask `where` has the corrected class, and 0 elsewhere."""
    values = table(evidence, np.flatnonzero(where))
    for layer in range(LAYERS):
        values = weights()[f"{network}-matrix{layer}"] @ (np.maximum(values, 0, out=values) if layer else values)
        values += weights()[f"{network}-bias{layer}"][:, None]
    chance = np.zeros(where.shape, np.float32)
    chance[where] = 0.5 + 0.5 * np.tanh(values[0] / 2)
    return chance


def log_odds(probability: Array) -> Array:
    return np.log((probability + 0.005) / (1.005 - probability))
