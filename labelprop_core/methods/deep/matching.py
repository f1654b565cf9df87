"""What pretrained features weight about a frame, given the span's keyframes."""

from collections.abc import Sequence

import cv2
import numpy as np

from ...features.perceptron import softmax
from ...features.topk import classes_of, empty_topk, probabilities_of, store_topk, topk_from_labels
from ...labels.arrays import Array, Size
from ..fused.keyframe import Keyframe
from .tokens import Tokens

_COMPONENTS = 24
_NEIGHBOURS = 8
_SHARPNESS = 25  # of the weights, by cosine similarity
_FEATURE_SCALE = 200  # brings components to the range of the colour features


class PatchMatcher:
    def __init__(self, tokens: Tokens, size: Size, keyframes: Sequence[Keyframe]) -> None:
        self._tokens, self._size = tokens, size
        self._known = np.vstack([tokens.of(keyframe.index) for keyframe in keyframes])
        topk = np.vstack([topk_from_labels(keyframe.fine.labels, tokens.size) for keyframe in keyframes])
        topk = topk.reshape(len(self._known), *topk.shape[2:])
        self._cover = np.zeros((len(topk), int(classes_of(topk).max()) + 1), np.float32)
        np.add.at(self._cover, (np.arange(len(topk))[:, None], classes_of(topk)), probabilities_of(topk))
        # Small classes get more weight in the components, which would otherwise describe only the background.
        weight = self._cover @ (self._cover.sum(0) + 3) ** -0.7
        self._centre = np.average(self._known, 0, weight)
        centred = (self._known - self._centre) * np.sqrt(weight)[:, None]
        self._components = np.linalg.eigh(centred.T @ centred)[1][:, -_COMPONENTS:] * _FEATURE_SCALE

    def provide(self, index: int) -> tuple[Array, Array]:
        tokens = self._tokens.of(index)
        features = ((tokens - self._centre) @ self._components).reshape(*self._tokens.size, _COMPONENTS)
        return cv2.resize(features, self._size[::-1]), self._nearest_topk(tokens)

    def _nearest_topk(self, tokens: Array) -> Array:
        """The classes of the keyframes' most similar patches, wherever they are."""
        likeness = tokens @ self._known.T
        nearest = np.argpartition(likeness, -_NEIGHBOURS, 1)[:, -_NEIGHBOURS:]
        weights = softmax(_SHARPNESS * np.take_along_axis(likeness, nearest, 1).T.copy())
        topk = empty_topk(self._tokens.size)
        classes = np.arange(self._cover.shape[1], dtype=np.int32)[:, None]
        store_topk(
            np.arange(len(tokens)), classes, np.einsum("nt,tnc->ct", weights, self._cover[nearest], order="C"), topk
        )
        return topk
