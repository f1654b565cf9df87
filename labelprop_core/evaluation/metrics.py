"""Accuracy and calibration. Every figure is a percentage."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import VOID, Labels
from ..labels.result import CERTAIN, FrameResult
from ..runtime.errors import LabelPropError

CALIBRATION_BINS = 16
_SPARSE_BIN = 1e-4  # a bin with a smaller share of the pixels is too noisy to plot
_LEVELS = np.arange(CERTAIN + 1)


@dataclass(frozen=True)
class Scores:
    """The last three fields are empty unless the labels came with a confidence."""

    global_accuracy: float
    class_accuracy: float
    mean_iou: float
    iou: dict[int, float]
    recall: dict[int, float]
    calibration_error: float | None = None  # the mean gap between confidence and accuracy
    errors_caught: float | None = None  # the share of wrong pixels that lies in the least confident tenth
    reliability: tuple[tuple[float, float], ...] = ()  # (confidence, accuracy) of each well-filled bin


class Tally:
    """Counts pixels over any number of frames, in constant memory.

    Pixels that are void in the truth are left out, unless `score_void` makes void a class like any other.
    """

    def __init__(self, score_void: bool = False) -> None:
        self._score_void = score_void
        self._actual, self._claimed, self._hits = np.zeros((3, VOID + 1), np.int64)
        self._pixels_at, self._errors_at = np.zeros((2, len(_LEVELS)), np.int64)

    def add(self, truth: Labels, guess: Labels | FrameResult) -> float | None:
        """Count one frame. Returns its global accuracy, or None if none of it is scored."""
        known = (truth != VOID) | self._score_void
        actual = truth[known]
        claimed = (guess.labels if isinstance(guess, FrameResult) else guess)[known]
        right = actual == claimed
        _count(self._actual, actual)
        _count(self._claimed, claimed)
        _count(self._hits, actual[right])
        if isinstance(guess, FrameResult):
            levels = guess.levels[0][known]
            _count(self._pixels_at, levels)
            _count(self._errors_at, levels[~right])
        return 100 * float(right.mean()) if right.size else None

    def scores(self, classes: Iterable[int] | None = None) -> Scores:
        """The averages run over the classes that the truth shows, or over those of them that are in `classes`."""
        ids = np.flatnonzero(self._actual)
        if classes is not None:
            ids = np.intersect1d(ids, np.fromiter(classes, np.int64))
        if not ids.size:
            raise LabelPropError("There is nothing to score: the true masks show none of the classes")
        hits, actual = self._hits[ids], self._actual[ids]
        recall, iou = 100 * hits / actual, 100 * hits / (actual + self._claimed[ids] - hits)
        return Scores(
            100 * float(self._hits.sum() / self._actual.sum()),
            float(recall.mean()),
            float(iou.mean()),
            dict(zip(ids.tolist(), iou.tolist(), strict=True)),
            dict(zip(ids.tolist(), recall.tolist(), strict=True)),
            *self._calibration(),
        )

    def _calibration(self) -> tuple[float | None, float | None, tuple[tuple[float, float], ...]]:
        pixels, errors = self._pixels_at, self._errors_at
        if not pixels.any():
            return None, None, ()
        by_level = np.stack([pixels, pixels * _LEVELS / CERTAIN, pixels - errors])
        counted, promised, right = by_level.reshape(3, CALIBRATION_BINS, -1).sum(2)
        caught = np.interp(pixels.sum() / 10, np.r_[0, pixels.cumsum()], np.r_[0, errors.cumsum()])
        bins = np.flatnonzero(counted > _SPARSE_BIN * counted.sum())
        return (
            100 * float(np.abs(promised - right).sum() / pixels.sum()),
            100 * float(caught / errors.sum()) if errors.any() else 100.0,
            tuple((100 * float(promised[i] / counted[i]), 100 * float(right[i] / counted[i])) for i in bins),
        )


def _count(totals: NDArray[np.int64], values: NDArray[np.uint8 | np.uint16]) -> None:
    counts = np.bincount(values)
    totals[: len(counts)] += counts
