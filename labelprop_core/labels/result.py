"""One frame's labels and class probabilities."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .arrays import UNTOUCHED, VOID, Labels, Size, Strokes

CERTAIN = 255


@dataclass(frozen=True, eq=False)
class FrameResult:
    """The few most likely classes of every pixel, most likely first.

    `ids` and `levels` are both (k, height, width). A level is a probability from 0 to 255. A pixel's levels may add
    up to less than 255: the rest is the chance that it is none of them. After the first, an id whose level is 0
    means nothing.
    """

    index: int
    ids: NDArray[np.uint16]
    levels: NDArray[np.uint8]

    @classmethod
    def certain(cls, index: int, labels: Labels) -> Self:
        return cls(index, labels[None], np.full((1, *labels.shape), CERTAIN, np.uint8))

    @classmethod
    def unlabelled(cls, index: int, size: Size) -> Self:
        return cls(index, np.full((1, *size), VOID, np.uint16), np.zeros((1, *size), np.uint8))

    def copy(self, least_ranks: int = 1) -> "FrameResult":
        """One that may be written to, with room for at least so many classes a pixel."""
        spare = (0, max(least_ranks - len(self.ids), 0)), (0, 0), (0, 0)
        return FrameResult(self.index, np.pad(self.ids, spare), np.pad(self.levels, spare))

    @property
    def labels(self) -> Labels:
        """Each pixel's class id, or VOID."""
        return self.ids[0]

    @property
    def confidence(self) -> NDArray[np.float32]:
        """The probability, from 0 to 1, that each pixel's label is right."""
        return self.levels[0] / np.float32(CERTAIN)

    def probability(self, class_id: int) -> NDArray[np.float32]:
        """One class's probability at every pixel, from 0 to 1."""
        return (self.levels * (self.ids == class_id)).sum(0, dtype=np.uint8) / np.float32(CERTAIN)

    def distribution(self, row: int, column: int) -> dict[int, float]:
        """One pixel's probabilities by class id, most likely first."""
        pairs = zip(self.ids[:, row, column], self.levels[:, row, column], strict=True)
        return {int(class_id): int(level) / CERTAIN for class_id, level in pairs if level}

    @property
    def expected_error(self) -> float:
        """The share of the frame's pixels that is expected to be wrong."""
        return 1 - float(self.levels[0].mean()) / CERTAIN


def with_paint(result: FrameResult, strokes: Strokes) -> FrameResult:
    """The result with the painted pixels on top, certain."""
    painted = result.copy()
    pin(painted, strokes)
    return painted


def pin(result: FrameResult, strokes: Strokes) -> None:
    painted = strokes != UNTOUCHED
    np.copyto(result.ids[0], strokes, where=painted)
    np.copyto(result.levels[0], CERTAIN, where=painted)
    np.copyto(result.levels[1:], 0, where=painted)
