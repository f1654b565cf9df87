"""A span's anchors, prepared once for all its frames."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...arrays import Array, ids_in
from ...motion.descriptors import describe
from ..protocol import Task
from .votes import CLASS, resize_votes, votes_from_labels


@dataclass(frozen=True, eq=False)
class Level:
    """A keyframe at one size."""

    votes: Array
    descriptors: Array
    leaders: Array  # each pixel's first class


@dataclass(frozen=True, eq=False)
class Keyframe:
    index: int
    coarse: Level
    fine: Level
    detail: Array  # uint8 at the working size: 1 where the coarse level has lost the label


def prepare_keyframes(task: Task) -> tuple[Array, list[Keyframe]]:
    """The class ids in use, and the anchors, in which classes are numbered by their place among those ids."""
    footage = task.footage
    ids = np.unique(np.concatenate([ids_in(anchor.labels) for anchor in task.anchors]))
    number = np.zeros(int(ids[-1]) + 1, np.uint16)
    number[ids] = np.arange(len(ids))
    keyframes = []
    for anchor in task.anchors:
        labels = number[anchor.labels]
        coarse, fine = (
            Level(votes := votes_from_labels(labels, picture.shape[:2]), describe(picture), leaders_of(votes))
            for picture in (footage.coarse_picture(anchor.index), footage.picture(anchor.index))
        )
        detail = fine.leaders != leaders_of(resize_votes(coarse.votes, footage.size))
        keyframes.append(Keyframe(anchor.index, coarse, fine, detail.view(np.uint8)))
    return ids, keyframes


def leaders_of(votes: Array) -> Array:
    return np.ascontiguousarray(votes[..., CLASS, 0])


def borders(leaders: Array, window: int = 3) -> Array:
    """Where a window holds more than one class."""
    return cv2.morphologyEx(leaders, cv2.MORPH_GRADIENT, np.ones((window, window), np.uint8)) > 0


def class_traits(keyframes: list[Keyframe], reliability: Array) -> Array:
    """For each class: how much it covers, how thin it is, whether every keyframe has it, and how distinct it looks."""
    count = len(reliability)
    areas, rims = (
        np.array([np.bincount(part(keyframe.fine.leaders), minlength=count) for keyframe in keyframes])
        for part in (np.ravel, lambda leaders: leaders[borders(leaders, 5)])
    )
    area = areas.sum(0)
    traits = [
        (area / area.sum()) ** 0.25,
        rims.sum(0) / (area + 1),
        np.sqrt(areas.min(0) / (areas.max(0) + 1)),
        reliability,
    ]
    return np.stack(traits, 1).astype(np.float32)
