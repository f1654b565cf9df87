"""Cleaning the labels of a range of frames.

A cleaned propagated frame is still inferred: it gains no paint, and is no evidence for other frames. Its result
remembers the clean-up, and a propagation cleans the result that replaces it in the same way.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..labels.arrays import UNTOUCHED, Mask
from ..labels.result import FrameResult
from ..paint import Region
from ..paint.clean_up import CleanUp, cleaned
from ..review import changed_pixels
from ..runtime.control import Control
from .background import BackgroundEdit, Delivery
from .document import Document
from .freshness import keeping_fresh
from .history import Step
from .paint_layers import PaintLayers
from .records import Key, Paint, Result
from .snapshot import Snapshot


def _locked(now: Snapshot, result: FrameResult) -> Mask:
    locked = np.isin(result.labels, list(now.locked))
    return locked if result.objects is None else locked | np.isin(result.objects, now.locked_objects)


def cleaned_result(now: Snapshot, result: FrameResult, amounts: CleanUp | None) -> FrameResult:
    """The result of a frame that is no keyframe, cleaned apart from its strokes and whatever is locked.

    A pixel's new class takes the place and the probability of its old one, which becomes a runner-up.
    """
    if amounts is None:
        return result
    fixed, strokes = _locked(now, result), now.strokes(result.index)
    labels, objects = cleaned(
        result.labels, result.objects, fixed if strokes is None else fixed | (strokes != UNTOUCHED), amounts
    )
    ids = np.where(result.ids == labels, result.labels, result.ids)
    ids[0] = labels
    return replace(result, ids=ids, objects=None if result.objects is None else objects)


class CleanUpRun(BackgroundEdit):
    """Deliver its `deliveries` and finish it. All that it changes is one undo step.

    Reviewed frames stay as they are. So does paint, unless `of_paint` lets it clean the paint of keyframes.
    """

    def __init__(self, document: Document, frames: range, amounts: CleanUp, of_paint: bool = False) -> None:
        document.check_writable()
        super().__init__(document, Step("Clean up", document.checked_frame(frames.start)))
        then, results = self.snapshot, self.snapshot.contents.results
        self.frames = [i for i in frames if (i in results or then.is_keyframe(i)) and not then.is_reviewed(i)]
        self.changes: dict[int, int] = {}  # how many pixels, by frame
        self._amounts, self._of_paint = amounts, of_paint
        self._keyframes: dict[int, tuple[Paint, Paint]] = {}  # before and after

    def deliveries(self, control: Control | None = None) -> Iterator[Delivery]:
        """Do the work, on any thread."""
        control = control or Control()
        for done, index in enumerate(self.frames):
            control.advance_to(done / len(self.frames))
            now = self._document.snapshot  # the annotator may have gone on working
            if not self.active or now.contents.class_list.merges != self.snapshot.contents.class_list.merges:
                return
            if now.is_keyframe(index):
                self._clean_keyframe(now, index)
            elif old := now.contents.results.get(index):
                before = now.result(index)
                after = cleaned_result(now, before, self._amounts)
                self.changes[index] = int(changed_pixels(before, after.labels, after.objects).sum())
                record = replace(self._record(after, old.basis, old.revised), clean_up=self._amounts)
                yield Delivery(self, index, record, old)

    def _clean_keyframe(self, now: Snapshot, index: int) -> None:
        before, layers = now.result(index), PaintLayers.of(now, index)
        painted, fixed = layers.strokes != UNTOUCHED, _locked(now, before)
        amounts = self._amounts
        if not self._of_paint:
            fixed |= painted
            if layers.accepted is None:  # every border is the annotator's, and void would give way to it
                amounts = replace(amounts, smoothing=0)
        labels, objects = cleaned(before.labels, before.objects, fixed, amounts)
        changed = changed_pixels(before, labels, objects)
        if not changed.any():
            return
        self.changes[index] = int(changed.sum())
        if layers.accepted is not None:
            below, numbers = changed & ~painted, layers.accepted_numbers
            layers.accepted = np.where(below, labels, layers.accepted)
            layers.accepted_numbers = np.where(below, objects, np.uint16(0) if numbers is None else numbers)
            changed &= painted
        if region := Region.of(changed):
            layers.put(region, labels, objects, shows_accepted=True)
            layers.select(region, True)
        if layers.scribbles is not None:
            layers.scribbles = np.where(changed, np.uint16(UNTOUCHED), layers.scribbles)
        old = now.contents.paint[index]
        self._keyframes[index] = old, layers.packed(self._document, old.role)

    def admit(self, delivery: Delivery, now: Snapshot) -> Result | None:
        if now.contents.results.get(delivery.index) is delivery.replaces and not now.is_keyframe(delivery.index):
            return delivery.result
        del self.changes[delivery.index]
        return None

    def last_changes(self, now: Snapshot) -> dict[Key, Any]:
        """The keyframes. Results that were cleaned with them need not be propagated again."""
        values: dict[Key, Any] = {
            ("paint", index): new
            for index, (old, new) in self._keyframes.copy().items()
            if now.contents.paint.get(index) is old and not now.is_reviewed(index)
        }
        changes = keeping_fresh(now, values) if values else {}
        return {key: value for key, value in changes.items() if key in values or key[1] in self.changes}
