"""A video file as a source."""

from functools import cached_property
from pathlib import Path
from threading import Lock

import av
import numpy as np

from ..arrays import Picture
from ..control import Control
from ..errors import LabelPropError
from .cache import FrameCache
from .fingerprint import sample_file
from .source import Source


class VideoSource(Source):
    def __init__(self, path: Path, control: Control) -> None:
        self.path, self._lock = path, Lock()
        try:
            with av.open(path) as container:
                self.frame_rate = float(container.streams.video[0].guessed_rate or 30)
                self._times = [frame.time for frame in container.decode(video=0)]
        except (av.FFmpegError, IndexError) as error:
            raise LabelPropError(f"{path} is not a video that can be read") from error
        self._container = av.open(path)
        self._frames = enumerate(self._container.decode(video=0))
        self._position, first = next(self._frames)
        picture = self._picture(first)
        self.size = picture.shape[:2]
        self._cache = FrameCache(self.size)
        self._cache.put(0, picture)

    def _picture(self, frame: av.VideoFrame) -> Picture:
        return np.ascontiguousarray(np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90)))

    def __len__(self) -> int:
        return len(self._times)

    def __getitem__(self, index: int) -> Picture:
        index = range(len(self))[index]
        with self._lock:
            if (picture := self._cache.get(index)) is not None:
                return picture
            if index <= self._position:
                self._container.close()
                self._container = av.open(self.path)
                self._frames, self._position = enumerate(self._container.decode(video=0)), -1
            while self._position < index:
                self._position, frame = next(self._frames)
                self._cache.put(self._position, picture := self._picture(frame))
            return picture

    @cached_property
    def fingerprint(self) -> str:
        return sample_file(self.path, 64, 1 << 16).hex()

    def timestamp(self, index: int) -> float | None:
        return self._times[index] - self._times[0]

    def close(self) -> None:
        self._container.close()
