"""From the sweeps' evidence to one frame's objects, and the confidence in them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import Array, BytePlane, Pixels, Plane
from ..labels.objects import ObjectMap
from ..labels.result import CERTAIN
from ..runtime.jit import kernel
from .spreading import spread
from .sweep import Evidence
from .view import STUFF, Owners, Things, View

_SHARPNESS = 1.5  # how much more a sweep counts for having less doubt
_MISSING = 8.0  # how much more doubt a track has if it missed its object on the other keyframe
_SMOOTHING = 8.0  # pixels over which a sure owner displaces one that is less likely by a factor of e
_EVEN_DOUBT = 1000.0  # at which a sweep is as likely to be wrong as right
_UNDECIDED = 0.3  # the confidence of a pixel that nothing explains, and that is left without an object


def fuse(
    view: View, evidence: Sequence[Evidence], groups: NDArray[np.int32], misses: NDArray[np.float32]
) -> tuple[Owners, Plane]:
    """Each pixel's group and its probability. `groups` has each track's, counted from 1, and a last entry of 0."""
    at = view.pixels
    candidates = np.concatenate([groups[each.tracks] for each in evidence])
    doubts = np.array([each.doubts for each in evidence], np.float32)
    trust = (1 + doubts) ** -_SHARPNESS * (candidates[::2] > 0) + np.float32(1e-12)
    trust /= trust.sum(0)
    weights = np.concatenate([each.shares * share for each, share in zip(evidence, trust, strict=True)])
    totals = np.array([(weights * (candidates == each)).sum(0) * (each > 0) for each in candidates])
    owners, starts = np.zeros(view.size, np.int32), np.zeros(view.size, np.float32)
    owners.ravel()[at] = np.take_along_axis(candidates, totals.argmax(0)[None], 0)[0]
    starts.ravel()[at] = -_SMOOTHING * np.log(totals.max(0) + 1e-6)
    owners = spread(view, owners, starts)[0]

    own, confidence = owners.ravel()[at], np.zeros(view.size, np.float32)
    agreeing = (weights * (candidates == own)).sum(0)
    doubts *= 1 + _MISSING * misses[np.array([each.tracks[0] for each in evidence])]
    lost = np.where(candidates[::2] == own, doubts / (doubts + _EVEN_DOUBT), 1).prod(0)
    confidence.ravel()[at] = np.where(own > 0, np.maximum(agreeing * (1 - lost), _UNDECIDED), _UNDECIDED)
    return owners, confidence


def at_full_size(view: View, objects: ObjectMap, confidence: Plane, things: Things) -> tuple[ObjectMap, BytePlane]:
    """The objects and identity levels at the size of `things`, whose classes they follow exactly."""
    full, levels = np.zeros(things.shape, np.uint16), np.full(things.shape, CERTAIN, np.uint8)
    _enlarge(view.things, objects, confidence, things, np.flatnonzero(things != STUFF), full, levels)
    return full, levels


@kernel
def _enlarge(
    small: Things, objects: ObjectMap, confidence: Plane, things: Things, pixels: Pixels, full: Array, levels: Array
) -> None:
    """A pixel takes after the nearest small one of its class, and of two that are about as near, the surer."""
    height, width = small.shape
    tall, wide = height / things.shape[0], width / things.shape[1]
    for pixel in pixels:
        y, x = divmod(pixel, things.shape[1])
        at_y, at_x = (y + 0.5) * tall - 0.5, (x + 0.5) * wide - 0.5
        best, sure = 0.0, _UNDECIDED
        for reach in range(3):
            for row in range(max(int(at_y) - reach, 0), min(int(at_y) + reach + 2, height)):
                for column in range(max(int(at_x) - reach, 0), min(int(at_x) + reach + 2, width)):
                    weight = confidence[row, column] / (0.1 + (row - at_y) ** 2 + (column - at_x) ** 2)
                    if small[row, column] == things[y, x] and weight > best:
                        best, sure, full[y, x] = weight, confidence[row, column], objects[row, column]
            if best:
                break
        levels[y, x] = min(round(sure * CERTAIN), CERTAIN - 1)  # only paint is certain
