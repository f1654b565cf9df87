"""A witness is a labelled picture, with the place in it where each pixel of a frame is thought to be."""

from typing import NamedTuple

import numpy as np

from ...labels.arrays import Array
from ...motion.descriptors import LENGTH
from .votes import KEPT, resize_votes

# How closely a witness is questioned. Each includes those before it.
GLANCE = 0  # which classes lie at the place
COMPARISON = 1  # whether the place looks like our pixel
STUDY = 2  # which classes lie around it, and which of those pixels look like ours

RING, SAMPLES = 8, 24

_NO_VOTES = np.zeros((0, 0, KEPT), np.uint32)
_NO_DESCRIPTORS = np.zeros((0, 0, LENGTH), np.uint8)
_NO_PATTERN = np.zeros((0, 2), np.int32)
_NO_OFFSETS = np.zeros((0, 0, 2), np.int16)


def sample_pattern(near: float, middle: float, far: float) -> Array:
    """The (row, column) offsets of eight places on each of three circles."""
    angles = (np.arange(RING) + np.array([[0], [0.5], [0]])) * 2 * np.pi / RING
    offsets = np.array([[near], [middle], [far]]) * np.stack([np.sin(angles), np.cos(angles)])
    return np.ascontiguousarray(np.rint(offsets).astype(np.int32).reshape(2, SAMPLES).T)


class Witness(NamedTuple):
    """What a witness lacks is an empty array, so that kernels see one type."""

    depth: int
    weight: float  # its say in choosing the candidates
    votes: Array  # of any size
    offsets: Array  # from the frame to the picture, in OFFSET_STEPS at the frame's size
    descriptors: Array  # at the frame's size
    pattern: Array
    votes_by_pixel: Array  # at the frame's size, for a study

    def silenced(self) -> "Witness":
        """A network's inputs are fixed, so a witness that is missing is replaced by one with nothing to say."""
        return self._replace(votes=_NO_VOTES)


def witness(
    votes: Array,
    weight: float,
    offsets: Array = _NO_OFFSETS,
    descriptors: Array = _NO_DESCRIPTORS,
    pattern: Array = _NO_PATTERN,
) -> Witness:
    depth = STUDY if len(pattern) else COMPARISON if len(descriptors) else GLANCE
    by_pixel = resize_votes(votes, descriptors.shape[:2]) if depth == STUDY else _NO_VOTES
    return Witness(depth, float(weight), votes, offsets, descriptors, pattern, by_pixel)


NOBODY = witness(_NO_VOTES, 0)
