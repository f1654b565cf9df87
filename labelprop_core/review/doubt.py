"""How doubtful one frame is, and where."""

import math
from dataclasses import dataclass, field
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import VOID, BytePlane, Labels, Mask, ids_in
from ..labels.result import CERTAIN, FrameResult, joint_levels

RegionMask: TypeAlias = NDArray[np.bool_]  # an even sample of the pixels in a region's box

_PROBABILITIES = np.arange(CERTAIN + 1) / CERTAIN
# Two bits, which is an even split four ways, is the top of the scale.
_ENTROPY_TERMS = (-_PROBABILITIES * np.log2(_PROBABILITIES.clip(1e-9)) / 2).astype(np.float32)
_SAMPLED_PIXELS = 250_000
_DOUBTFUL = 0.25  # the chance of being wrong
_LARGEST = 0.05  # of the frame


@dataclass(frozen=True)
class Region:
    """A box around doubtful pixels, mostly labelled `class_id`, of which `wrong_pixels` are expected to be wrong.

    `number` is the object there if its identity is doubtful, or more in doubt than its class, and else 0.
    """

    index: int
    rows: slice
    columns: slice
    class_id: int
    wrong_pixels: float
    number: int = 0
    runner_up: int | None = None  # the class that is likeliest if the label is wrong
    pixels: RegionMask = field(kw_only=True, compare=False, repr=False)
    labels: Labels = field(kw_only=True, compare=False, repr=False)  # sampled as `pixels` is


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
    from scipy.ndimage import find_objects

    sample, stride = _sampled(result)
    doubt = 1 - sample.confidence
    # Every boundary has a thin seam of doubt, which would join all regions into one and which no stroke can repair.
    side = max(round(np.hypot(*doubt.shape) / 250), 1) | 1
    thick = cv2.morphologyEx((doubt > _DOUBTFUL).view(np.uint8), cv2.MORPH_OPEN, np.ones((side, side), np.uint8))
    parts = _parts(thick, sample.labels)
    wrong, boxes = np.bincount(parts.ravel(), doubt.ravel()) * stride**2, find_objects(parts)
    regions = []
    for part in np.argsort(-wrong[1:], kind="stable")[:limit] + 1:
        own, box = parts == part, boxes[part - 1]
        rows, columns = (
            slice(extent.start * stride, min(extent.stop * stride, end))
            for extent, end in zip(box, result.labels.shape, strict=True)
        )
        class_id = int(np.bincount(sample.labels[own]).argmax())
        about = class_id, float(wrong[part]), _doubtful_object(sample, own), _runner_up(sample, own, class_id)
        regions.append(
            Region(result.index, rows, columns, *about, pixels=own[box].copy(), labels=sample.labels[box].copy())
        )
    return regions


def _parts(doubtful: BytePlane, labels: Labels) -> NDArray[np.int32]:
    """Connected regions, numbered from 1. One that is too large for a stroke is split by its labels."""
    from skimage.measure import label

    _, joined, statistics, _ = cv2.connectedComponentsWithStats(doubtful)
    is_large = statistics[:, cv2.CC_STAT_AREA] > _LARGEST * labels.size
    parts: NDArray[np.int32] = label(doubtful * (1 + is_large[joined] * labels.astype(np.int32)), connectivity=2)
    return parts


def still_doubtful(region: Region, result: FrameResult) -> RegionMask:
    """Those of the region's pixels that a later result of its frame has neither relabelled nor become sure of."""
    stride = _stride(result)
    grid = np.s_[region.rows.start : region.rows.stop : stride, region.columns.start : region.columns.stop : stride]
    identity = None if result.identity_levels is None else result.identity_levels[grid]
    doubt = 1 - joint_levels(result.levels[0][grid], identity) / CERTAIN
    return region.pixels & (result.labels[grid] == region.labels) & (doubt > _DOUBTFUL)


def _runner_up(result: FrameResult, pixels: Mask, class_id: int) -> int | None:
    ids, levels = result.ids[:, pixels], result.levels[:, pixels]
    totals = np.bincount(ids.ravel(), (levels * (ids != class_id)).ravel())
    return int(totals.argmax()) if totals.any() else None


def _doubtful_object(result: FrameResult, pixels: Mask) -> int:
    if result.objects is None or result.identity_levels is None:
        return 0
    if result.identity_levels[pixels].mean() >= max(result.levels[0][pixels].mean(), (1 - _DOUBTFUL) * CERTAIN):
        return 0
    return int(np.bincount(result.objects[pixels]).argmax())


def _stride(result: FrameResult) -> int:
    return max(round(math.sqrt(result.labels.size / _SAMPLED_PIXELS)), 1)


def _sampled(result: FrameResult) -> tuple[FrameResult, int]:
    """An even sample of a large frame's pixels, and the step between them."""
    stride = _stride(result)
    grid, objects, identity = np.s_[..., ::stride, ::stride], result.objects, result.identity_levels
    if objects is not None and identity is not None:
        objects, identity = objects[grid], identity[grid]
    return FrameResult(result.index, result.ids[grid], result.levels[grid], objects, identity), stride
