"""What each class looks like, learnt from paint. It labels what motion cannot reach."""

from collections.abc import Sequence
from functools import partial
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from ...features.network import Features
from ...features.patches import PatchFeatures
from ...features.topk import block_centres, borders, empty_topk, fill_blocks, labels_of, likelier_than
from ...labels.arrays import Array, Colours, Pixels
from ...motion import Footage
from ...motion.flow import opponent_colours
from ...runtime.control import Control
from ...runtime.jit import kernel
from .cues import Cues
from .numbering import UNPAINTED
from .patch_matching import PatchMatcher
from .pixel_classifier import POOL, Example, PixelClassifier, draw_stably, favouring_small

_BLURS = 1, 3, 7, 19
PLANES = (
    *(f"{channel}_{blur}" for blur in _BLURS for channel in ("brightness", "red", "blue")),
    *(f"{slope}_{blur}" for blur in (3, 11) for slope in ("slope_down", "slope_across")),
)
ColourPlanes: TypeAlias = NDArray[np.uint8]  # (height, width, PLANES)

# The classifier's inputs: the pixel's own planes, some of those of four pixels around it, and its place.
_SURROUND = 5  # pixels away
_OF_NEIGHBOURS = "brightness_3", "red_3", "blue_3", "slope_across_3"
_INPUTS = (*PLANES, *(f"{name}_side{side}" for side in range(4) for name in _OF_NEIGHBOURS), "x", "y")
_PLANE_COUNT, _NEIGHBOUR_PLANES = len(PLANES), tuple(map(PLANES.index, _OF_NEIGHBOURS))
_X, _Y = _INPUTS.index("x"), _INPUTS.index("y")
_HIDDEN, _STEPS = (48, 48), 400
_SURE = 0.6


def colour_planes(colours: Colours) -> ColourPlanes:
    blurred = [colours]
    for window in _BLURS[1:]:
        blurred.append(cv2.blur(blurred[-1], (window, window)))
    brightness = cv2.extractChannel(colours, 0)
    slopes = [np.abs(cv2.Sobel(brightness, cv2.CV_32F, across, 1 - across)) for across in (0, 1)]
    texture = cv2.blur(cv2.convertScaleAbs(np.sqrt(cv2.merge(slopes)), alpha=12), (3, 3))
    return cv2.merge([*blurred, texture, cv2.blur(texture, (11, 11))])


@kernel
def _read_features(planes: ColourPlanes, pixels: Pixels, out: Array) -> None:
    height, width = planes.shape[:2]
    for row in range(len(pixels)):
        y, x = divmod(pixels[row], width)
        for plane in range(_PLANE_COUNT):
            out[row, plane] = planes[y, x, plane]
        for side in range(4):
            reach = _SURROUND * (1 - (side & 2))
            near_y = min(max(y + reach * (side & 1), 0), height - 1)
            near_x = min(max(x + reach * (1 - (side & 1)), 0), width - 1)
            for place, plane in enumerate(_NEIGHBOUR_PLANES):
                out[row, _PLANE_COUNT + len(_NEIGHBOUR_PLANES) * side + place] = planes[near_y, near_x, plane]
        out[row, _X], out[row, _Y] = 255 * x / width, 255 * y / height


def _features(planes: ColourPlanes, pretrained: NDArray[np.float32] | None, pixels: Pixels) -> Features:
    features = np.empty((len(pixels), len(_INPUTS)), np.float32)
    _read_features(planes, pixels, features)
    if pretrained is None:
        return features.T
    return np.hstack([features, pretrained.reshape(-1, pretrained.shape[2]).take(pixels, 0)]).T


class Appearance:
    """`distinctness` says how well it tells each class from the others on the examples, from 0 to 1."""

    def __init__(
        self,
        footage: Footage,
        examples: Sequence[Example],
        classes: int,
        patches: PatchFeatures | None,
        control: Control,
    ) -> None:
        self.matcher = PatchMatcher(patches, examples, classes) if patches else None
        painted = [np.flatnonzero(example.labels != UNPAINTED) for example in examples]
        labels = np.concatenate([each.labels.take(pixels) for each, pixels in zip(examples, painted, strict=True)])
        owners = np.repeat(np.arange(len(examples)), list(map(len, painted)))
        weights = np.array([example.weight for example in examples], np.float32)[owners]
        every = np.concatenate(painted)
        places = every + np.array([each.index * each.labels.size for each in examples])[owners]
        drawn, keys = draw_stably(favouring_small(labels, 0.5, weights), places, POOL)
        pixels, features = every[drawn], []
        for number, example in enumerate(examples):
            control.check()
            colours = opponent_colours(footage.coarse_picture(example.index))
            features.append(self._reader(example.index, colours)(pixels[owners[drawn] == number]))
        # Things move and the light changes between frames, so neither may be learnt exactly.
        unsteady = np.zeros((3, len(_INPUTS)), np.float32)
        unsteady[0, _X] = unsteady[1, _Y] = 0.3
        unsteady[2] = [0.1 * name.startswith("brightness") for name in _INPUTS]
        self._classifier = PixelClassifier(
            np.hstack(features), labels[drawn], keys, classes, unsteady, _HIDDEN, _STEPS, control
        )
        self.distinctness = self._classifier.distinctness

    def _reader(self, index: int, colours: Colours) -> partial[Features]:
        pretrained = self.matcher.pixel_features(index, colours.shape[:2]) if self.matcher else None
        return partial(_features, colour_planes(colours), pretrained)

    def cues(self, index: int, colours: Colours) -> Cues:
        """For a frame with these coarse colours. One pixel in four is classified; all, near borders and doubt."""
        features_of, topk = self._reader(index, colours), empty_topk(colours.shape[:2])
        self._classifier.classify(features_of, block_centres(colours.shape[:2], 2).ravel(), topk)
        topk = fill_blocks(topk, 2)
        unsure = borders(labels_of(topk)) | ~likelier_than(topk[..., 0], _SURE)
        self._classifier.classify(features_of, np.flatnonzero(unsure), topk)
        return Cues(topk, *self.matcher.classify(index)) if self.matcher else Cues(topk)
