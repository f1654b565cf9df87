"""A source as the methods see it: at a working size, with its motion cached."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from threading import Lock

import cv2
import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from ..labels.arrays import Array, Flow, Picture, Pixel, Size
from ..media import Source
from ..runtime.cache import ArrayCache
from ..runtime.code_version import code_version
from .flow import brightened, dis_flow, in_steps, lifted_grey
from .large_displacement import robust_flow

WORKING_PIXELS = 720 * 960
_COARSE_PIXELS = 180 * 240, 240 * 428  # a quarter of the working size, within these bounds
_FLOW_STEPS = 32  # cached flow is rounded to this many steps a pixel


def fit_within(size: Size, pixels: int) -> Size:
    """The largest size of the same shape with at most about this many pixels."""
    scale = min(1, (pixels / (size[0] * size[1])) ** 0.5)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


class Footage:
    """Any thread may use it. The arrays that it returns are shared, so nobody writes to them.

    Labels are decided at the working size, `size`. Whatever needs no fine detail is done at `coarse_size`.
    With `grey`, the exposed pictures have no colour.
    """

    def __init__(self, source: Source, grey: bool = False) -> None:
        self.source, self.grey = source, grey
        self.size = fit_within(source.size, WORKING_PIXELS)
        self.coarse_size = fit_within(self.size, int(np.clip(self.size[0] * self.size[1] / 4, *_COARSE_PIXELS)))
        self._cache = ArrayCache()
        self._recent: LRUCache[Hashable, Array] = LRUCache(56 << 20, getsizeof=lambda array: array.nbytes)
        self._lock = Lock()
        self.steadied: LRUCache[int, object] = LRUCache(8)  # by keyframe, for `SteadiedFrames.of`

    @cached_property
    def in_grey(self) -> "Footage":
        return Footage(self.source, grey=True)

    def picture(self, index: int) -> Picture:
        """A frame at the working size."""
        if self.size == self.source.size:
            return self.source[index]
        return self.remembered(("working", index), lambda: _shrink(self.source[index], self.size))

    def exposed_picture(self, index: int) -> Picture:
        """The same, brightened if it is dark. The annotator never sees this one."""
        return self.remembered(("exposed", index), lambda: self._exposed(self.picture(index)))

    def _exposed(self, picture: Picture) -> Picture:
        if self.grey:
            picture = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        return brightened(picture)

    def coarse_picture(self, index: int) -> Picture:
        """`exposed_picture` at the coarse size."""
        return self.remembered(("coarse", index), lambda: _shrink(self.exposed_picture(index), self.coarse_size))

    def labels_at_working_size(self, labels: NDArray[Pixel]) -> NDArray[Pixel]:
        return cv2.resize(labels, self.size[::-1], interpolation=cv2.INTER_NEAREST_EXACT)

    def cached(self, name: str, compute: Callable[[], Array]) -> Array:
        """An array that depends on the pictures alone. It is computed again when `compute`'s module changes."""
        return self._cache.get(self._key(name, compute), compute)

    def cached_several(self, name: str, compute: Callable[[], Sequence[Array]]) -> Sequence[Array]:
        return self._cache.get_several(self._key(name, compute), compute)

    def _key(self, name: str, compute: Callable[[], object]) -> str:
        code = code_version(compute.__module__) + code_version(__name__)
        return f"{self.source.fingerprint[:32]}-{code}-{self.grey:d}-{name}"

    def flow(self, index: int, other: int) -> Flow:
        """Where each pixel of frame `index` is in frame `other`, as an offset at the working size."""
        return self._cached_flow(
            f"flow-{index}-{other}",
            lambda: dis_flow(lifted_grey(self.picture(index)), lifted_grey(self.picture(other))),
        )

    def coarse_flow(self, index: int, other: int) -> Flow:
        """Like `flow`, but at the coarse size, for a quarter of the cost, and better at large steps."""
        return self._cached_flow(
            f"coarse-{index}-{other}", lambda: robust_flow(self.coarse_picture(index), self.coarse_picture(other))
        )

    def _cached_flow(self, name: str, compute: Callable[[], Flow]) -> Flow:
        from .differences import from_differences, to_differences  # the window starts without numba

        def rounded() -> Array:
            return from_differences(self.cached(name, lambda: to_differences(in_steps(compute(), _FLOW_STEPS))))

        return self.remembered(name, rounded) * np.float32(1 / _FLOW_STEPS)

    def remembered(self, key: Hashable, compute: Callable[[], Array]) -> Array:
        """An array that is kept in memory for a while."""
        with self._lock:
            array = self._recent.get(key)
        if array is None:
            array = compute()
            with self._lock:
                self._recent[key] = array
        return array


def _shrink(picture: Picture, size: Size) -> Picture:
    return cv2.resize(picture, size[::-1], interpolation=cv2.INTER_AREA)
