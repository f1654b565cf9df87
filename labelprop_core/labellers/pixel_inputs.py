"""What a learnt labeller's second step knows of each pixel: the classes' scores, and the contrasts around it.

Colours themselves are left out, because they differ from one camera and day to the next.
"""

from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from ..features.network import Features
from ..features.perceptron import Perceptron
from ..labels.arrays import Colours, Picture, Pixels, Plane
from ..motion.flow import opponent_colours
from ..motion.footage import fit_within
from .patch_scores import Scores

CONTRASTS = 15
_PIXELS = 100_000
_PRESENT = 0.08  # a class with no greater score anywhere in the picture counts as 0
_GUIDED_WINDOW, _FLAT = (9, 9), 30  # pixels, and the variance under which a window has no edge
_SCORE_WEIGHT = 4  # the scores keep a direct say, which holds better on footage of another kind


def small_colours(picture: Picture) -> Colours:
    """At the size at which the labeller decides."""
    size = fit_within(picture.shape[:2], _PIXELS)
    return opponent_colours(cv2.resize(picture, size[::-1], interpolation=cv2.INTER_AREA))


class PixelInputs:
    def __init__(self, colours: Colours, scores: Scores) -> None:
        self.size, self._classes = colours.shape[:2], len(scores)
        self._present = np.flatnonzero(scores.max((1, 2)) > min(_PRESENT, scores.max() / 2))
        channels = [channel.astype(np.float32) for channel in cv2.split(colours)]
        enlarged = [cv2.resize(scores[each], self.size[::-1], interpolation=cv2.INTER_CUBIC) for each in self._present]
        planes = [*enlarged, *_along_edges(enlarged, channels), *_contrasts(channels)]
        self._planes = np.array(planes).reshape(len(planes), -1)
        self._rows = np.r_[self._present, self._present + len(scores), np.arange(CONTRASTS) + 2 * len(scores)]

    def of(self, pixels: Pixels) -> Features:
        features = np.zeros((2 * self._classes + CONTRASTS, len(pixels)), np.float32)
        features[self._rows] = self._planes.take(pixels, 1)
        return features


def logits_of(network: Perceptron, features: Features) -> NDArray[np.float32]:
    """(classes, pixels)."""
    return network.logits(features) + np.float32(_SCORE_WEIGHT) * features[: network.widths[-1]]


def _mean(plane: Plane) -> Plane:
    return cv2.blur(plane, _GUIDED_WINDOW)


def _along_edges(planes: list[Plane], channels: list[Plane]) -> list[Plane]:
    """He, Sun and Tang's guided filter, with each colour channel in turn as the guide."""
    means = list(map(_mean, channels))
    variances = [_mean(each * each) - mean * mean + _FLAT for each, mean in zip(channels, means, strict=True)]
    filtered: list[Plane] = []
    for plane in planes:
        local, total = _mean(plane), np.zeros_like(plane)
        for channel, mean, variance in zip(channels, means, variances, strict=True):
            slope = (_mean(channel * plane) - mean * local) / variance
            total += _mean(slope) * channel - _mean(slope * mean)
        filtered.append(cv2.scaleAdd(total, 1 / len(channels), _mean(local)))
    return filtered


def _contrasts(channels: list[Plane]) -> list[Plane]:
    """Between ever wider surroundings, of upright and level lines, and of texture."""
    gaps, brightness = [], channels[0]
    for channel in channels:
        blurred = [channel]
        for window in (3, 7, 19):
            blurred.append(cv2.blur(blurred[-1], (window, window)))
        gaps += [near - far for near, far in pairwise(blurred)]
    gaps += [cv2.blur(brightness, line) - cv2.blur(brightness, (9, 9)) for line in ((1, 9), (9, 1))]
    slopes = [np.sqrt(np.abs(cv2.Sobel(brightness, cv2.CV_32F, across, 1 - across))) for across in (0, 1)]
    textures = [cv2.blur(slope, (window, window)) for slope in slopes for window in (3, 11)]
    return [*(np.copysign(np.sqrt(np.abs(gap)), gap) for gap in gaps), *textures]
