"""Preparing pictures for the user's network."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import cv2
import numpy as np

from ..labels.arrays import Array, Picture, Size
from ..motion.footage import WORKING_PIXELS, fit_within
from ..runtime.errors import LabelPropError
from .network_scores import Scores
from .network_settings import MAX_SIDE, NetworkSettings, own_file

_TYPES = {"tensor(float)": "f4", "tensor(float16)": "f2", "tensor(double)": "f8", "tensor(uint8)": "u1"}
_STRIDE = 32  # most networks halve the size five times
_PADDING = 114  # Ultralytics' grey


class InputDescription(NamedTuple):
    """As ONNX Runtime gives it. A free side is a name, or None."""

    name: str
    type: str
    shape: Sequence[int | str | None]


@dataclass(frozen=True)
class NetworkInput:
    name: str
    dtype: str
    has_batch: bool
    channels_last: bool
    is_grey: bool
    fixed: tuple[int | None, int | None]  # the height and the width, where the network allows no other
    settings: NetworkSettings

    @classmethod
    def of(cls, path: Path, inputs: Sequence[InputDescription], settings: NetworkSettings) -> Self:
        described = ", ".join(f"{each.name} {each.shape}" for each in inputs) or "nothing"
        refusal = LabelPropError(f"{path} must take one picture, of 1 or 3 channels, but it takes {described}")
        if len(inputs) != 1 or inputs[0].type not in _TYPES or len(inputs[0].shape) not in (3, 4):
            raise refusal
        *batch, first, middle, last = (side if isinstance(side, int) and side > 0 else None for side in inputs[0].shape)
        channels_last = first not in (1, 3) and last in (1, 3)
        channels, fixed = (last, (first, middle)) if channels_last else (first, (middle, last))
        if channels not in (1, 3, None) or batch not in ([], [1], [None]):
            raise refusal
        if any(side and side > MAX_SIDE for side in fixed):
            raise LabelPropError(f"{path} takes {described}, and the limit is {MAX_SIDE} pixels a side")
        self = cls(inputs[0].name, _TYPES[inputs[0].type], bool(batch), channels_last, channels == 1, fixed, settings)
        if settings.size and settings.size_is_required and (size := self.size_for(settings.size)) != settings.size:
            raise LabelPropError(
                f"{path} takes pictures of {size[1]}x{size[0]}, but {own_file(path).name} says "
                f"{settings.size[1]}x{settings.size[0]}"
            )
        if not settings.normalisation and self.dtype != "u1":  # a guess would give poor drafts without a word
            raise LabelPropError(
                f"Nothing says how {path} wants its pictures. Put its preprocessor_config.json beside it, or a file "
                f'{own_file(path).name} such as {{"classes": ["road", "car"], "mean": [0.485, 0.456, 0.406], '
                '"std": [0.229, 0.224, 0.225]}.'
            )
        return self

    def size_for(self, frame: Size) -> Size:
        """The size at which the network sees a frame of this size."""
        if self.settings.size:
            height, width = self.settings.size
        else:
            shortest = self.settings.shortest_side
            scale = min(shortest / min(frame), MAX_SIDE / max(frame)) if shortest else 0
            sides = (frame[0] * scale, frame[1] * scale) if scale else fit_within(frame, WORKING_PIXELS)
            height, width = (int(np.clip(round(side / _STRIDE) * _STRIDE, _STRIDE, MAX_SIDE)) for side in sides)
        return self.fixed[0] or height, self.fixed[1] or width

    def _window(self, frame: Size) -> tuple[slice, slice]:
        """The rows and columns of the input that show the frame."""
        height, width = self.size_for(frame)
        if not self.settings.letterbox:
            return slice(0, height), slice(0, width)
        scale = min(height / frame[0], width / frame[1])
        rows, columns = (max(1, round(side * scale)) for side in frame)
        top, left = (height - rows) // 2, (width - columns) // 2
        return slice(top, top + rows), slice(left, left + columns)

    def tensor(self, picture: Picture) -> Array:
        """An RGB picture of any size, in the network's layout and type. Bytes are not normalised."""
        frame = picture.shape[0], picture.shape[1]
        pixels: Array = np.full((*self.size_for(frame), 3), _PADDING, np.uint8)
        shown = pixels[self._window(frame)]
        shrinks = shown.size < picture.size
        shown[:] = cv2.resize(
            picture, shown.shape[1::-1], interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
        )
        if self.is_grey:
            pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)[..., None]
        elif self.settings.channels == "bgr":
            pixels = pixels[..., ::-1]
        if self.dtype != "u1" and (normal := self.settings.normalisation):
            mean, std = (np.array(each[: pixels.shape[2]], np.float32) for each in (normal.mean, normal.std))
            pixels = (pixels * np.float32(normal.scale) - mean) / std
        pixels = pixels if self.channels_last else np.moveaxis(pixels, 2, 0)
        return np.ascontiguousarray(pixels[None] if self.has_batch else pixels, self.dtype)

    def without_padding(self, scores: Scores, frame: Size) -> Scores:
        """The part of the network's output, which may be smaller than its input, that shows the frame."""
        kept = []
        for shown, side, length in zip(self._window(frame), self.size_for(frame), scores.shape[1:], strict=True):
            start = min(round(shown.start * length / side), length - 1)
            kept.append(slice(start, max(round(shown.stop * length / side), start + 1)))
        return scores[:, kept[0], kept[1]]
