"""What each class template like, learnt from one span's keyframes. It labels what motion cannot reach."""

from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np

from ...features.topk import block_centres, borders, empty_topk, fill_blocks, labels_of, likelier_than
from ...labels.arrays import Array
from ...runtime.control import Control
from ...runtime.jit import kernel
from .pixel_classifier import POOL, PixelClassifier, draw_evenly

_SURROUND = 5  # pixels to the four neighbours whose colours give context
_COLOUR_FEATURES = 32  # colour at four blurs, four textures, the neighbours' colour and texture
_FEATURES = _COLOUR_FEATURES + 2
_BRIGHTNESS_COLUMNS = np.array([0, 3, 6, 9, 16, 20, 24, 28])
_HIDDEN = 48, 48
_SURE = 0.6


def colour_planes(picture: Array) -> Array:
    """Colour at four blurs and texture at two, as uint8 (height, width, 16)."""
    colours = [picture]
    for window in (3, 7, 19):
        colours.append(cv2.blur(colours[-1], (window, window)))
    brightness = cv2.extractChannel(colours[0], 0)
    slopes = [np.abs(cv2.Sobel(brightness, cv2.CV_32F, across, 1 - across)) for across in (0, 1)]
    texture = cv2.blur(cv2.convertScaleAbs(np.sqrt(cv2.merge(slopes)), alpha=12), (3, 3))
    return cv2.merge([*colours, texture, cv2.blur(texture, (11, 11))])


@kernel
def _read_features(planes: Array, pixels: Array, out: Array) -> None:
    height, width = planes.shape[:2]
    for row in range(len(pixels)):
        y, x = divmod(pixels[row], width)
        for plane in range(16):
            out[row, plane] = planes[y, x, plane]
        for side in range(4):
            reach = _SURROUND * (1 - (side & 2))
            near_y = min(max(y + reach * (side & 1), 0), height - 1)
            near_x = min(max(x + reach * (1 - (side & 1)), 0), width - 1)
            for plane in range(3):
                out[row, 16 + 4 * side + plane] = planes[near_y, near_x, 3 + plane]
            out[row, 19 + 4 * side] = planes[near_y, near_x, 13]
        out[row, _COLOUR_FEATURES], out[row, _COLOUR_FEATURES + 1] = 255 * x / width, 255 * y / height


def _features(planes: Array, extra: Array | None, pixels: Array) -> Array:
    features = np.empty((len(pixels), _FEATURES), np.float32)
    _read_features(planes, pixels, features)
    return features.T if extra is None else np.hstack([features, extra.reshape(-1, extra.shape[2])[pixels]]).T


class Appearance:
    """Pictures are in opponent colours. `extras` are further features of each picture, (height, width, n), or None."""

    def __init__(
        self,
        pictures: Sequence[Array],
        extras: Sequence[Array | None],
        labels: Sequence[Array],
        classes: int,
        control: Control,
    ) -> None:
        everything = np.stack(labels).ravel()
        drawn = draw_evenly(everything, POOL, favour=0.5)
        which, pixels = np.divmod(drawn, labels[0].size)
        features = [
            _features(colour_planes(picture), extras[n], pixels[which == n]) for n, picture in enumerate(pictures)
        ]
        # Things move and the light changes between frames, so neither may be learnt exactly.
        unsteady = np.zeros((3, _FEATURES), np.float32)
        unsteady[0, _COLOUR_FEATURES] = unsteady[1, _COLOUR_FEATURES + 1] = 0.3
        unsteady[2, _BRIGHTNESS_COLUMNS] = 0.1
        self._classifier = PixelClassifier(np.hstack(features), everything[drawn], classes, unsteady, _HIDDEN, control)
        self.reliability = self._classifier.reliability

    def topk(self, picture: Array, extra: Array | None) -> Array:
        """Every second pixel of every second row is asked first, and the others only near borders and error."""
        features_of, topk = partial(_features, colour_planes(picture), extra), empty_topk(picture.shape[:2])
        self._classifier.entry(features_of, block_centres(picture.shape[:2], 2).ravel(), topk)
        topk = fill_blocks(topk, 2)
        unsure = borders(labels_of(topk)) | ~likelier_than(topk[..., 0], _SURE)
        self._classifier.entry(features_of, np.flatnonzero(unsure), topk)
        return topk
