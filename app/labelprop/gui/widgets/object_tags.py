"""The numbers that the canvas writes on objects."""

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from labelprop_core.labels.objects import ObjectMap

from ..frames import Frame
from ..overlays import Overlay
from ..session import Session
from ..theme import ATTENTION
from ..viewport import Viewport

_SAMPLED_SIDE = 400


def middles(objects: ObjectMap) -> dict[int, QPointF]:
    """For each object, its point that is farthest from any other."""
    stride = max(max(objects.shape) // _SAMPLED_SIDE, 1)
    sample = np.pad(objects[::stride, ::stride], 1)
    inside = cv2.morphologyEx(sample, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) == 0
    pixels = np.flatnonzero(sample)
    pixels = pixels[np.argsort(-cv2.distanceTransform(inside.view(np.uint8), cv2.DIST_L2, 3).ravel()[pixels])]
    numbers, firsts = np.unique(sample.ravel()[pixels], return_index=True)
    rows, columns = (((part - 1) * stride + 0.5).tolist() for part in np.divmod(pixels[firsts], sample.shape[1]))
    return dict(zip(numbers.tolist(), map(QPointF, columns, rows), strict=True))


class ObjectTags:
    def __init__(self, session: Session) -> None:
        self.middles: dict[int, QPointF] = {}  # in the picture's coordinates
        self._session = session
        self._frame: Frame | None = None

    def draw(self, painter: QPainter, viewport: Viewport) -> None:
        session, frame = self._session, self._session.shown
        if session.look.overlay is not Overlay.OBJECTS or session.look.hidden or not frame or frame.objects is None:
            return
        if frame is not self._frame:
            self._frame, self.middles = frame, middles(frame.objects)
        now, metrics = session.snapshot, painter.fontMetrics()
        painter.save()
        for number, middle in self.middles.items():
            record, class_id = now.contents.objects.get(number), frame.labels[int(middle.y()), int(middle.x())]
            if (record and record.hidden) or class_id in now.hidden:
                continue
            is_found = number not in now.layout.painted_objects
            text = "new" if is_found else str(number)
            tag = QRectF(0, 0, metrics.horizontalAdvance(text) + 6, metrics.height() - 2)
            tag.moveCenter(viewport.to_widget(middle))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(ATTENTION) if is_found else QColor(0, 0, 0, 150))
            painter.drawRoundedRect(tag, 3, 3)
            painter.setPen(QColor("black" if is_found else "white"))
            painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)
        painter.restore()
