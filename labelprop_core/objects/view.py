"""One frame as the identity pass sees it."""

from collections.abc import Collection
from functools import cached_property
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import VOID, Array, Colours, Flow, Labels, Pixels, Size
from ..motion import Footage
from ..motion.flow import opponent_colours, resize_flow
from .appearance import bins_of

Things: TypeAlias = NDArray[np.uint16]  # the class id where the class has objects, and STUFF elsewhere
Owners: TypeAlias = NDArray[np.int32]  # (height, width): whose each pixel is, counted from 1; 0 is nobody's

STUFF = VOID
_LEAST_SHARE, _LEAST_PIXELS = 1.5e-4, 12


def least_area(size: Size) -> int:
    """The pixels that a thing needs to become an object by itself."""
    return max(_LEAST_PIXELS, round(_LEAST_SHARE * size[0] * size[1]))


def resized(plane: Array, size: Size) -> Array:
    """By the nearest pixel."""
    return plane if plane.shape == size else cv2.resize(plane, size[::-1], interpolation=cv2.INTER_NEAREST_EXACT)


def things_of(labels: Labels, object_classes: Collection[int]) -> Things:
    table = np.full(VOID + 1, STUFF, np.uint16)
    table[list(object_classes)] = list(object_classes)
    return table.take(labels)


class View:
    """Everything is at the working size."""

    def __init__(self, footage: Footage, index: int, things: Things) -> None:
        self._footage, self.index, self.things = footage, index, things
        self.size: Size = things.shape[0], things.shape[1]

    @cached_property
    def pixels(self) -> Pixels:
        """Those of classes with objects."""
        return np.flatnonzero(self.things != STUFF)

    @cached_property
    def colours(self) -> Colours:
        return opponent_colours(self._footage.exposed_picture(self.index))

    @cached_property
    def blurred(self) -> NDArray[np.uint8]:
        """The colours averaged over 1, 3 and 7 pixels, for objects of different sizes: (3, height, width, 3)."""
        return np.stack([self.colours, cv2.blur(self.colours, (3, 3)), cv2.blur(self.colours, (7, 7))])

    @cached_property
    def bins(self) -> NDArray[np.uint16]:
        """Each colour's place in a histogram."""
        return bins_of(self.colours)

    def flow_to(self, other: int) -> Flow:
        return resize_flow(self._footage.coarse_flow(self.index, other), self.size)
