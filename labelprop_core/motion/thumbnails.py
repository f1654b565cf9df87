"""Small copies of a source's frames, with the statistics that the search for cuts reads."""

from contextlib import closing
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from ..labels.arrays import Picture
from ..media import Source
from ..runtime.control import Control
from .likeness import Detail, colour_change, likeness, make_thumbnail, without_bars

Pair: TypeAlias = tuple[int, int]  # frame numbers

BLANK_CONTRAST = 6  # grey levels
_KEPT = 400  # thumbnails, of 37 kB each
_BANDS = 3


class Thumbnail(NamedTuple):
    """The statistics are in grey levels. All but `layout` leave out black bars."""

    picture: Picture
    layout: NDArray[np.float32]  # the mean colours of an 8x6 grid, flattened
    amplitudes: NDArray[np.float32]  # the root mean square of each band of detail, from fine to coarse
    shadows: float  # the 5th percentile of brightness
    highlights: float  # the 95th

    @classmethod
    def of(cls, frame: Picture) -> "Thumbnail":
        picture = make_thumbnail(frame)
        layout = cv2.resize(picture, (8, 6), interpolation=cv2.INTER_AREA).astype(np.float32).ravel()
        inside = without_bars(picture)[0]
        amplitudes = np.array([np.sqrt(np.vdot(band, band) / band.size) for band in detail_bands(inside)], np.float32)
        shades = np.sort(
            cv2.resize(cv2.cvtColor(inside, cv2.COLOR_RGB2GRAY), (32, 25), interpolation=cv2.INTER_AREA), None
        )
        return cls(picture, layout, amplitudes + 0.05, float(shades[40]), float(shades[-41]))

    @property
    def contrast(self) -> float:
        return self.highlights - self.shadows

    @property
    def is_blank(self) -> bool:
        return self.contrast < BLANK_CONTRAST


def detail_bands(picture: Picture) -> list[Detail]:
    """The first levels of the brightness's Laplacian pyramid."""
    level, bands = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32), []
    for _ in range(_BANDS):
        smaller = cv2.pyrDown(level)
        bands.append(level - cv2.pyrUp(smaller, dstsize=level.shape[::-1]))
        level = smaller
    return bands


class Thumbnails:
    """Thumbnails by frame number. Recent ones, and recent comparisons, are kept."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._kept: LRUCache[int, Thumbnail] = LRUCache(_KEPT)
        self.frames = range(len(source))
        self.likeness = lru_cache(256)(lambda first, second: likeness(self[first].picture, self[second].picture))

    def __getitem__(self, index: int) -> Thumbnail:
        if index not in self._kept:
            self._kept[index] = Thumbnail.of(self._source[index])
        return self._kept[index]

    def load(self, frames: range, control: Control) -> None:
        """Read these frames in order, which is far quicker than reading them as they are asked for."""
        missing = range(next((index for index in frames if index not in self._kept), frames.stop), frames.stop)
        with closing(self._source.read(missing)) as pictures:
            for done, (index, picture) in enumerate(zip(missing, pictures, strict=True)):
                control.advance_to(done / len(missing))
                self._kept[index] = Thumbnail.of(picture)

    def existing(self, pairs: list[Pair]) -> list[Pair]:
        return [pair for pair in pairs if pair[0] in self.frames and pair[1] in self.frames]

    def colour_change(self, first: int, second: int) -> float:
        return colour_change(self[first].picture, self[second].picture)
