"""A span's anchors, prepared once for all its frames."""

from dataclasses import dataclass

import numpy as np

from ...features.topk import borders, labels_of, overlap, resize_topk, topk_from_labels
from ...labels.arrays import Array, ids_in
from ...motion.descriptors import describe
from ...motion.lighting import SteadiedFrames
from ..protocol import Task
from .components import ComponentTracker

_SPECK = 1e-4  # a share of the picture too small to count
_LARGE, _LEAN = 0.02, 0.12  # classes under this share gain, by this power of how much smaller they are


@dataclass(frozen=True, eq=False)
class Level:
    """A keyframe at one size."""

    topk: Array
    descriptors: Array
    labels: Array  # each pixel's first class


@dataclass(frozen=True, eq=False)
class Keyframe:
    index: int
    steadied: SteadiedFrames
    coarse: Level
    fine: Level
    detail: Array  # at the working size: 1 where the coarse level has lost the label
    components: ComponentTracker


def prepare_keyframes(task: Task, lights) -> tuple[Array, list[Keyframe]]:
    """The class ids in use, and the anchors, in which classes are numbered by their place among those ids."""
    footage = task.footage
    ids = np.unique(np.concatenate([ids_in(anchor.labels) for anchor in task.anchors]))
    number = np.zeros(int(ids[-1]) + 1, np.uint16)
    number[ids] = np.arange(len(ids))
    keyframes = []
    for anchor, steadied in zip(task.anchors, lights):
        labels = number[anchor.labels]
        coarse, fine = (
            Level(topk := topk_from_labels(labels, colours.shape[:2]), describe(colours), labels_of(topk))
            for colours in (steadied.coarse_colours(anchor.index), steadied.colours(anchor.index))
        )
        detail = fine.labels != labels_of(resize_topk(coarse.topk, footage.size))
        components = ComponentTracker(steadied.colours(anchor.index), fine.labels)
        keyframes.append(Keyframe(anchor.index, steadied, coarse, fine, detail.astype(np.uint16), components))
    return ids, keyframes


class Traits:
    """Numbers that describe each class without saying which it is, so that the networks suit any class list."""

    def __init__(self, keyframes: list[Keyframe], reliability: Array) -> None:
        self._classes = len(reliability)
        self._cover = {keyframe.index: self._cover_of(keyframe.fine.labels) for keyframe in keyframes}
        covers = np.array(list(self._cover.values()))
        rims = sum(
            np.bincount(each[borders(each, 5)], minlength=self._classes) / each.size
            for each in (keyframe.fine.labels for keyframe in keyframes)
        )
        thinness, steadiness = rims / (covers.sum(0) + _SPECK), np.sqrt(covers.min(0) / (covers.max(0) + _SPECK))
        self._lean = (np.clip(covers.mean(0), _SPECK, _LARGE) ** -_LEAN).astype(np.float32)
        self._lasting = {
            "area": covers.mean(0) ** 0.25,
            "thinness": thinness,
            "steadiness": steadiness,
            "distinctness": reliability,
        }

    def on_frame(self, index: int, labels: Array, other_labels: Array) -> Array:
        """One column a class. It ends with whether the class has shrunk here, and how well two answers agree on it."""
        nearness = [1 / abs(index - key) for key in self._cover]
        usual = np.average(list(self._cover.values()), 0, nearness)
        cover = self._cover_of(labels[::2, ::2])
        growth = (cover + _SPECK) / (cover + usual + 2 * _SPECK)
        agreement = overlap(labels[::2, ::2], other_labels[::2, ::2], self._classes)
        return {**self._lasting, "growth": growth, "agreement": agreement}

    def lean_to_small_classes(self, candidates: Array, probabilities: Array) -> Array:
        """In a close call, a pixel lost from a pole costs far more than one lost from a wall."""
        named = probabilities[: len(candidates)]
        leaning = named * self._lean[candidates]
        return leaning * (named.sum(0) / (leaning.sum(0) + np.float32(1e-9)))

    def _cover_of(self, labels: Array) -> Array:
        return np.bincount(labels.ravel(), minlength=self._classes) / labels.size
