"""From a class's new probability to changed labels."""

import cv2
import numpy as np

from ..graphcut.expansion import Energy, minimise
from ..labels.arrays import BytePlane, Mask, Plane
from ..labels.result import CERTAIN, FrameResult
from .stroke_classifier import log_odds
from .stroke_evidence import distance_from
from .view import Box, View

_SMOOTHING = 0.5
# A smaller rise in probability is left out, so that a correction stays where it was made.
_LEAST_GAIN = 0.04


def joined_to(mask: Mask, seeds: Mask) -> Mask:
    """The mask's connected parts that hold a seed."""
    count, parts = cv2.connectedComponents(mask.view(np.uint8))
    kept = np.zeros(count, bool)
    kept[parts[seeds & mask]] = True
    return kept.take(parts)


def binary_cut(
    view: View, result: FrameResult, class_id: int, chance: Plane, seeds: Mask, fixed: Mask, caution: float
) -> BytePlane:
    """The class's new levels in the view: over a half where a graph cut gives it a region that holds a seed.

    `fixed` pixels keep their labels, unless they are seeds, which then take the class. On unfamiliar footage the
    network is too bold far from the seeds, so the odds of a change fall by the power `caution` of that distance.
    """
    has_class, given = result.labels == class_id, seeds & fixed
    fair = np.where(fixed, given, chance)
    discounted = fair * (1 + distance_from(seeds)) ** -caution
    chance = discounted / (discounted + (1 - fair))
    affected = joined_to(given | (chance > result.probability(class_id) + _LEAST_GAIN), seeds)
    if not affected.any():
        return np.zeros(view.size, np.uint8)
    part = Box.around(affected).grown(1, view.size).slices
    present = result.labels[part]
    energy = Energy(
        np.stack([np.full_like(present, class_id), present]),
        np.stack([-log_odds(chance[part]), np.zeros(present.shape, np.float32)]),
        np.inf,
        _SMOOTHING * view.smoothness[:, *part],
    )
    start = np.where(given[part], np.uint16(class_id), present)
    won = np.zeros(view.size, bool)
    won[part] = minimise(energy, start, fixed=(fixed | ~affected)[part], sweeps=2) == class_id
    won = joined_to(won & affected, seeds) | has_class
    # Enlarging must leave no sliver between the new region and the class's old one.
    affected |= has_class & cv2.dilate((won & ~has_class).view(np.uint8), None).view(bool)
    return np.rint(CERTAIN * affected * np.where(won, fair.clip(0.55, 1), chance.clip(0, 0.45))).astype(np.uint8)
