"""Probabilistic mappings between overlapping patches."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ...labels.arrays import Array, Picture, Size
from ...motion import Footage
from ...motion.flow import dis_flow, lifted_grey
from ...motion.footage import fit_within
from ...runtime.control import Control
from ...runtime.errors import LabelPropError
from .inference import Step
from .search import MAX_OFFSETS, closest_matches, window_offsets
from .votes import Links

_THUMBNAIL_PIXELS = 90 * 120
_MAX_SIDE = 12


@dataclass(frozen=True)
class PatchSettings:
    """The defaults are the paper's."""

    side: int = 6
    overlap: float = 0.75
    window: Size = (30, 40)
    variance: float = 5.0
    iterations: int = 1

    def __post_init__(self) -> None:
        if not (1 <= self.side <= _MAX_SIDE and 0 <= self.overlap < 1):
            raise LabelPropError(f"A patch's side must be 1 to {_MAX_SIDE}, and its overlap from 0 to under 1")
        if min(self.window) < 1 or self.window[0] * self.window[1] >= MAX_OFFSETS:
            raise LabelPropError(f"The search window must hold 1 to {MAX_OFFSETS - 1} positions")
        if not (self.variance > 0 and self.iterations >= 1):
            raise LabelPropError("The variance and the number of iterations must be above 0")


def patch_step(footage: Footage, settings: PatchSettings, control: Control, index: int, other: int) -> Step:
    """A flat prior over each patch's closest matches in the search window."""
    pictures = footage.picture(index), footage.picture(other)
    height, width = (min(settings.side, length) for length in footage.size)
    stride = settings.side * (1 - settings.overlap)
    tops, lefts = patch_starts(footage.size[0], height, stride), patch_starts(footage.size[1], width, stride)
    offsets = window_offsets(settings.window) + _common_motion(*pictures)
    if offsets.any(1).all():
        offsets = np.vstack([offsets, np.zeros(2, np.int16)])  # so that every patch has a match inside the frame
    name = "-".join(map(str, ("patches1", settings.side, stride, *settings.window, index, other)))
    matches = footage.cached(name, lambda: closest_matches(*pictures, tops, lefts, (height, width), offsets, control))
    return Step(Links(tops, lefts, height, width, offsets.take(matches, 0), (matches >= 0).astype(np.float32)))


def patch_starts(length: int, side: int, stride: float) -> NDArray[np.int32]:
    """A stride of 1.5 takes steps of one pixel and two in turn. The last patch ends at the frame's edge."""
    return np.unique(np.append(np.arange(0, length - side, max(stride, 1)), length - side).astype(np.int32))


def _common_motion(picture: Picture, other: Picture) -> Array:
    """The median (row, column) offset. Centring the window there keeps a pan from leaving it."""
    size = picture.shape[:2]
    small = fit_within(size, _THUMBNAIL_PIXELS)
    pair = (cv2.resize(lifted_grey(image), small[::-1], interpolation=cv2.INTER_AREA) for image in (picture, other))
    return np.rint(np.median(dis_flow(*pair), (0, 1))[::-1] * size / small).astype(np.int16)
