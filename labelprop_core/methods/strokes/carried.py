"""Points of paint, carried along the flow for as long as their tracks hold."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from threading import Lock
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from ...features.topk import NO_TOPK, TopK
from ...labels.arrays import ClassMap, Colours
from ...motion import Footage
from ...motion.flow import opponent_colours, sample
from ...paint.nearest_classes import Seeds, along_paths
from ...runtime.control import Control
from ..fused.numbering import UNPAINTED
from ..fused.pixel_classifier import draw_evenly, favouring_small

_A_FRAME, _MOST = 700, 4000  # points
_ROUND_TRIP, _COLOUR_CHANGE = 2.5, 45  # pixels and levels in one step, at which trust halves
_AGEING, _LEAST_TRUST = 0.995, 0.1
_ADAPTING = 0.2  # how fast a point's colour follows the footage
_DISTRUST = 12  # pixels by which a point with no trust seems further away


@dataclass(frozen=True, eq=False)
class Points:
    places: NDArray[np.float32]  # (points, 2): x and y at the coarse size
    classes: NDArray[np.uint16]
    trust: NDArray[np.float32]
    colours: NDArray[np.float32]

    @classmethod
    def of(cls, paint: ClassMap, colours: Colours) -> Self:
        pixels = np.flatnonzero(paint != UNPAINTED)
        if len(pixels) > _A_FRAME:
            pixels = np.unique(pixels[draw_evenly(favouring_small(paint.take(pixels), 0.7), _A_FRAME)])
        rows, columns = np.divmod(pixels, paint.shape[1])
        places = np.column_stack([columns, rows]).astype(np.float32)
        return cls(
            places, paint[rows, columns], np.ones(len(pixels), np.float32), colours[rows, columns].astype(np.float32)
        )

    def __len__(self) -> int:
        return len(self.trust)

    def __getitem__(self, chosen: NDArray[np.intp] | NDArray[np.bool_]) -> "Points":
        return Points(*(getattr(self, part.name)[chosen] for part in fields(self)))

    def __add__(self, other: "Points") -> "Points":
        return Points(*(np.concatenate([getattr(each, part.name) for each in (self, other)]) for part in fields(self)))

    def moved(self, footage: Footage, index: int, to: int) -> "Points":
        """Those that are still trusted on the next frame."""
        if not len(self):
            return self
        step = sample(footage.coarse_flow(index, to), self.places[None])[0]
        places = self.places + step
        round_trip = np.linalg.norm(step + sample(footage.coarse_flow(to, index), places[None])[0], axis=1)
        seen = sample(soft_colours(footage, to), places[None])[0].astype(np.float32)
        expected = self.colours + (np.median(seen - self.colours, 0) if len(self) > 50 else 0)  # the light may change
        change = np.abs(seen - expected).sum(1)
        allowed = _ROUND_TRIP + 0.1 * np.linalg.norm(step, axis=1)
        trust = self.trust * np.float32(_AGEING) / (1 + (round_trip / allowed) ** 2 + (change / _COLOUR_CHANGE) ** 3)
        inside = ((places > -0.5) & (places < np.subtract(footage.coarse_size[::-1], 0.5))).all(1)
        moved = Points(places, self.classes, trust, expected + np.float32(_ADAPTING) * (seen - expected))
        return moved[inside & (trust > _LEAST_TRUST)]

    def closeness(self, colours: Colours) -> TopK:
        """How near each class's points are, without crossing edges, at half the size of these coarse colours."""
        if not len(self):
            return NO_TOPK
        size = [(side + 1) // 2 for side in colours.shape[:2]]
        columns, rows = ((self.places + 0.5) * np.divide(size, colours.shape[:2])[::-1]).astype(np.intp).T.copy()
        seeds = Seeds(rows, columns, self.classes, _DISTRUST * (1 - self.trust))
        return along_paths(cv2.resize(colours, size[::-1], interpolation=cv2.INTER_AREA), seeds, 0.25, 0.6, 2)


def soft_colours(footage: Footage, index: int) -> Colours:
    return footage.remembered(
        ("soft", index), lambda: cv2.blur(opponent_colours(footage.coarse_picture(index)), (3, 3))
    )


class CarriedPaint:
    """Each frame's points from the other frames among `paint`, which is at the coarse size. Any thread may ask."""

    def __init__(self, footage: Footage, paint: Mapping[int, ClassMap], control: Control) -> None:
        self._footage, self._control = footage, control
        self._own = {index: Points.of(labels, soft_colours(footage, index)) for index, labels in paint.items()}
        self._none = next(iter(self._own.values()))[np.zeros(0, np.intp)]
        # By direction: the points that have arrived on each frame, from the first stroked frame on.
        self._starts = {1: min(paint), -1: max(paint)}
        self._arrived = {step: [self._none] for step in self._starts}
        self._lock = Lock()

    def on(self, index: int) -> Points:
        with self._lock:
            return self._arriving(index, 1) + self._arriving(index, -1)

    def _arriving(self, index: int, step: int) -> Points:
        arrived, start = self._arrived[step], self._starts[step]
        while len(arrived) <= (index - start) * step:
            self._control.check()
            last = start + (len(arrived) - 1) * step
            points = arrived[-1] + self._own.get(last, self._none)
            points = points[np.argsort(-points.trust, kind="stable")[:_MOST]]
            arrived.append(points.moved(self._footage, last, last + step))
        return arrived[max((index - start) * step, 0)]
