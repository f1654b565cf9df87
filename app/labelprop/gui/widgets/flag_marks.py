"""Showing flagged frames: on the timeline, as the pixels that would change, and with buttons to settle them."""

from collections.abc import Mapping

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt
from PySide6.QtGui import QAction, QColor, QImage, QPainter, QPen, QPolygonF
from PySide6.QtWidgets import QFrame, QHBoxLayout

from labelprop_core.labels.arrays import UNTOUCHED
from labelprop_core.labels.classes import colour_table

from ..commands.flags import Flags
from ..overlays import VOID_CLASS
from ..session import Session
from ..theme import FLAG
from ..viewport import Viewport
from ..words import counted
from .canvas import Canvas
from .controls import button, label
from .highlight import highlight
from .timeline import FILM_BOTTOM, Timeline


class FlagMarks(QFrame):
    """The widget is the bar with the buttons. It floats over the canvas, so that the picture never moves for it."""

    def __init__(
        self, session: Session, flags: Flags, canvas: Canvas, timeline: Timeline, actions: Mapping[str, QAction]
    ) -> None:
        super().__init__(canvas)
        self._session, self._flags, self._canvas, self._timeline = session, flags, canvas, timeline
        self._image: QImage | None = None
        self._image_of: object = None
        self.text = label()
        self.setObjectName("toast")
        self.setCursor(Qt.CursorShape.ArrowCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)  # a near miss of a button must not paint
        layout = QHBoxLayout(self)
        layout.setContentsMargins(10, 2, 4, 2)
        layout.addWidget(self.text)
        for name in ("take_proposal", "leave_proposal", "next_flag"):
            layout.addWidget(button(actions[name], with_text=True))
        self.hide()
        canvas.installEventFilter(self)
        canvas.decorations.append(self._draw_pixels)
        timeline.layers.append(self._draw_flags)
        timeline.remarks.append(self._remark)
        session.edited.connect(self._refresh)
        session.moved.connect(self._refresh)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _place(self) -> None:
        self.adjustSize()
        self.move(self._canvas.width() - self.width() - 4, 4)

    def _refresh(self) -> None:
        session = self._session
        frames = self._flags.at_hand() if session.is_open and not session.playing else []
        if frames:
            pixels = counted(sum(session.snapshot.contents.proposals[index].area for index in frames), "pixel")
            where = f" of {counted(len(frames), 'frame')}" * bool(session.selection)
            self.text.setText(f"{pixels}{where} would change")
            self._place()
        self.setVisible(bool(frames))

    def _remark(self, index: int) -> str:
        now = self._session.snapshot
        return "flagged" if index in now.flagged else "reviewed" * now.is_reviewed(index)

    def _draw_pixels(self, painter: QPainter, viewport: Viewport) -> None:
        session, now = self._session, self._session.snapshot
        if not session.shown or session.look.hidden or (index := session.shown.index) not in now.flagged:
            return
        if (wanted := (now.contents.proposals[index], now.classes)) != self._image_of:
            self._image_of, self._image = wanted, None
            with session.guarded():
                if (proposed := now.proposed(index)) is not None:
                    self._image = highlight(proposed != UNTOUCHED, colour_table([*now.classes, VOID_CLASS])[proposed])
        if self._image:
            corner = QPointF(self._image.width(), self._image.height())
            painter.drawImage(QRectF(viewport.to_widget(QPointF()), viewport.to_widget(corner)), self._image)

    def _draw_flags(self, painter: QPainter) -> None:
        painter.setPen(QPen(QColor("black"), 1))
        painter.setBrush(QColor(FLAG))
        for x in self._timeline.columns(np.array(self._session.snapshot.flagged, int)):
            corners = (-1, 2), (-1, -15), (9, -10), (1, -6), (1, 2)
            painter.drawPolygon(QPolygonF([QPointF(x + right, FILM_BOTTOM + down) for right, down in corners]))
