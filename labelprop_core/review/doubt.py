"""How doubtful one frame is, and where."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import VOID, Mask, ids_in
from ..labels.result import CERTAIN, FrameResult

_PROBABILITIES = np.arange(CERTAIN + 1) / CERTAIN
# Two bits, which is an even split four ways, is the top of the scale.
_ENTROPY_TERMS = (-_PROBABILITIES * np.log2(_PROBABILITIES.clip(1e-9)) / 2).astype(np.float32)
_SAMPLED_PIXELS = 250_000
_DOUBTFUL = 0.25  # the chance of being wrong


@dataclass(frozen=True)
class Region:
    """A box around doubtful pixels, mostly labelled `class_id`, of which `wrong_pixels` are expected to be wrong.

    `number` is the object there if its identity is more in doubt than its class, and otherwise 0.
    """

    index: int
    rows: slice
    columns: slice
    class_id: int
    wrong_pixels: float
    number: int = 0


def entropy(result: FrameResult) -> NDArray[np.float32]:
    """How spread out each pixel's distribution is, from 0 to 1."""
    rest = CERTAIN - result.levels.sum(0, dtype=np.uint16).clip(0, CERTAIN).astype(np.uint8)
    # What the listed classes leave over counts as shared among four others, so an unlabelled pixel has 1.
    total = cv2.LUT(rest, _ENTROPY_TERMS + _PROBABILITIES.astype(np.float32))
    for levels in result.levels:
        total += cv2.LUT(levels, _ENTROPY_TERMS)
    return np.minimum(total, 1, out=total)


def expected_error_by_class(result: FrameResult) -> dict[int, float]:
    """For each class, the share of the frame that is expected to have it wrongly or to lack it wrongly."""
    sample, _ = _sampled(result)
    mistaken = np.concatenate([CERTAIN - sample.levels[:1], sample.levels[1:]])
    totals = np.bincount(sample.ids[mistaken > 0], mistaken[mistaken > 0], VOID + 1) / (CERTAIN * sample.labels.size)
    return {int(i): float(totals[i]) for i in np.union1d(ids_in(sample.labels), np.flatnonzero(totals))}


def doubtful_regions(result: FrameResult, limit: int = 5) -> list[Region]:
    """The places where a stroke should repair most, best first."""
    sample, stride = _sampled(result)
    doubt = 1 - sample.confidence
    # Every boundary has a thin seam of doubt, which would join all regions into one and which no stroke can repair.
    side = max(round(np.hypot(*doubt.shape) / 250), 1) | 1
    thick = cv2.morphologyEx((doubt > _DOUBTFUL).view(np.uint8), cv2.MORPH_OPEN, np.ones((side, side), np.uint8))
    count, parts, boxes, _ = cv2.connectedComponentsWithStats(thick)
    wrong = np.bincount(parts.ravel(), doubt.ravel(), count) * stride**2
    regions = []
    for part in np.argsort(-wrong[1:], kind="stable")[:limit] + 1:
        left, top, width, height = (int(value) * stride for value in boxes[part, :4])
        rows = slice(top, min(top + height, result.labels.shape[0]))
        columns = slice(left, min(left + width, result.labels.shape[1]))
        class_id = int(np.bincount(sample.labels[parts == part]).argmax())
        regions.append(
            Region(result.index, rows, columns, class_id, float(wrong[part]), _doubtful_object(sample, parts == part))
        )
    return regions


def _doubtful_object(result: FrameResult, pixels: Mask) -> int:
    if result.objects is None or result.identity_levels is None:
        return 0
    if result.identity_levels[pixels].mean() >= result.levels[0][pixels].mean():
        return 0
    return int(np.bincount(result.objects[pixels]).argmax())


def _sampled(result: FrameResult) -> tuple[FrameResult, int]:
    """An even sample of a large frame's pixels, and the step between them."""
    stride = max(round((result.labels.size / _SAMPLED_PIXELS) ** 0.5), 1)
    grid, objects, identity = np.s_[..., ::stride, ::stride], result.objects, result.identity_levels
    if objects is not None and identity is not None:
        objects, identity = objects[grid], identity[grid]
    return FrameResult(result.index, result.ids[grid], result.levels[grid], objects, identity), stride
