"""One frame's labels, class probabilities and objects."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .arrays import UNTOUCHED, VOID, BytePlane, Labels, Mask, Size, Strokes
from .objects import ObjectMap

CERTAIN = 255


@dataclass(frozen=True, eq=False)
class FrameResult:
    """The few most likely classes of every pixel, most likely first.

    `ids` and `levels` are both (k, height, width). A level is a probability from 0 to 255. A pixel's levels may add
    up to less than 255: the rest is the chance that it is none of them. After the first, an id whose level is 0
    means nothing.

    `objects` and `identity_levels` are both (height, width), or both None where the paint has no objects. An identity
    level is the probability from 0 to 255 that a pixel's object is right, given that its class is.
    """

    index: int
    ids: NDArray[np.uint16]
    levels: NDArray[np.uint8]
    objects: ObjectMap | None = None
    identity_levels: BytePlane | None = None

    @classmethod
    def certain(cls, index: int, labels: Labels, objects: ObjectMap | None = None) -> Self:
        identity_levels = None if objects is None else np.full(labels.shape, CERTAIN, np.uint8)
        return cls(index, labels[None], np.full((1, *labels.shape), CERTAIN, np.uint8), objects, identity_levels)

    @classmethod
    def unlabelled(cls, index: int, size: Size) -> Self:
        return cls(index, np.full((1, *size), VOID, np.uint16), np.zeros((1, *size), np.uint8))

    def copy(self, least_ranks: int = 1) -> "FrameResult":
        """One that may be written to, with room for at least so many classes a pixel."""
        spare = (0, max(least_ranks - len(self.ids), 0)), (0, 0), (0, 0)
        objects = None if self.objects is None else self.objects.copy()
        identity_levels = None if self.identity_levels is None else self.identity_levels.copy()
        return FrameResult(self.index, np.pad(self.ids, spare), np.pad(self.levels, spare), objects, identity_levels)

    def without_objects(self) -> Self:
        """The classes alone. The arrays are shared."""
        return replace(self, objects=None, identity_levels=None)

    @property
    def labels(self) -> Labels:
        """Each pixel's class id, or VOID."""
        return self.ids[0]

    @property
    def confidence_levels(self) -> BytePlane:
        """The probability, from 0 to 255, that each pixel's class and object are both right."""
        return joint_levels(self.levels[0], self.identity_levels)

    @property
    def confidence(self) -> NDArray[np.float32]:
        """The probability, from 0 to 1, that each pixel's class and object are both right."""
        return np.divide(self.confidence_levels, CERTAIN, dtype=np.float32)

    def probability(self, class_id: int) -> NDArray[np.float32]:
        """One class's probability at every pixel, from 0 to 1."""
        return (self.levels * (self.ids == class_id)).sum(0, dtype=np.uint8) / np.float32(CERTAIN)

    def distribution(self, row: int, column: int) -> dict[int, float]:
        """One pixel's probabilities by class id, most likely first."""
        pairs = zip(self.ids[:, row, column], self.levels[:, row, column], strict=True)
        return {int(class_id): int(level) / CERTAIN for class_id, level in pairs if level}

    @property
    def expected_error(self) -> float:
        """The share of the frame's pixels that is expected to have the wrong class or the wrong object."""
        return 1 - float(self.confidence_levels.mean()) / CERTAIN


def joint_levels(class_levels: BytePlane, identity_levels: BytePlane | None) -> BytePlane:
    """The product of two probabilities from 0 to 255, rounded."""
    if identity_levels is None:
        return class_levels
    return ((class_levels.astype(np.uint16) * identity_levels + CERTAIN // 2) // CERTAIN).astype(np.uint8)


def overlaid(below: FrameResult, above: FrameResult, where: Mask) -> FrameResult:
    """`below`, with the classes and probabilities of `above` on these pixels."""
    result, ranks = below.copy(len(above.ids)), len(above.ids)
    np.copyto(result.ids[:ranks], above.ids, where=where)
    np.copyto(result.levels[:ranks], above.levels, where=where)
    np.copyto(result.levels[ranks:], 0, where=where)
    return result


def with_paint(result: FrameResult, strokes: Strokes, objects: ObjectMap | None = None) -> FrameResult:
    """The result with the painted pixels on top, certain. `objects` has the numbers that the strokes carry."""
    painted = result.copy()
    if objects is not None and painted.objects is None:
        painted = replace(
            painted, objects=np.zeros_like(objects), identity_levels=np.full(objects.shape, CERTAIN, np.uint8)
        )
    pin(painted, strokes, objects)
    return painted


def pin(result: FrameResult, strokes: Strokes, objects: ObjectMap | None = None) -> None:
    """Write the paint into the result. A stroke without a number keeps the object under it, if it keeps the class."""
    painted = strokes != UNTOUCHED
    if result.objects is not None and result.identity_levels is not None:
        decided = painted & (strokes != result.labels)
        if objects is not None:
            decided |= painted & (objects > 0)
        np.copyto(result.objects, 0 if objects is None else objects, where=decided, casting="unsafe")
        np.copyto(result.identity_levels, CERTAIN, where=decided)
    np.copyto(result.ids[0], strokes, where=painted)
    np.copyto(result.levels[0], CERTAIN, where=painted)
    np.copyto(result.levels[1:], 0, where=painted)
