"""How the keyframes' borders were drawn: which side of an edge each class takes, learnt at the working size."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ...features.topk import borders, empty_topk
from ...labels.arrays import Array
from ...motion import Footage
from ...motion.descriptors import LENGTH
from ...runtime.control import Control
from ...runtime.jit import kernel
from .appearance import colour_planes
from .keyframe import Keyframe
from .pixel_classifier import POOL, PixelClassifier, draw_evenly

_BAND = 11
_HIDDEN = 32, 24
_FIRST_BYTE, _FIRST_PLANE, _PLANES = 3, 6, 16  # earlier ones repeat what others weight
_NEIGHBOURS = 8, 24  # the bytes of a descriptor that hold other pixels' brightness
_FEATURES = 2 + LENGTH - _FIRST_BYTE + _PLANES - _FIRST_PLANE


class BoundaryClassifier:
    def __init__(self, footage: Footage, keyframes: Sequence[Keyframe], classes: int, control: Control) -> None:
        self._footage = footage
        features, truth = [], []
        for keyframe in keyframes:
            labels = keyframe.fine.labels
            band = borders(labels, _BAND)
            band[0, 0] = True  # a keyframe of one class has no borders
            near = np.flatnonzero(band)
            pixels = near[draw_evenly(labels.ravel()[near], POOL // len(keyframes), favour=0.3)]
            features.append(_features(keyframe.fine.descriptors, colour_planes(keyframe.steadied.coarse_colours(keyframe.index)), pixels))
            truth.append(labels.ravel()[pixels])
        unsteady_position = 0.2 * np.eye(2, dtype=np.float32)
        self._classifier = PixelClassifier(
            np.hstack(features), np.hstack(truth), classes, unsteady_position, _HIDDEN, control
        )

    def topk(self, coarse_colours: Array, descriptors: Array, pixels: Array) -> Array:
        """Votes at `pixels` only."""
        topk = empty_topk(descriptors.shape[:2])
        self._classifier.entry(partial(_features, descriptors, colour_planes(coarse_colours)), pixels, topk)
        return topk

    def _planes(self, index: int) -> Array:
        return colour_planes(self._footage.coarse_colours(index))


def _features(descriptors: Array, planes: Array, pixels: Array) -> Array:
    features = np.empty((len(pixels), _FEATURES), np.float32)
    _read_features(descriptors, planes, pixels, features)
    return features.T


@kernel
def _read_features(descriptors: Array, planes: Array, pixels: Array, out: Array) -> None:
    height, width = descriptors.shape[:2]
    for row in range(len(pixels)):
        y, x = divmod(pixels[row], width)
        out[row, 0], out[row, 1] = 255 * x / width, 255 * y / height
        for byte in range(_FIRST_BYTE, LENGTH):
            base = np.float32(descriptors[y, x, 0] if _NEIGHBOURS[0] <= byte < _NEIGHBOURS[1] else 0)
            out[row, 2 + byte - _FIRST_BYTE] = np.float32(descriptors[y, x, byte]) - base
        coarse_y, coarse_x = y * planes.shape[0] // height, x * planes.shape[1] // width
        for plane in range(_FIRST_PLANE, _PLANES):
            out[row, _FEATURES - _PLANES + plane] = planes[coarse_y, coarse_x, plane]
