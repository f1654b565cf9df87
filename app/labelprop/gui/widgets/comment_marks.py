"""Showing open comments on the timeline and on the picture."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QGuiApplication, QPainter, QPen, QPolygonF

from labelprop_core.project import Comment

from ..commands.commenting import Commenting
from ..frames import Frame
from ..session import Session
from ..theme import COMMENT
from ..viewport import Viewport
from ..words import counted
from .canvas import Canvas
from .object_tags import middles
from .timeline import FILM_TOP, Timeline

_CAPTION_WIDTH = 260


def _draw_bubble(painter: QPainter, tip: QPointF, scale: float) -> None:
    corners = (0, 0), (0, -11), (11, -11), (11, -3), (3, -3)
    painter.setPen(QPen(QColor("black"), 1))
    painter.setBrush(QColor(COMMENT))
    painter.drawPolygon(QPolygonF([tip + QPointF(*corner) * scale for corner in corners]))


class CommentMarks:
    def __init__(self, session: Session, commenting: Commenting, canvas: Canvas, timeline: Timeline) -> None:
        self._session, self._commenting, self._canvas, self._timeline = session, commenting, canvas, timeline
        self._frame: Frame | None = None
        self._middles: dict[int, QPointF] = {}
        canvas.decorations.append(self._draw_pins)
        timeline.layers.append(self._draw_on_timeline)
        timeline.remarks.append(self._remark)
        commenting.changed.connect(canvas.update)

    def _open_on(self, index: int) -> list[Comment]:
        return [comment for comment in self._session.snapshot.open_comments if index in comment.frames]

    def _remark(self, index: int) -> str:
        return counted(len(comments), "open comment") if (comments := self._open_on(index)) else ""

    def _point_of(self, comment: Comment, frame: Frame) -> QPointF | None:
        """In the picture's coordinates."""
        if comment.lost_picture:
            return None
        if comment.place:
            return QPointF(comment.place[1] + 0.5, comment.place[0] + 0.5)
        if not comment.object_number or frame.objects is None:
            return None
        if frame is not self._frame:
            self._frame, self._middles = frame, middles(frame.objects)
        return self._middles.get(comment.object_number)

    def _draw_pins(self, painter: QPainter, viewport: Viewport) -> None:
        frame, chosen, canvas = self._session.shown, self._commenting.chosen, self._canvas
        if not frame or self._session.look.hidden:
            return
        painter.save()
        for comment in self._open_on(frame.index):
            if (point := self._point_of(comment, frame)) is not None:
                tip = viewport.to_widget(point)
                _draw_bubble(painter, tip, 1.9 if comment is chosen else 1.4)
                is_pointed_at = canvas.mouse is not None and (canvas.mouse - tip).manhattanLength() < 30
                if (comment is chosen or is_pointed_at) and not QGuiApplication.mouseButtons():  # not over a stroke
                    self._draw_caption(painter, tip, " ".join(comment.text.split()))
        painter.restore()

    def _draw_caption(self, painter: QPainter, tip: QPointF, text: str) -> None:
        metrics = painter.fontMetrics()
        text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, _CAPTION_WIDTH)
        box = QRectF(tip.x() + 24, max(tip.y() - 24, 0), metrics.horizontalAdvance(text) + 10, metrics.height() + 4)
        if box.right() > self._canvas.width():
            box.moveRight(tip.x() - 4)
        painter.fillRect(box, QColor(0, 0, 0, 190))
        painter.setPen(QColor("white"))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)

    def _draw_on_timeline(self, painter: QPainter) -> None:
        timeline, comments = self._timeline, self._session.snapshot.open_comments
        visible = timeline.visible
        sent_back = np.zeros(len(visible), bool)
        for frames in (comment.frames for comment in comments if comment.last_frame is not None):
            sent_back[max(frames.start - visible.start, 0) : max(frames.stop - visible.start, 0)] = True
        timeline.fill_runs(painter, sent_back, FILM_TOP, 3, COMMENT)
        for x in timeline.columns(np.array([comment.frame for comment in comments], int)):
            _draw_bubble(painter, QPointF(x, FILM_TOP + 15), 1.1)
