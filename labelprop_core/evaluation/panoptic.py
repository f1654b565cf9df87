"""Panoptic quality (Kirillov et al., 2019), and segmentation and tracking quality (Weber et al., 2021)."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import TypeAlias

import numpy as np

from ..labels.arrays import VOID, Labels, runs_of
from ..labels.objects import ObjectMap

_Segment: TypeAlias = tuple[int, int]  # a class id, and an object's number or 0
_Overlaps: TypeAlias = Mapping[tuple[_Segment, _Segment], int]  # pixels, by true and guessed segment


@dataclass(frozen=True)
class PanopticScores:
    """Percentages. A figure is None if the truth has nothing that it could be measured on."""

    pq: float | None
    pq_things: float | None
    pq_stuff: float | None
    stq: float | None
    aq: float | None  # the association quality, which is the tracking half of STQ
    pq_by_class: dict[int, float]


class PanopticTally:
    """Counts any number of frames of one source. Its memory grows only with the number of objects.

    Void in the truth is left out, unless `score_void` makes it a class without objects.
    """

    def __init__(self, object_classes: Collection[int], score_void: bool = False) -> None:
        self._things, self._ignored = set(object_classes), None if score_void else VOID
        self._overlaps = Counter[tuple[_Segment, _Segment]]()
        self._matched_iou = defaultdict[int, float](float)  # by class
        self._segments = defaultdict[int, float](float)  # by class: matches, plus half of the misses and false alarms

    def add(self, truth: Labels, true_objects: ObjectMap | None, guess: Labels, objects: ObjectMap | None) -> None:
        """Count one frame. All are (height, width), and None stands for no objects."""
        packed = np.zeros(truth.shape, np.uint64)
        for shift, plane in ((48, truth), (32, true_objects), (16, guess), (0, objects)):
            if plane is not None:
                packed |= plane.astype(np.uint64) << np.uint64(shift)
        keys, lengths = runs_of(packed.ravel())
        distinct, places = np.unique(keys, return_inverse=True)
        overlaps = Counter[tuple[_Segment, _Segment]]()
        for key, pixels in zip(distinct.tolist(), np.bincount(places, lengths).tolist(), strict=True):
            overlaps[self._segment(key >> 32), self._segment(key & 0xFFFFFFFF)] += int(pixels)
        self._overlaps.update(overlaps)
        self._match(overlaps)

    def _segment(self, key: int) -> _Segment:
        return key >> 16, key & 0xFFFF if key >> 16 in self._things else 0

    def _is_crowd(self, segment: _Segment) -> bool:
        return segment[0] in self._things and not segment[1]

    def _match(self, overlaps: _Overlaps) -> None:
        """Two segments of a class match if their IoU is above a half, so each matches one at most."""
        true_areas, areas = _areas(overlaps)
        on_void = Counter({guess: pixels for (true, guess), pixels in overlaps.items() if true[0] == self._ignored})
        missed = {true for true in true_areas if true[0] != self._ignored and not self._is_crowd(true)}
        false = {guess for guess in areas if guess[0] != self._ignored}
        for (true, guess), pixels in overlaps.items():
            if true in missed and true[0] == guess[0]:
                iou = pixels / (true_areas[true] + areas[guess] - pixels - on_void[guess])
                if iou > 0.5:
                    self._matched_iou[true[0]] += iou
                    self._segments[true[0]] += 1
                    missed.remove(true)
                    false.remove(guess)
        for guess in list(false):  # one that lies mostly on void, or on a crowd of its class, is no fault
            on_crowd = overlaps.get(((guess[0], 0), guess), 0) if guess[0] in self._things else 0
            if on_void[guess] + on_crowd > areas[guess] / 2:
                false.remove(guess)
        for class_id, _ in (*missed, *false):
            self._segments[class_id] += 0.5

    def scores(self, *, tracked: bool = True) -> PanopticScores:
        """Without `tracked`, numbers hold on one frame only, and there is no STQ."""
        by_class = {i: 100 * self._matched_iou[i] / count for i, count in sorted(self._segments.items())}
        aq = self._association() if tracked else None
        return PanopticScores(
            _mean(by_class.values()),
            _mean([by_class[i] for i in by_class if i in self._things]),
            _mean([by_class[i] for i in by_class if i not in self._things]),
            None if aq is None else 100 * (aq * self._mean_iou()) ** 0.5,
            None if aq is None else 100 * aq,
            by_class,
        )

    def _association(self) -> float | None:
        """Over the true tracks, the mean IoU in space and time of the guessed tracks, weighted by their overlap."""
        overlaps = {pair: pixels for pair, pixels in self._overlaps.items() if not self._is_crowd(pair[0])}
        true_areas, areas = _areas(overlaps)
        quality = {true: 0.0 for true in true_areas if true[1]}
        for (true, guess), pixels in overlaps.items():
            if true[1] and guess[0] in self._things:
                quality[true] += pixels**2 / (true_areas[true] + areas[guess] - pixels) / true_areas[true]
        return _mean(quality.values())

    def _mean_iou(self) -> float:
        """Unlike `Scores.mean_iou`, it runs over the classes that only the guess shows too, void among them."""
        hits, either = Counter[int](), Counter[int]()
        for ((true, _), (guess, _)), pixels in self._overlaps.items():
            if true != self._ignored:
                hits[true] += pixels * (true == guess)
                either.update(dict.fromkeys((true, guess), pixels))
        return fmean(hits[class_id] / pixels for class_id, pixels in either.items())


def _areas(overlaps: _Overlaps) -> tuple[Counter[_Segment], Counter[_Segment]]:
    """Of the true segments, and of the guessed ones."""
    true_areas, areas = Counter[_Segment](), Counter[_Segment]()
    for (true, guess), pixels in overlaps.items():
        true_areas[true] += pixels
        areas[guess] += pixels
    return true_areas, areas


def _mean(values: Collection[float]) -> float | None:
    return fmean(values) if values else None
