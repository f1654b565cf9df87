"""Finding the pixels of a reviewed frame with which newer paint disagrees."""

from dataclasses import dataclass
from typing import TypeAlias, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import UNTOUCHED, VOID, Mask, Strokes, ids_in
from ..labels.result import FrameResult, with_paint
from . import codec
from .document import Document
from .records import Blob, Result, Review
from .snapshot import Snapshot

Codes: TypeAlias = NDArray[np.uint32]  # each pixel's class id, plus 65,536 times its painted object; (height, width)

_SURE = 153  # of 255: a disagreement needs pixels that are at least this likely
_LEAST_SHARE, _LEAST_PIXELS = 5e-5, 4  # of the frame, and in any case: how many such pixels
_JITTER = 1 / 240  # of the frame's shorter side: two runs may place a border so far apart


@dataclass(frozen=True, eq=False)
class Dispute:
    """A reviewed frame's disputed pixels, and the review and the earlier such pixels that they were found from."""

    pixels: Blob | None
    area: int
    review: Review
    earlier: Blob | None

    def holds(self, now: Snapshot, index: int) -> bool:
        return now.is_frozen(index) and (now.contents.reviews[index], _disputed(now, index)) == (
            self.review,
            self.earlier,
        )


def _disputed(now: Snapshot, index: int) -> Blob | None:
    return now.contents.proposals[index].disputed if index in now.contents.proposals else None


def newer_paint(now: Snapshot, index: int) -> list[int]:
    """The frames from which a frozen frame would be labelled, and whose paint its reviewer did not see."""
    seen = now.contents.reviews[index].seen
    return [i for i in now.layout.index.section_around(index).painted if now.contents.paint[i].stamp not in seen]


def find_dispute(document: Document, index: int, proposed: Result) -> Dispute | None:
    """Compare a new result with a frame, if that is frozen. For a worker thread.

    A pixel is disputed if it has changed since the last proposal, or was disputed then, so what was left stays left.
    """
    now = document.snapshot
    if not now.is_frozen(index):
        return None
    new, frozen = _shown(now, index, proposed), _codes(now, now.result(index))
    codes, earlier = _codes(now, new), now.disputed(index)
    changed = codes != (_codes(now, now.unfrozen.result(index)) if index in now.contents.proposals else frozen)
    changed &= np.isin(new.labels, _newly_painted_classes(now, index))
    candidates = (changed if earlier is None else changed | earlier) & (codes != frozen)
    disputed = _notable(candidates, codes, frozen, new.levels[0] >= _SURE)
    pixels = document.store.new_blob(codec.pack_labels(disputed.astype(np.uint16))) if disputed.any() else None
    return Dispute(pixels, int(disputed.sum()), now.contents.reviews[index], _disputed(now, index))


def _shown(now: Snapshot, index: int, record: Result) -> FrameResult:
    result, strokes = now.inferred(index, record), now.strokes(index)
    return result if strokes is None else with_paint(result, strokes, now.stroke_numbers(index))


def _codes(now: Snapshot, result: FrameResult) -> Codes:
    """Found objects are no paint, and their numbers may differ from run to run."""
    codes = result.labels.astype(np.uint32)
    if result.objects is not None:
        codes |= (result.objects * np.isin(result.objects, list(now.layout.painted_objects))).astype(np.uint32) << 16
    return codes


def _newly_painted_classes(now: Snapshot, index: int) -> list[int]:
    """Labels that were merely accepted say nothing new. A keyframe without any has painted its void too."""
    classes: set[int] = set()
    for painted in newer_paint(now, index):
        classes.update(ids_in(cast(Strokes, now.strokes(painted))).tolist())
        if now.is_keyframe(painted) and not now.contents.paint[painted].accepted:
            classes.add(VOID)
    return list(classes - {UNTOUCHED})


def _notable(candidates: Mask, codes: Codes, frozen: Codes, sure: Mask) -> Mask:
    """Those connected regions of the candidates that are more than a border's jitter or an unsure guess."""
    side = 2 * max(round(_JITTER * min(codes.shape)), 1) + 1
    least, notable = max(_LEAST_SHARE * codes.size, _LEAST_PIXELS), np.zeros_like(candidates)
    for code, area in zip(*np.unique(codes[candidates & sure], return_counts=True), strict=True):
        if area >= least:
            own = candidates & (codes == code)
            near = cv2.dilate((frozen == code).view(np.uint8), np.ones((side, side), np.uint8)) > 0
            count, regions = cv2.connectedComponents(own.view(np.uint8))
            notable |= (np.bincount(regions[own & sure & ~near], minlength=count) >= least)[regions]
    return notable


def with_proposal(now: Snapshot, index: int) -> FrameResult:
    """A flagged frame's result, with its disputed pixels as proposed."""
    disputed, frozen, proposed = now.disputed(index), now.result(index), now.unfrozen.result(index)
    assert disputed is not None
    frozen, proposed = frozen.copy(len(proposed.ids)), proposed.copy(len(frozen.ids))
    for name in ("ids", "levels", "objects", "identity_levels"):
        if (planes := getattr(frozen, name)) is not None:
            np.copyto(planes, getattr(proposed, name), where=disputed)
    return frozen
