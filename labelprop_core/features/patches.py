"""The encoder's features of whole frames. They depend on no label, so every method and tool shares one cache."""

import hashlib
from collections.abc import Iterable
from threading import Lock
from weakref import WeakValueDictionary

import cv2
import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from ..labels.arrays import Picture, Size
from ..motion import Footage
from ..motion.flow import mismatch, pixel_grid, sample
from ..runtime.cache import ArrayCache
from ..runtime.code_version import code_version
from ..runtime.control import Control
from .encoder import Encoder, FeatureMap, load_encoder

_PATCHES = 1200
_STRIDE = 2  # every second frame is encoded
_MOST_CHANNELS = 128  # that OpenCV takes at once
_RECENT_FRAMES = 12  # 2 MB each
_computing: "WeakValueDictionary[str, Lock]" = WeakValueDictionary()  # by cache key, for the whole process
_bookkeeping = Lock()


class PatchFeatures:
    """Making one loads the encoder, and may download it. Any thread may use it.

    `size` is the grid of patches, (rows, columns), which has about the frames' shape. The `painted` frames are
    always encoded.
    """

    def __init__(
        self, footage: Footage, control: Control, painted: Iterable[int] = (), encoder: Encoder | None = None
    ) -> None:
        self._footage, self._control = footage, control
        self._encoder = encoder or load_encoder(control.part(0, 0))
        self.painted, self.identity = set(painted), self._encoder.identity
        self._cache = ArrayCache()
        self._recent: LRUCache[int, FeatureMap] = LRUCache(_RECENT_FRAMES)
        self.size = patch_grid(footage.size, _PATCHES)

    def of(self, index: int) -> FeatureMap:
        """A frame's unit vectors, (rows, columns, channels). The array is shared, so nobody writes to it."""
        with _bookkeeping:
            features = self._recent.get(index)
        if features is None:
            features = self._stored(index).astype(np.float32) if self._is_encoded(index) else self._carried(index)
            features /= np.linalg.norm(features, axis=2, keepdims=True) + np.float32(1e-6)
            with _bookkeeping:
                self._recent[index] = features
        return features

    def prepare(self, frames: range, keyframes: Iterable[int]) -> None:
        """Fill the cache for a propagation among `frames`, keyframes first, on this thread alone."""
        self.painted |= {key for key in keyframes if key in frames}
        order = dict.fromkeys([*self.painted, *filter(self._is_encoded, frames)])
        for done, index in enumerate(order):
            self._control.advance_to(done / len(order))
            self._stored(index)

    def _is_encoded(self, index: int) -> bool:
        return index % _STRIDE == 0 or index in self.painted or index == len(self._footage.source) - 1

    def _carried(self, index: int) -> FeatureMap:
        """Features change slowly, so those of the frames on both sides will do, moved along the flow."""
        footage, total = self._footage, np.zeros_like(self.of(index - 1))
        for other in (index - 1, index + 1):
            flow = footage.coarse_flow(index, other)
            errors = mismatch(footage.coarse_picture(index), footage.coarse_picture(other), flow)
            small, error = (cv2.resize(each, self.size[::-1], interpolation=cv2.INTER_AREA) for each in (flow, errors))
            places = pixel_grid(self.size) + small * np.divide(self.size, flow.shape[:2], dtype=np.float32)[::-1]
            parts = np.split(self.of(other), range(_MOST_CHANNELS, self.of(other).shape[2], _MOST_CHANNELS), 2)
            total += np.dstack([sample(part, places) for part in parts]) / (error[..., None] + 2) ** 2
        return total

    def _stored(self, index: int) -> NDArray[np.int8]:
        picture = np.ascontiguousarray(self._footage.exposed_picture(index))
        digest = hashlib.sha256(picture.data)
        digest.update(f"{picture.shape}{self.size}{self._encoder.identity}".encode())
        key = f"{digest.hexdigest()[:32]}-{code_version(__name__)}"
        with _bookkeeping:
            turn = _computing.setdefault(key, Lock())
        with turn:
            return self._cache.get(key, lambda: self._compute(picture))

    def _compute(self, picture: Picture) -> NDArray[np.int8]:
        self._control.check()
        return directions(self._encoder.encode(picture, self.size))


def patch_grid(size: Size, patches: int) -> Size:
    """About so many patches, in about the shape of a picture of this size."""
    scale = (patches / (size[0] * size[1])) ** 0.5
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def directions(vectors: NDArray[np.float32]) -> NDArray[np.int8]:
    """The vectors along the last axis, each scaled to fill a byte's range."""
    return np.rint(vectors * (127 / np.abs(vectors).max(-1, keepdims=True))).astype(np.int8)
