"""Painting segments in the classes that drafts propose for them."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from labelprop_core.labels.arrays import VOID
from labelprop_core.paint import Point, Segments
from labelprop_core.runtime.control import Control

from ..frames import Frame
from ..labellers import draft_of
from ..painting import Painting
from ..viewport import Viewport
from .base import Pointer, on_screen
from .regions import SuperpixelBrush

_LANE = "proposals"
_NAME_WIDTH = 200  # screen pixels


class ProposingBrush(SuperpixelBrush):
    """Where there are drafts, a click accepts a segment's proposed class, and a drag carries that class on.

    With Shift, or while an object is chosen, it paints the current class as it does without drafts.
    """

    def __init__(self, painting: Painting) -> None:
        super().__init__(painting)
        self._proposals: NDArray[np.uint16] | None = None  # by segment
        self._proposed_from: Frame | None = None
        self._accepted: int | None = None  # the class of the stroke under way

    @property
    def class_id(self) -> int:
        return super().class_id if self._accepted is None else self._accepted

    def proposal_at(self, point: Point) -> int | None:
        if not self._regions or self._proposals is None or self.session.choices.number or not self.is_inside(point):
            return None
        class_id = int(self._proposals[self._regions.ids[int(point[0]), int(point[1])]])
        return None if class_id == VOID else class_id

    def refresh(self) -> None:
        super().refresh()
        self._propose()

    def put_away(self) -> None:
        super().put_away()
        self._forget_proposals()

    def press(self, pointer: Pointer) -> None:
        if self._proposals is None and self.session.jobs.busy(_LANE) and not pointer.plain:
            self.session.tell("The segments are still getting their proposed classes.")
        else:
            self._accepted = None if pointer.plain else self.proposal_at(pointer.point)
            super().press(pointer)

    def draw(self, painter: QPainter, viewport: Viewport, pointer: Pointer | None) -> None:
        """A tag that says what a click would paint. The cursor's point picks the segment, so there is no outline."""
        if not pointer or self.is_under_way or (class_id := self.proposal_at(pointer.point)) is None:
            return
        session, metrics = self.session, painter.fontMetrics()
        text, current = (
            metrics.elidedText(session.class_name(each), Qt.TextElideMode.ElideMiddle, _NAME_WIDTH)
            for each in (class_id, session.choices.class_id)
        )
        if class_id != session.choices.class_id:
            text += f"   ({session.keys.spelt('{shift}')}: {current})"
        side = metrics.height()
        tag = QRectF(0, 0, metrics.horizontalAdvance(text) + side + 12, side + 6)
        tag.moveTopLeft(on_screen(pointer.point, viewport) + QPointF(14, 14))
        room = painter.window()
        tag.translate(min(0, room.right() - tag.right()), min(0, room.bottom() - tag.bottom()))
        painter.fillRect(tag, QColor(0, 0, 0, 200))
        swatch = QRectF(tag.left() + 5, tag.top() + 5, side - 4, side - 4)
        painter.fillRect(swatch, QColor(*session.label_class(class_id).colour))
        painter.setPen(QColor("white"))
        painter.drawText(tag.adjusted(side + 6, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, text)

    def _found(self, regions: Segments) -> None:
        super()._found(regions)
        self._propose()

    def _forget_proposals(self) -> None:
        self.session.jobs.cancel(_LANE)
        self._proposals = self._proposed_from = None

    def _propose(self) -> None:
        """From the frame's labels, which hold the draft with its corrections, and from the draft where it has none."""
        session, regions, frame = self.session, self._regions, self.session.shown
        snapshot, footage = session.snapshot, session.footage
        if not (regions and frame and snapshot.layout.has_drafts_for(frame.index)):
            self._forget_proposals()
            return
        if frame is self._proposed_from:
            return

        def work(control: Control) -> NDArray[np.uint16]:
            labels = frame.labels
            if VOID in labels and (draft := draft_of(snapshot, footage, frame.index, control)):
                labels = np.where(labels == VOID, draft.labels, labels)
            return regions.commonest(labels)

        def done(proposals: NDArray[np.uint16]) -> None:
            self._proposals = proposals
            self.painting.changed.emit(None)

        self._proposed_from = frame
        session.jobs.cancel(_LANE)
        session.jobs.start(_LANE, work, done)
