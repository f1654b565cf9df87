"""One side of a merge's conflict, as a picture."""

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from labelprop_core.labels.arrays import VOID, Mask, Picture
from labelprop_core.labels.classes import colour_table
from labelprop_core.project import team

from ..overlays import object_colour
from .highlight import highlight


def labelled_image(picture: Picture, view: "team.FrameView", disputed: Mask | None) -> QImage:
    """The picture under one side's labels, with its objects and the disputed pixels outlined. For any thread."""
    tinted = cv2.addWeighted(picture, 0.45, colour_table(view.classes)[view.labels], 0.55, 0)
    pixels = np.ascontiguousarray(np.where((view.labels == VOID)[..., None], picture, tinted))
    if view.objects is not None:
        borders = cv2.morphologyEx(view.objects, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) > 0
        for number in np.unique(view.objects[borders & (view.objects > 0)]).tolist():
            pixels[borders & (view.objects == number)] = object_colour(number)
    height, width = view.labels.shape
    image = QImage(pixels.data, width, height, 3 * width, QImage.Format.Format_RGB888).copy()
    if disputed is not None:
        with QPainter(image) as painter:
            painter.drawImage(0, 0, highlight(disputed))
    return image


def surroundings(disputed: Mask) -> QRectF:
    """The part of the picture, in its own shape, that shows the disputed pixels with enough to tell what they are."""
    (height, width), (left, top, across, down) = disputed.shape, cv2.boundingRect(disputed.astype(np.uint8))
    share = min(max(1.4 * across / width, 1.4 * down / height, 1 / 3), 1) if across else 1
    x = np.clip(left + (across - share * width) / 2, 0, (1 - share) * width)
    y = np.clip(top + (down - share * height) / 2, 0, (1 - share) * height)
    return QRectF(x, y, share * width, share * height)


class SideView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.image: QImage | None = None
        self._area: QRectF | None = None
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(QSize(200, 150))

    def present(self, image: QImage | None, area: QRectF | None = None) -> None:
        self.image, self._area = image, area
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.image:
            area = self._area or QRectF(self.image.rect())
            place = QRectF(QPointF(), area.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawImage(place, self.image, area)
