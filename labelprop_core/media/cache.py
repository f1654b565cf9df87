"""The frames that were read last."""

from threading import Lock

from cachetools import LRUCache

from ..labels.arrays import Picture, Size

LEAST_BYTES = 64 << 20
MOST_BYTES = 256 << 20
_FRAMES_WANTED = 64


class FrameCache:
    """Bounded in bytes. Any thread may use it."""

    def __init__(self, size: Size) -> None:
        frame_bytes = size[0] * size[1] * 3
        self.capacity = max(2, min(max(LEAST_BYTES, _FRAMES_WANTED * frame_bytes), MOST_BYTES) // frame_bytes)
        self._pictures: LRUCache[int, Picture] = LRUCache(self.capacity)
        self._lock = Lock()

    def __contains__(self, index: int) -> bool:
        with self._lock:
            return index in self._pictures

    def get(self, index: int) -> Picture | None:
        with self._lock:
            return self._pictures.get(index)

    def put(self, index: int, picture: Picture) -> None:
        with self._lock:
            self._pictures[index] = picture

    def clear(self) -> None:
        with self._lock:
            self._pictures.clear()
