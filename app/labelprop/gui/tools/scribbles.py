"""A few rough strokes that become a whole labelled frame."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from labelprop_core.arrays import UNTOUCHED, VOID, Labels, Mask, Strokes
from labelprop_core.paint import Region, paintable

from ..overlays import Draft
from ..painting import Painting
from .brushes import Brush


@dataclass(eq=False)
class _Sheet:
    """One frame's scribbles. The labels' checksum tells which of them undo and redo have left in force."""

    index: int
    labels: Labels  # as the scribbles last left them
    open_to_fill: Mask  # the rest was painted with other tools, and stays
    scribbles: list[tuple[Region, int]] = field(default_factory=list)
    count: int = 0
    counts: dict[int, int] = field(default_factory=dict)

    def note(self, labels: Labels) -> None:
        self.labels, self.counts[zlib.crc32(labels.data)] = labels, self.count

    def catch_up(self, labels: Labels) -> None:
        if labels is not self.labels:
            count = self.counts.get(zlib.crc32(labels.data))
            if count is None:
                self.open_to_fill &= labels == self.labels
            else:
                self.count = count
            self.note(labels)

    def add(self, region: Region, class_id: int) -> None:
        self.counts = {checksum: count for checksum, count in self.counts.items() if count <= self.count}
        self.scribbles[self.count :] = [(region, class_id)]
        self.count += 1

    def strokes(self) -> Strokes:
        strokes = np.full(self.labels.shape, UNTOUCHED, np.uint16)
        for region, class_id in self.scribbles[: self.count]:
            strokes[region.box][region.mask] = class_id
        return strokes


class Scribbles(Brush):
    hint = "Draw a rough stroke on every region, in its class. From the second class on, the frame fills in."
    options = ("size",)

    def __init__(self, painting: Painting) -> None:
        super().__init__(painting)
        self._sheet: _Sheet | None = None
        self._in_hand = False
        self.session.opened.connect(self._forget)

    def put_away(self) -> None:
        self._in_hand = False

    def refresh(self) -> None:
        self._in_hand = True
        if self._last is None:
            sheet = self._current_sheet()
            self.painting.show(Draft(sheet.strokes(), solid=True) if sheet else None)

    def preview(self, piece: Region) -> None:
        self.painting.mark(piece, self.class_id, solid=True)

    def put_down(self, stroke: Region, plain: bool) -> None:
        session = self.session
        labels, sheet = session.frames.now().labels, self._current_sheet()
        if sheet is None:
            if not session.snapshot.is_keyframe(session.index) and (labels != VOID).any():
                super().put_down(stroke, plain)  # on a propagated frame, a rough stroke is a touch-up
                return
            sheet = _Sheet(session.index, labels, labels == VOID)
            sheet.note(labels)
        self._sheet = sheet
        sheet.add(paintable(stroke, labels, session.snapshot.locked), self.class_id)
        with self._as_own_work(sheet):
            super().put_down(stroke, plain=True)
        if len({class_id for _, class_id in sheet.scribbles}) > 1:
            self._fill(sheet)

    def _forget(self) -> None:
        self._sheet = None

    def _current_sheet(self) -> _Sheet | None:
        sheet, frame = self._sheet, self.session.shown
        if not (sheet and frame and sheet.index == frame.index == self.session.index):
            return None
        if any(self.session.label_class(class_id).id != class_id for _, class_id in sheet.scribbles):
            return None  # one of its classes is gone
        sheet.catch_up(frame.labels)
        return sheet

    def _fill(self, sheet: _Sheet) -> None:
        def put_down(labels: Labels) -> None:
            with self._as_own_work(sheet):
                self.session.project.set_keyframe(sheet.index, labels, amend=True)

        self.painting.fill(sheet.strokes(), sheet.open_to_fill, put_down)

    @contextmanager
    def _as_own_work(self, sheet: _Sheet) -> Iterator[None]:
        """An edit that the sheet must not take for another tool's paint."""
        held, self._sheet = self._sheet, None
        try:
            yield
        finally:
            self._sheet = held
            sheet.note(self.session.snapshot.labels(sheet.index))
            if self._in_hand:
                self.refresh()
