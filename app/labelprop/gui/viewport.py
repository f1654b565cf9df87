"""Which part of the picture is on the screen."""

from dataclasses import dataclass, replace
from math import ceil
from typing import Self

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, QSizeF

from labelprop_core.labels.arrays import Array, Picture, Size

from .overlays import Sampler

MIN_ZOOM, MAX_ZOOM = 0.02, 64.0
_CRISP_ZOOM = 4  # from here on, the picture's pixels are drawn as squares


@dataclass(frozen=True)
class Viewport:
    """Picture point (x, y) is at widget point (left + x * zoom, top + y * zoom). Pixel 0 reaches from 0 to 1."""

    zoom: float = 1.0
    left: float = 0.0
    top: float = 0.0

    @classmethod
    def showing(cls, area: QRectF, widget: QSizeF) -> Self:
        """The closest view that has all of this area of the picture in the middle of the widget."""
        zoom = float(np.clip(min(widget.width() / area.width(), widget.height() / area.height()), MIN_ZOOM, MAX_ZOOM))
        return cls(zoom, widget.width() / 2 - area.center().x() * zoom, widget.height() / 2 - area.center().y() * zoom)

    def to_picture(self, point: QPointF) -> QPointF:
        return (point - QPointF(self.left, self.top)) / self.zoom

    def to_widget(self, point: QPointF) -> QPointF:
        return point * self.zoom + QPointF(self.left, self.top)

    def moved(self, by: QPointF) -> Self:
        return replace(self, left=self.left + by.x(), top=self.top + by.y())

    def filling(self, picture: Size, widget: QSizeF) -> Self:
        """The nearest view at this zoom that leaves as little of the widget empty as it can."""

        def placed(origin: float, spare: float) -> float:
            return spare / 2 if spare > 0 else max(spare, min(origin, 0))

        left = placed(self.left, widget.width() - picture[1] * self.zoom)
        return replace(self, left=left, top=placed(self.top, widget.height() - picture[0] * self.zoom))

    def zoomed(self, factor: float, about: QPointF) -> Self:
        closer = replace(self, zoom=float(np.clip(self.zoom * factor, MIN_ZOOM, MAX_ZOOM)))
        return closer.moved(about - closer.to_widget(self.to_picture(about)))

    def on_device(self, pixel_ratio: float) -> Self:
        """The same view, counted in the screen's own pixels."""
        return type(self)(self.zoom * pixel_ratio, self.left * pixel_ratio, self.top * pixel_ratio)

    def covered(self, rows: range, columns: range) -> QRect:
        """The screen pixels whose centres lie in this part of the picture."""
        left, right = (ceil(self.left + edge * self.zoom - 0.5) for edge in (columns.start, columns.stop))
        top, bottom = (ceil(self.top + edge * self.zoom - 0.5) for edge in (rows.start, rows.stop))
        return QRect(left, top, right - left, bottom - top)

    def sampler(self, screen: QRect, size: Size) -> Sampler:
        """Labels are drawn at the screen's resolution, so the cost does not grow with the source's."""

        def picked(start: int, count: int, origin: float, limit: int) -> Array:
            return ((np.arange(start, start + count) + 0.5 - origin) / self.zoom).astype(np.intp).clip(0, limit - 1)

        rows = picked(screen.top(), screen.height(), self.top, size[0])
        columns = picked(screen.left(), screen.width(), self.left, size[1])
        first, last = columns[0], columns[-1]
        return lambda planes: planes[..., rows, first : last + 1].take(columns - first, -1)

    def resampled(self, picture: Picture, screen: QRect) -> Picture:
        if self.zoom >= _CRISP_ZOOM:
            return cv2.merge([self.sampler(screen, picture.shape[:2])(picture[..., channel]) for channel in range(3)])
        zoom = self.zoom
        while zoom < 0.4 and min(picture.shape[:2]) > 2:  # halving first keeps fine texture from shimmering
            picture, zoom = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), zoom * 2
        centre = (zoom - 1) / 2
        placing = np.array([[zoom, 0, self.left - screen.left() + centre], [0, zoom, self.top - screen.top() + centre]])
        return cv2.warpAffine(picture, placing, (screen.width(), screen.height()), borderMode=cv2.BORDER_REPLICATE)
