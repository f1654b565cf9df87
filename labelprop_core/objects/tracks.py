"""What is remembered of each thing that a sweep has followed."""

from collections import Counter
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from .appearance import BINS, Histograms


class Origin(IntEnum):
    """Where a track comes from. Of tracks that turn out to be one object, the highest gives the number."""

    FOUND = 0
    CROWD = 1
    PAINTED = 2


class Sighting(NamedTuple):
    """In pixels at the working size."""

    frame: int
    x: float
    y: float
    height: float
    speed: float  # a frame


@dataclass(eq=False)
class Track:
    class_id: int
    origin: Origin
    number: int = 0  # a found one has a number only if it is taken over from an earlier result
    colours: Histograms = field(default_factory=lambda: np.zeros(BINS, np.float32))
    first: Sighting | None = None  # in the video's order, whichever way the sweep went
    last: Sighting | None = None
    frames_seen: int = 0  # with at least the area of an object
    is_set_apart: bool = False  # paint took some of its pixels and left the rest, so it is no part of that object
    hosts: Counter[int] = field(default_factory=Counter)  # frames on which it seemed a part of each other track

    def add(self, sighting: Sighting) -> None:
        self.first, self.last = min(self.first or sighting, sighting), max(self.last or sighting, sighting)
        self.frames_seen += 1
