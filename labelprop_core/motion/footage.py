"""A source as the methods see it: at a working size, with its motion cached."""

from collections.abc import Callable
from threading import Lock

import cv2
import numpy as np
from cachetools import LRUCache

from ..arrays import Array, Flow, Picture, Size
from ..control import Control
from ..media import Source
from ..parallel import parallel_map
from .cache import ArrayCache
from .flow import dis_flow, lifted_grey

WORKING_PIXELS = 720 * 960
_FLOW_STEPS = 32  # cached flow is rounded to this many steps a pixel


def fit_within(size: Size, pixels: int) -> Size:
    """The largest size of the same shape with at most about this many pixels."""
    scale = min(1, (pixels / (size[0] * size[1])) ** 0.5)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


class Footage:
    """Any thread may use it. The arrays that it returns are shared, so nobody writes to them."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.size = fit_within(source.size, WORKING_PIXELS)
        self._cache = ArrayCache()
        self._pictures: LRUCache[int, Picture] = LRUCache(64 << 20, getsizeof=lambda picture: picture.nbytes)
        self._lock = Lock()

    def picture(self, index: int) -> Picture:
        """A frame at the working size."""
        if self.size == self.source.size:
            return self.source[index]
        with self._lock:
            picture = self._pictures.get(index)
        if picture is None:
            picture = cv2.resize(self.source[index], self.size[::-1], interpolation=cv2.INTER_AREA)
            with self._lock:
                self._pictures[index] = picture
        return picture

    def labels_at_working_size(self, labels: Array) -> Array:
        return cv2.resize(labels, self.size[::-1], interpolation=cv2.INTER_NEAREST_EXACT)

    def cached(self, name: str, compute: Callable[[], Array]) -> Array:
        """An array that depends on the pictures alone. Change `name` whenever its recipe changes."""
        return self._cache.get(f"{self.source.fingerprint[:32]}-{name}", compute)

    def flow(self, index: int, other: int) -> Flow:
        """Where each pixel of frame `index` is in frame `other`, as an offset at the working size."""

        def compute() -> Array:
            flow = dis_flow(lifted_grey(self.picture(index)), lifted_grey(self.picture(other)))
            return np.rint(np.clip(flow * _FLOW_STEPS, -32767, 32767)).astype(np.int16)

        return self.cached(f"flow1-{index}-{other}", compute) * np.float32(1 / _FLOW_STEPS)

    def prepare(self, frames: range, control: Control) -> None:
        """Compute ahead the motion that the default method needs between these frames."""
        pairs = [pair for index in frames[1:] for pair in ((index, index - 1), (index - 1, index))]
        for done, _ in enumerate(parallel_map(lambda pair: self.flow(*pair), pairs), 1):
            control.advance_to(done / len(pairs))
