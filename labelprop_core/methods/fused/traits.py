"""Numbers that describe each class without saying which it is, so that the networks suit any class list."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...features.topk import borders, overlap
from ...labels.arrays import ClassMap
from .evidence import Candidates, ClassTraits
from .keyframe import Keyframe
from .stage_classifiers import Probabilities

_SPECK = 1e-4  # a share of the picture too small to count
_LARGE, _LEAN = 0.02, 0.12  # classes under this share gain, by this power of how much smaller they are


def cover_of(labels: ClassMap, classes: int) -> NDArray[np.float64]:
    """Each class's share of the pixels."""
    return np.bincount(labels.ravel(), minlength=classes) / labels.size


class Traits:
    """`distinctness` says how well appearance alone tells each class from the others, from 0 to 1."""

    def __init__(self, keyframes: Sequence[Keyframe], distinctness: NDArray[np.float64]) -> None:
        self._classes = classes = len(distinctness)
        self._cover = {keyframe.index: cover_of(keyframe.fine.labels, classes) for keyframe in keyframes}
        covers = np.array(list(self._cover.values()))
        rims = sum(
            np.bincount(labels[borders(labels, 5)], minlength=classes) / labels.size
            for labels in (keyframe.fine.labels for keyframe in keyframes)
        )
        self._lean = (np.clip(covers.mean(0), _SPECK, _LARGE) ** (-_LEAN * covers.any(0))).astype(np.float32)
        self._lasting = {
            "area": covers.mean(0) ** 0.25,
            "thinness": rims / (covers.sum(0) + _SPECK),
            "steadiness": np.sqrt(covers.min(0) / (covers.max(0) + _SPECK)),
            "distinctness": distinctness,
        }

    def on_frame(self, index: int, labels: ClassMap, other_labels: ClassMap) -> ClassTraits:
        """With whether each class has grown here, and how well two answers agree on it."""
        usual = np.average(list(self._cover.values()), 0, [1 / abs(index - key) for key in self._cover])
        cover = cover_of(labels[::2, ::2], self._classes)
        return {
            **self._lasting,
            "growth": (cover + _SPECK) / (cover + usual + 2 * _SPECK),
            "agreement": overlap(labels[::2, ::2], other_labels[::2, ::2], self._classes),
        }

    def lean_to_small_classes(self, candidates: Candidates, probabilities: Probabilities) -> Probabilities:
        """In a close call, a pixel lost from a pole costs far more than one lost from a wall."""
        named = probabilities[: len(candidates)]
        leaning = named * self._lean[candidates]
        return leaning * (named.sum(0) / (leaning.sum(0) + np.float32(1e-9)))
