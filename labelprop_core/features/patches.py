"""The encoder's features of whole frames. They depend on no label, so every method and tool shares one cache."""

import hashlib
from collections.abc import Iterable
from threading import Lock
from weakref import WeakValueDictionary

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from ..labels.arrays import Picture
from ..motion import Footage
from ..runtime.cache import ArrayCache
from ..runtime.control import Control
from .encoder import FeatureMap, load_encoder

_PATCHES = 1250
_RECENT_FRAMES = 8  # 2 MB each
_computing: "WeakValueDictionary[str, Lock]" = WeakValueDictionary()  # by cache key, for the whole process
_bookkeeping = Lock()


class PatchFeatures:
    """Making one loads the encoder, and may download it. Any thread may use it.

    `size` is the grid of patches, (rows, columns), which has about the frames' shape.
    """

    def __init__(self, footage: Footage, control: Control) -> None:
        self._footage, self._control = footage, control
        self._encoder = load_encoder(control)
        self._cache = ArrayCache()
        self._recent: LRUCache[int, FeatureMap] = LRUCache(_RECENT_FRAMES)
        scale = (_PATCHES / (footage.size[0] * footage.size[1])) ** 0.5
        self.size = max(1, round(footage.size[0] * scale)), max(1, round(footage.size[1] * scale))

    def of(self, index: int) -> FeatureMap:
        """A frame's unit vectors, (rows, columns, channels). The array is shared, so nobody writes to it."""
        with _bookkeeping:
            features = self._recent.get(index)
        if features is None:
            features = self._stored(index).astype(np.float32)
            features /= np.linalg.norm(features, axis=2, keepdims=True)
            with _bookkeeping:
                self._recent[index] = features
        return features

    def prepare(self, frames: range, keyframes: Iterable[int]) -> None:
        """Fill the cache for a propagation among `frames`, keyframes first, on this thread alone."""
        order = dict.fromkeys([*(key for key in keyframes if key in frames), *frames])
        for done, index in enumerate(order):
            self._control.advance_to(done / len(order))
            self._stored(index)

    def _stored(self, index: int) -> NDArray[np.int8]:
        picture = np.ascontiguousarray(self._footage.picture(index))
        digest = hashlib.sha256(picture.data)
        digest.update(f"{picture.shape}{self.size}{self._encoder.identity}".encode())
        key = f"{digest.hexdigest()[:32]}-patches1"
        with _bookkeeping:
            turn = _computing.setdefault(key, Lock())
        with turn:
            return self._cache.get(key, lambda: self._compute(picture))

    def _compute(self, picture: Picture) -> NDArray[np.int8]:
        """Only a vector's direction is kept, so each is scaled to fill a byte's range."""
        self._control.check()
        features = self._encoder.encode(picture, self.size)
        return np.rint(features * (127 / np.abs(features).max(2, keepdims=True))).astype(np.int8)
