"""Classes from pretrained features of 14x14 patches."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ...features.patches import PatchFeatures
from ...features.perceptron import softmax
from ...features.topk import TopK, classes_of, probabilities_of, resize_topk, topk_from_planes
from ...labels.arrays import BytePlane, Size
from .numbering import UNPAINTED
from .pixel_classifier import Example, draw_evenly

_MOST_PATCHES = 1400
_CHANNELS, _FOR_PIXELS = 128, 24  # principal components: for matching, and as inputs of the pixel classifier
_COMMON_PART = 0.7  # of the mean, which is taken off so that what patches share does not drown what differs
_KERNEL_SHARPNESS, _RIDGE, _SCORE_SHARPNESS = 2, 0.05, 7
_INFERRED_RIDGE = 1.5
_RECENT_SHARPNESS, _RECENT_REACH = 30, 0.12  # by cosine; and in shares of the picture's diagonal
_FEATURE_SCALE = 200  # brings components to the range of the colour features

Vectors = NDArray[np.float32]  # one row a patch


class PatchMatcher:
    """Kernel ridge regression from the painted patches to their classes."""

    def __init__(self, patches: PatchFeatures, examples: Sequence[Example], classes: int) -> None:
        from scipy.linalg import cho_factor, cho_solve  # `fused` starts sooner without it

        self._patches, self._classes = patches, classes
        known, shares, weights, inferred = _painted_patches(patches, examples, classes)
        self._centre = np.average(known, 0, weights).astype(np.float32)
        # A few strokes span few directions, so a whole frame has its say in the components too.
        spread = np.vstack(
            [
                (known - self._centre) * np.sqrt(weights / weights.mean())[:, None],
                0.3 * (self._all(examples[0].index) - self._centre),
            ]
        )
        self._components = np.linalg.eigh(spread.T @ spread)[1][:, : -_CHANNELS - 1 : -1].astype(np.float32)
        self._known = self._reduced(known)
        # A few painted patches must outweigh many that were inferred wrongly.
        gram = _kernel(self._known @ self._known.T) + np.diag(_RIDGE + np.float32(_INFERRED_RIDGE) * inferred**2)
        self._coefficients = cho_solve(cho_factor(gram, check_finite=False), shares, check_finite=False)

    def _all(self, index: int) -> Vectors:
        features = self._patches.of(index)
        return features.reshape(-1, features.shape[2])

    def _reduced(self, vectors: Vectors) -> Vectors:
        reduced = (vectors - np.float32(_COMMON_PART) * self._centre) @ self._components
        return reduced / (np.linalg.norm(reduced, axis=1, keepdims=True) + np.float32(1e-6))

    def pixel_features(self, index: int, size: Size) -> NDArray[np.float32]:
        """The leading components at every pixel, (height, width, components)."""
        features = (self._all(index) - self._centre) @ self._components[:, :_FOR_PIXELS] * np.float32(_FEATURE_SCALE)
        return cv2.resize(features.reshape(*self._patches.size, -1), size[::-1])

    def features(self, index: int) -> NDArray[np.float32]:
        """Unit vectors, (rows, columns, components)."""
        return self._reduced(self._all(index)).reshape(*self._patches.size, -1)

    def classify(self, index: int) -> tuple[TopK, BytePlane]:
        """The classes at twice the patches' resolution, and how like some painted patch each patch is."""
        likeness, size = self._reduced(self._all(index)) @ self._known.T, self._patches.size
        familiarity = cv2.convertScaleAbs(likeness.max(1).reshape(size), alpha=255)
        scores = (_kernel(likeness) @ self._coefficients).T.reshape(-1, *size)
        finer = np.array([cv2.resize(plane, None, fx=2, fy=2) for plane in scores])
        probabilities = softmax(np.float32(_SCORE_SHARPNESS) * finer.reshape(len(finer), -1))
        return topk_from_planes(probabilities.reshape(finer.shape)), familiarity

    def match_recent(self, index: int, previous: int, topk: TopK) -> TopK:
        """The classes of the most similar patches nearby in a frame that was just labelled."""
        size = self._patches.size
        places = np.indices(size, np.float32).reshape(2, -1).T / np.float32(np.hypot(*size) * _RECENT_REACH)
        here, there = (self._reduced(self._all(each)) for each in (index, previous))
        # One product gives the likeness less half the squared distance, apart from a constant for each row.
        logits = np.hstack([_RECENT_SHARPNESS * here, places]) @ np.hstack([there, places]).T
        logits -= 0.5 * np.square(places).sum(1)
        weights = np.exp(np.maximum(logits - logits.max(1, keepdims=True), -30))
        blocks = resize_topk(topk, (3 * size[0], 3 * size[1])).reshape(size[0], 3, size[1], -1).swapaxes(1, 2)
        entries = blocks.reshape(len(there), -1)
        slots = np.arange(len(there))[:, None] * self._classes + classes_of(entries)
        shares = np.bincount(slots.ravel(), probabilities_of(entries).ravel() / 9, len(there) * self._classes)
        found = weights @ shares.reshape(len(there), -1).astype(np.float32) / weights.sum(1, keepdims=True)
        return topk_from_planes(found.T.reshape(-1, *size))


def _kernel(likeness: Vectors) -> Vectors:
    return np.exp(_KERNEL_SHARPNESS * (likeness - 1))


class _Sample(NamedTuple):
    features: Vectors
    shares: Vectors  # of each class in a patch's labels
    weights: NDArray[np.float64]  # which favour small classes
    inferred: NDArray[np.float32]  # the share of a patch's labels that is not paint


def _painted_patches(patches: PatchFeatures, examples: Sequence[Example], classes: int) -> _Sample:
    count = patches.size[0] * patches.size[1]
    found: dict[int, Vectors] = {}
    for example in examples:
        rows, columns = np.nonzero(example.labels != UNPAINTED)
        height, width = example.labels.shape
        patch = rows * patches.size[0] // height * patches.size[1] + columns * patches.size[1] // width
        tally = np.bincount(patch * classes + example.labels[rows, columns], minlength=count * classes)
        amounts = (tally * (example.weight * count / example.labels.size)).astype(np.float32).reshape(count, classes)
        amounts = np.column_stack([amounts, amounts.sum(1) * example.is_inferred])
        found[example.index] = found.get(example.index, 0) + amounts
    return _sampled(patches, found)


def _sampled(patches: PatchFeatures, amounts: Mapping[int, Vectors]) -> _Sample:
    """`amounts` has a column for each class, and a last one for all that is inferred."""
    every, inferred = np.split(np.vstack(list(amounts.values())), [-1], 1)
    totals = every.sum(1)
    shares = every / np.maximum(totals, 1e-9)[:, None]
    rarity = shares @ (shares.sum(0) + 3) ** -0.7
    drawn = np.flatnonzero(totals)
    if len(drawn) > _MOST_PATCHES:
        on_border = 1 + 4 * (1 - shares.max(1))
        drawn = np.unique(draw_evenly(rarity * np.minimum(totals, 2) * on_border, 2 * _MOST_PATCHES))
        drawn = drawn[np.linspace(0, len(drawn) - 1, min(len(drawn), _MOST_PATCHES)).astype(int)]
    which, places = np.divmod(drawn, patches.size[0] * patches.size[1])
    known = [patches.of(index)[np.unravel_index(places[which == n], patches.size)] for n, index in enumerate(amounts)]
    return _Sample(np.vstack(known), shares[drawn], np.sqrt(rarity[drawn]), inferred[drawn, 0] / totals[drawn])
