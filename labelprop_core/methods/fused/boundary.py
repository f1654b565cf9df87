"""How the keyframes' borders were drawn: which side of an edge each class takes, learnt at the working size."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ...features.network import Features
from ...features.topk import TopK, borders, empty_topk
from ...labels.arrays import Array, Colours, Pixels
from ...motion.descriptors import BYTES, Descriptors
from ...runtime.control import Control
from ...runtime.jit import kernel
from .appearance import PLANES, ColourPlanes, colour_planes
from .keyframe import Keyframe
from .pixel_classifier import POOL, PixelClassifier, draw_stably, favouring_small

_BAND = 11
_HIDDEN, _STEPS = (32, 24), 260
# The inputs: the pixel's place, its descriptor without the repeats, and the wider blurs of the coarse picture.
_FIRST_BYTE, _FIRST_PLANE = BYTES.index("red") - 1, PLANES.index("brightness_7")
_INPUTS = ("x", "y", *BYTES[_FIRST_BYTE:], *PLANES[_FIRST_PLANE:])
_X, _Y, _DESCRIPTOR, _BLURRED = (_INPUTS.index(name) for name in ("x", "y", "brightness", "brightness_7"))
_BRIGHTNESS = BYTES.index("brightness")
_IS_RELATIVE = np.array([name.startswith("brightness_") for name in BYTES], np.float32)  # to the pixel's own


class BoundaryClassifier:
    def __init__(self, keyframes: Sequence[Keyframe], classes: int, control: Control) -> None:
        features, truth, keys = [], [], []
        for keyframe in keyframes:
            labels = keyframe.fine.labels
            band = borders(labels, _BAND)
            band[0, 0] = True  # a keyframe of one class has no borders
            near = np.flatnonzero(band)
            weights, places = favouring_small(labels.take(near), 0.3), near + keyframe.index * labels.size
            drawn, own_keys = draw_stably(weights, places, POOL // len(keyframes))
            pixels = near[drawn]
            keys.append(own_keys)
            planes = colour_planes(keyframe.steadied.coarse_colours(keyframe.index))
            features.append(_features(keyframe.fine.descriptors, planes, pixels))
            truth.append(labels.take(pixels))
        unsteady_position = 0.2 * np.eye(2, dtype=np.float32)
        self._classifier = PixelClassifier(
            np.hstack(features), np.hstack(truth), np.hstack(keys), classes, unsteady_position, _HIDDEN, _STEPS, control
        )

    def classify(self, coarse_colours: Colours, descriptors: Descriptors, pixels: Pixels) -> TopK:
        """At the descriptors' size, with entries at `pixels` only."""
        topk = empty_topk(descriptors.shape[:2])
        self._classifier.classify(partial(_features, descriptors, colour_planes(coarse_colours)), pixels, topk)
        return topk


def _features(descriptors: Descriptors, planes: ColourPlanes, pixels: Pixels) -> Features:
    features = np.empty((len(pixels), len(_INPUTS)), np.float32)
    _read_features(descriptors, planes, pixels, features)
    return features.T


@kernel
def _read_features(descriptors: Descriptors, planes: ColourPlanes, pixels: Pixels, out: Array) -> None:
    height, width = descriptors.shape[:2]
    for row in range(len(pixels)):
        y, x = divmod(pixels[row], width)
        out[row, _X], out[row, _Y] = 255 * x / width, 255 * y / height
        own = np.float32(descriptors[y, x, _BRIGHTNESS])
        for byte in range(_FIRST_BYTE, len(_IS_RELATIVE)):
            out[row, _DESCRIPTOR + byte - _FIRST_BYTE] = np.float32(descriptors[y, x, byte]) - own * _IS_RELATIVE[byte]
        coarse_y, coarse_x = y * planes.shape[0] // height, x * planes.shape[1] // width
        for plane in range(_FIRST_PLANE, planes.shape[2]):
            out[row, _BLURRED + plane - _FIRST_PLANE] = planes[coarse_y, coarse_x, plane]
