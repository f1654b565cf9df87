"""Turning what a network gives for each class into probabilities."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..runtime.errors import LabelPropError

Scores: TypeAlias = NDArray[Any]  # logits, probabilities, or bytes of which 255 is certain; (classes, height, width)
Probabilities: TypeAlias = NDArray[np.float32]  # (classes, height, width)

_ROUNDING = 1e-3


def as_probabilities(scores: Scores, what: str) -> Probabilities:
    """Scores from 0 to 1 are probabilities, and others are logits. One plane becomes two: the ground and the object."""
    with np.errstate(over="ignore"):
        planes = np.array(scores, np.float32, order="C")
    if scores.dtype == np.uint8 and planes.max() > 1:
        planes /= 255
    if not np.isfinite(planes.max(0)).all():
        raise LabelPropError(f"{what} gives scores that are infinite, or not numbers")
    if planes.min() >= -_ROUNDING and planes.max() <= 1 + _ROUNDING:
        planes = planes.clip(0, 1, out=planes)
        if len(planes) == 1:
            return np.concatenate([1 - planes, planes])
        planes /= np.maximum(planes.sum(0), 1)  # with a sigmoid for each class, they may add up to more
        return planes
    if len(planes) == 1:
        planes = np.concatenate([np.zeros_like(planes), planes])
    with np.errstate(over="ignore"):
        planes -= planes.max(0)
    np.exp(planes, out=planes)
    planes /= planes.sum(0)
    return planes
