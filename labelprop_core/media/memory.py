"""Frames that a program already holds."""

import hashlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import Picture
from ..runtime.errors import LabelPropError
from .source import Source


class ArraySource(Source):
    def __init__(self, frames: Sequence[Picture] | NDArray[np.uint8]) -> None:
        """RGB frames of (height, width, 3), or one array of (frames, height, width, 3)."""
        if len(frames) == 0:
            raise LabelPropError("There are no frames")
        self._frames = frames
        self.size = np.shape(frames[0])[:2]

    def __len__(self) -> int:
        return len(self._frames)

    def __getitem__(self, index: int) -> Picture:
        frame = np.ascontiguousarray(self._frames[index])
        if frame.dtype != np.uint8 or frame.shape != (*self.size, 3):
            raise LabelPropError(
                f"Frame {index} is {frame.dtype} with shape {frame.shape}, "
                f"but frames must be uint8 RGB with shape {(*self.size, 3)}"
            )
        return frame

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr(self.size).encode())
        for frame in self:
            digest.update(frame.data)
        return digest.hexdigest()
