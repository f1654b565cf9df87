"""A part of a frame, reduced to a size at which it can be cut quickly."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from ..graphcut.expansion import STEPS, neighbour_pairs
from ..labels.arrays import BytePlane, Colours, Mask, Picture, Pixel, Size
from ..labels.result import FrameResult
from ..motion.footage import fit_within
from .kernels import sharpen

_PIXELS = 40_000
STEP_LENGTHS = np.hypot(*np.array(STEPS, np.float32).T)[:, None, None]


@dataclass(frozen=True)
class Box:
    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def around(cls, mask: Mask) -> Self:
        left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
        return cls(top, left, top + height, left + width)

    @property
    def size(self) -> Size:
        return self.bottom - self.top, self.right - self.left

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def grown(self, margin: float, within: Size) -> "Box":
        by = int(np.ceil(margin))
        return Box(
            max(self.top - by, 0),
            max(self.left - by, 0),
            min(self.bottom + by, within[0]),
            min(self.right + by, within[1]),
        )


class View:
    """The pixels of `picture` inside `box`, reduced to `size` or to a size that is quick to cut."""

    def __init__(self, picture: Picture, box: Box, size: Size | None = None) -> None:
        self.box, self.frame_size = box, picture.shape[:2]
        self.size = size or fit_within(box.size, _PIXELS)
        self._full = picture[box.slices]
        self.picture = self.average(picture)
        # One of the view's pixels, in thousandths of the frame's diagonal.
        self.pitch = float(1000 * np.hypot(*box.size) / np.hypot(*self.size) / np.hypot(*self.frame_size))

    def average(self, plane: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """A picture or another measure of the whole frame, in this view."""
        part = plane[self.box.slices]
        while min(part.shape[0] // self.size[0], part.shape[1] // self.size[1]) >= 2:
            # Halving, then a linear step, is several times faster than averaging over an odd ratio.
            part = cv2.resize(part, (part.shape[1] // 2, part.shape[0] // 2))
        return cv2.resize(part, self.size[::-1])

    def pick(self, plane: NDArray[Pixel]) -> NDArray[Pixel]:
        """Labels of the whole frame, in this view."""
        return cv2.resize(plane[self.box.slices], self.size[::-1], interpolation=cv2.INTER_NEAREST_EXACT)

    def cover(self, mask: Mask) -> Mask:
        """The view's pixels that hold any of the mask's, so that no thin stroke is lost."""
        part, covered = mask[self.box.slices], np.zeros(self.size, bool)
        rows, columns = np.divmod(np.flatnonzero(part), part.shape[1])
        covered[rows * self.size[0] // part.shape[0], columns * self.size[1] // part.shape[1]] = True
        return covered

    def result(self, result: FrameResult) -> FrameResult:
        ids, levels = (np.stack([self.pick(plane) for plane in planes]) for planes in (result.ids, result.levels))
        return FrameResult(result.index, ids, levels)

    def enlarge(self, levels: BytePlane) -> BytePlane:
        """An 8-bit map of the view at the box's size, with its steps on the picture's edges."""
        if self.size == self.box.size:
            return levels
        enlarged = cv2.resize(levels, self.box.size[::-1])
        sharpen(enlarged, levels, self.picture, self._contiguous)
        return enlarged

    @cached_property
    def _contiguous(self) -> Picture:
        # Always the same kind of array, so that the kernel is compiled once.
        return np.array(self._full, order="C")

    @cached_property
    def lab(self) -> Colours:
        """Colours in OpenCV's 8-bit Lab."""
        return cv2.cvtColor(self.picture, cv2.COLOR_RGB2Lab)

    @cached_property
    def contrast(self) -> NDArray[np.float32]:
        """The colour difference over each of the solver's steps, (4, height, width)."""
        colours = self.lab * np.array([1, 2, 2], np.float32)
        contrast = np.zeros((len(STEPS), *self.size), np.float32)
        for plane, (here, there) in zip(contrast, neighbour_pairs(), strict=True):
            plane[here] = np.sqrt(np.square(colours[here] - colours[there]) @ np.ones(3, np.float32))
        return contrast

    @cached_property
    def relative_contrast(self) -> NDArray[np.float32]:
        """`contrast` over its mean, which is the same for dim and for bright footage."""
        return self.contrast / (self.contrast.mean() + 1)

    @cached_property
    def smoothness(self) -> NDArray[np.float32]:
        """Weights for the solver that make a boundary cheap along the picture's edges."""
        return (0.05 + 1 / (1 + np.square(self.relative_contrast))) / STEP_LENGTHS

    @property
    def open_border(self) -> Mask:
        """The view's outermost pixels, on the sides where the frame goes on."""
        border, box = np.zeros(self.size, bool), self.box
        border[0] |= box.top > 0
        border[-1] |= box.bottom < self.frame_size[0]
        border[:, 0] |= box.left > 0
        border[:, -1] |= box.right < self.frame_size[1]
        return border
