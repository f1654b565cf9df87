"""Inside the engine, classes are numbered from 0 by their place among the ids in use."""

from collections.abc import Iterable

import cv2
import numpy as np

from ...features.topk import KEPT, TopK, empty_topk, labels_of, result_from_topk, topk_from_labels
from ...labels.arrays import UNTOUCHED, VOID, ClassIds, ClassMap, Labels, Size, Strokes, ids_in
from ...labels.result import FrameResult

UNPAINTED = 65535  # in a ClassMap


class Numbering:
    def __init__(self, masks: Iterable[Labels]) -> None:
        self.ids: ClassIds = np.setdiff1d(np.concatenate([ids_in(mask) for mask in masks]), np.uint16(UNTOUCHED))
        self._numbers = np.full(VOID + 1, UNPAINTED, np.uint16)
        self._numbers[self.ids] = np.arange(len(self.ids))

    def __len__(self) -> int:
        return len(self.ids)

    def of(self, labels: Labels) -> ClassMap:
        return self._numbers.take(labels)

    def of_paint(self, paint: Strokes, size: Size) -> ClassMap:
        """Paint at a smaller size. No stroke is too thin to show there."""
        painted, numbers = paint != UNTOUCHED, self.of(paint)
        if painted.all():
            return labels_of(topk_from_labels(numbers, size))
        reduced = np.full(size, UNPAINTED, np.uint16)
        rows, columns = np.divmod(np.flatnonzero(painted), paint.shape[1])
        reduced[rows * size[0] // paint.shape[0], columns * size[1] // paint.shape[1]] = numbers[rows, columns]
        return reduced

    def topk(self, result: FrameResult, size: Size) -> TopK:
        """A result at another size. Classes that have no number are left out."""
        topk = empty_topk(size)
        for rank, planes in enumerate(zip(result.ids[:KEPT], result.levels, strict=False)):
            ids, levels = (cv2.resize(plane, size[::-1], interpolation=cv2.INTER_NEAREST_EXACT) for plane in planes)
            numbers = self.of(ids)
            topk[..., rank] = (levels * np.uint32(257 << 16) | numbers) * (numbers != UNPAINTED)
        return topk

    def result(self, index: int, topk: TopK) -> FrameResult:
        return result_from_topk(index, topk, self.ids)
