"""A part of each frame that moves with a region, as a source of its own."""

import hashlib
from threading import Lock
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import Mask, Picture, Pixel
from ..media import Source
from ..runtime.code_version import code_version
from .flow import sample
from .footage import Footage

_MARGIN, _GROWTH = 0.06, 0.5  # round the region: of the frame's diagonal, and of the region's own size
_POINTS = 200


class MovingWindow(Source):
    """`region` is a mask of frame `start`, at the source's size. Frames keep their numbers."""

    def __init__(self, footage: Footage, start: int, region: Mask) -> None:
        self._footage, self._start, self._lock = footage, start, Lock()
        self._whole = np.array(region.shape)
        left, top, width, height = cv2.boundingRect(region.view(np.uint8))
        extent = np.array([height, width])
        size = np.minimum(extent * (1 + 2 * _GROWTH) + 2 * _MARGIN * np.hypot(*region.shape), self._whole).astype(int)
        self.size = max(int(size[0]), 1), max(int(size[1]), 1)
        self._scale = np.divide(footage.coarse_size, region.shape)[::-1].astype(np.float32)
        places = np.argwhere(region)[:, ::-1]
        self._points = {start: (places[:: len(places) // _POINTS + 1] * self._scale).astype(np.float32)[None]}
        self._centre = np.array([top, left]) + extent / 2
        recipe = footage.source.fingerprint, start, self.size, left, top, code_version(__name__)
        self._fingerprint = hashlib.sha256(repr(recipe).encode() + self._points[start].tobytes()).hexdigest()

    def __len__(self) -> int:
        return len(self._footage.source)

    def __getitem__(self, index: int) -> Picture:
        return self.cut(index, self._footage.source[index])

    @property
    def fingerprint(self) -> str:
        return self._fingerprint

    def cut(self, index: int, plane: NDArray[Pixel]) -> NDArray[Pixel]:
        """The window's part of an array at the source's size."""
        return np.ascontiguousarray(plane[self.box(index)])

    def box(self, index: int) -> tuple[slice, slice]:
        shift = np.median(self._places(index) - self._places(self._start), 0)
        top, left = np.clip(self._centre + shift - np.divide(self.size, 2), 0, self._whole - self.size).astype(int)
        return slice(top, top + self.size[0]), slice(left, left + self.size[1])

    def near_points(self, index: int) -> Mask:
        """The window's pixels that the region has probably reached."""
        rows, columns = self.box(index)
        places = (self._places(index) - (rows.start, columns.start)).astype(int)
        reached = np.zeros(self.size, np.uint8)
        reached[*places[((places >= 0) & (places < self.size)).all(1)].T] = 1
        return cv2.dilate(reached, np.ones((7, 7), np.uint8)).view(bool)

    def _places(self, index: int) -> NDArray[np.floating[Any]]:
        """Where the flow has taken some of the region's pixels, as (row, column) at the source's size."""
        step = 1 if index > self._start else -1
        with self._lock:
            known = next(each for each in range(index, self._start - step, -step) if each in self._points)
            for last in range(known, index, step):
                points = self._points[last]
                self._points[last + step] = points + sample(self._footage.coarse_flow(last, last + step), points)
            return (self._points[index][0] / self._scale)[:, ::-1]
