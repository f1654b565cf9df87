"""Lighting up the doubtful pixels that the annotator was led to, for as long as they are in doubt."""

import cv2
import numpy as np
from PySide6.QtCore import QObject, QRectF, Signal
from PySide6.QtGui import QImage, QPainter, QPainterPath

from labelprop_core import review

from ..session import Session
from ..tools.base import trace
from ..viewport import Viewport

_LIGHT, _RIM = 0x48484800, 0xFFFFF000  # yellow, as premultiplied 0xAARRGGBB
_SETTLED = 0.25  # with less than this share of its pixels in doubt, a region counts as fixed


def area_of(region: review.Region) -> QRectF:
    rows, columns = region.rows, region.columns
    return QRectF(columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start)


class DoubtMarker(QObject):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._region: review.Region | None = None
        self._light: QImage | None = None
        session.opened.connect(self.clear)
        session.shown_changed.connect(self._follow_frame)

    @property
    def is_showing(self) -> bool:
        session = self._session
        return bool(self._region and self._light and self._region.index == session.index and not session.look.hidden)

    def mark(self, region: review.Region) -> None:
        self._region = region
        self._light_up(region.pixels)

    def clear(self) -> None:
        self._region = self._light = None
        self.changed.emit()

    def draw(self, painter: QPainter, viewport: Viewport) -> None:
        if self._region and self._light and self.is_showing:
            area, box = area_of(self._region), QPainterPath()
            place = QRectF(viewport.to_widget(area.topLeft()), viewport.to_widget(area.bottomRight()))
            painter.drawImage(place, self._light)
            box.addRoundedRect(place.adjusted(-8, -8, 8, 8), 8, 8)
            trace(painter, box)

    def _follow_frame(self) -> None:
        frame, region = self._session.shown, self._region
        if frame and region and frame.index == region.index and frame.has_probabilities:
            self._light_up(review.still_doubtful(region, frame.result))

    def _light_up(self, pixels: review.RegionMask) -> None:
        self._light = None
        if self._region and pixels.sum() >= _SETTLED * self._region.pixels.sum():
            inner = cv2.erode(pixels.view(np.uint8), np.ones((3, 3), np.uint8), borderValue=0)
            colours = np.where(inner, np.uint32(_LIGHT), np.uint32(_RIM)) * pixels
            height, width = pixels.shape
            self._light = QImage(colours.data, width, height, QImage.Format.Format_ARGB32_Premultiplied).copy()
        self.changed.emit()
