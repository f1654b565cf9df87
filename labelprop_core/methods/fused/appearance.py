"""What each class looks like, learnt from one span's keyframes. It labels what motion cannot reach."""

from collections.abc import Sequence

import cv2
import numpy as np

from ...arrays import Array, Picture
from ...control import Control
from ...jit import kernel
from ...motion.descriptors import opponent_colours
from .perceptron import Perceptron, softmax
from .votes import cast_votes, empty_votes

_HIDDEN = 64, 48
_STEPS, _BATCH, _POOL = 260, 384, 40_000
_CHUNK = 2048
_SURROUND = 5  # pixels to the four neighbours whose colours give context
_LOOKS = 32  # colour at four blurs, four textures, the neighbours' colour and texture
_FEATURES = _LOOKS + 2
_COLOUR_COLUMNS = np.array([0, 3, 6, 9, 16, 20, 24, 28])


def look_planes(picture: Picture) -> Array:
    """Colour at four blurs and texture at two, as uint8 (height, width, 16)."""
    colours = [opponent_colours(picture)]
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
        out[row, _LOOKS], out[row, _LOOKS + 1] = x / width, y / height


def _features(planes: Array, extra: Array | None, pixels: Array) -> Array:
    features = np.empty((len(pixels), _FEATURES), np.float32)
    _read_features(planes, pixels, features)
    return features if extra is None else np.hstack([features, extra.reshape(-1, extra.shape[2])[pixels]])


class Appearance:
    """`extras` are further features of each picture, (height, width, n), or None."""

    def __init__(
        self,
        pictures: Sequence[Picture],
        extras: Sequence[Array | None],
        labels: Sequence[Array],
        classes: int,
        control: Control,
    ) -> None:
        random = np.random.default_rng(0)
        everything = np.stack(labels).ravel()
        # Small classes are drawn more often than their area says, but not so often that they claim everything.
        chance = np.cumsum(np.maximum(np.bincount(everything), 20)[everything] ** -0.5)
        drawn = np.searchsorted(chance, np.linspace(0, chance[-1], _POOL, endpoint=False))
        which, pixels = np.divmod(drawn, labels[0].size)
        features = np.vstack(
            [_features(look_planes(picture), extras[n], pixels[which == n]) for n, picture in enumerate(pictures)]
        )
        mean, spread = features.mean(0), features.std(0) + 1e-3
        spread[:_LOOKS] += 2
        features = (features - mean) / spread
        # Things move and the light changes between frames, so neither may be learnt exactly.
        features[:, _LOOKS:_FEATURES] += 0.3 * random.standard_normal((_POOL, 2), np.float32)
        features[:, _COLOUR_COLUMNS] += 0.1 * random.standard_normal((_POOL, 1), np.float32)
        order = random.permutation(_POOL)
        features, truth = features[order], everything[drawn][order]

        def batch() -> tuple[Array, Array]:
            control.check()
            start = random.integers(_POOL - _BATCH)
            return features[start : start + _BATCH], truth[start : start + _BATCH]

        self._perceptron = Perceptron.untrained((features.shape[1], *_HIDDEN, classes), random)
        self._perceptron.train(batch, _STEPS, rate=0.012)
        self.reliability = _agreement(self._perceptron.logits(features[:8192]).argmax(1), truth[:8192], classes)
        self._perceptron.absorb_scaling(mean, spread)
        self._classes = np.arange(classes)[None]

    def votes(self, picture: Picture, extra: Array | None) -> Array:
        planes, votes = look_planes(picture), empty_votes(picture.shape[:2])
        everywhere = np.arange(picture.shape[0] * picture.shape[1])
        for start in range(0, len(everywhere), _CHUNK):
            pixels = everywhere[start : start + _CHUNK]
            cast_votes(pixels, self._classes, softmax(self._perceptron.logits(_features(planes, extra, pixels))), votes)
        return votes


def _agreement(guess: Array, truth: Array, classes: int) -> Array:
    """Each class's intersection over union."""
    hits, claimed, actual = (np.bincount(part, minlength=classes) for part in (truth[guess == truth], guess, truth))
    return hits / np.maximum(claimed + actual - hits, 1)
