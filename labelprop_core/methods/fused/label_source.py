"""A label source is a labelled picture, with the place in it where each pixel of a frame is thought to be."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...features.topk import NO_TOPK, TopK, resize_topk
from ...motion.descriptors import LENGTH, Descriptors
from ...motion.tracks import Offsets

# How much is read from a source. Each depth includes those before it.
POINT = 0  # which classes lie at the place
MATCH = 1  # whether the place looks like our pixel
NEIGHBOURHOOD = 2  # which classes lie around it, and which of those pixels look like ours

RING, SAMPLES = 8, 24

SamplePattern: TypeAlias = NDArray[np.int32]  # (SAMPLES, 2) steps as (row, column)

_NO_DESCRIPTORS = np.zeros((0, 0, LENGTH), np.uint8)
_NO_PATTERN = np.zeros((0, 2), np.int32)
_NO_OFFSETS = np.zeros((0, 0, 2), np.int16)


def sample_pattern(near: float, middle: float, far: float) -> SamplePattern:
    """Eight places on each of three circles, with these radii in pixels."""
    angles = (np.arange(RING) + np.array([[0], [0.5], [0]])) * 2 * np.pi / RING
    offsets = np.array([[near], [middle], [far]]) * np.stack([np.sin(angles), np.cos(angles)])
    return np.ascontiguousarray(np.rint(offsets).astype(np.int32).reshape(2, SAMPLES).T)


class LabelSource(NamedTuple):
    """What a source lacks is an empty array, so that kernels see one type."""

    depth: int
    weight: float  # in choosing the candidates
    topk: TopK  # of any size
    offsets: Offsets  # from the frame to the picture, at the frame's size
    descriptors: Descriptors  # at the frame's size
    pattern: SamplePattern
    topk_by_pixel: TopK  # at the frame's size, for the neighbourhood

    def absent(self) -> "LabelSource":
        """A source of the same depth whose features are all 0, since a network's inputs are fixed."""
        return self._replace(topk=NO_TOPK)


def label_source(
    topk: TopK,
    weight: float,
    offsets: Offsets = _NO_OFFSETS,
    descriptors: Descriptors = _NO_DESCRIPTORS,
    pattern: SamplePattern = _NO_PATTERN,
) -> LabelSource:
    """Descriptors make it a `MATCH`, and a pattern too a `NEIGHBOURHOOD`. With `NO_TOPK`, it is absent."""
    depth = NEIGHBOURHOOD if len(pattern) else MATCH if len(descriptors) else POINT
    by_pixel = resize_topk(topk, descriptors.shape[:2]) if len(topk) and depth == NEIGHBOURHOOD else NO_TOPK
    return LabelSource(depth, float(weight), topk, offsets, descriptors, pattern, by_pixel)


NO_SOURCE = label_source(NO_TOPK, 0)
