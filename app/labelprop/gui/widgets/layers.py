"""The canvas's two images, kept at the screen's resolution and drawn again only where they are out of date."""

import numpy as np
from PySide6.QtCore import QRect, QSize
from PySide6.QtGui import QImage, QPainter

from labelprop_core.labels.arrays import VOID, Mask
from labelprop_core.review import changed_pixels

from ..frames import Frame
from ..overlays import ObjectMarks, Overlay, OverlayPainter, Pixels, Scene, adjusted
from ..painting import Box, Painting
from ..session import Session
from ..viewport import Viewport


class Layers:
    def __init__(self, session: Session, painting: Painting) -> None:
        self._session, self._painting = session, painting
        self._backdrop = QImage()
        self._overlay: Pixels = np.zeros((0, 0), np.uint32)
        self._colours: OverlayPainter | None = None
        self._frame: Frame | None = None
        self._colours_key: object = None
        self._backdrop_key: object = None
        self._overlay_key: object = None
        self._outdated: list[Box] = []
        self._has_labels = False
        self._changed: Mask | None = None
        self._changed_key: object = None

    def outdate(self, box: Box | None) -> None:
        if box is None:
            self._overlay_key = None
        else:
            self._outdated.append(box)

    def draw(self, painter: QPainter, viewport: Viewport, widget: QSize, pixel_ratio: float) -> None:
        frame, view = self._session.shown, viewport.on_device(pixel_ratio)
        assert frame
        height, width = frame.labels.shape
        screen = view.covered(range(height), range(width)) & QRect(0, 0, *(widget * pixel_ratio).toTuple())
        if screen.isEmpty():
            return
        self._update_backdrop(frame, view, screen)
        self._update_overlay(frame, view, screen)
        self._frame = frame  # keeps the picture alive, so that its id stays its own
        overlay = QImage(self._overlay.data, screen.width(), screen.height(), QImage.Format.Format_ARGB32_Premultiplied)
        painter.save()
        painter.scale(1 / pixel_ratio, 1 / pixel_ratio)
        for image in (self._backdrop, overlay):
            painter.drawImage(screen.topLeft(), image)
        painter.restore()

    def _update_backdrop(self, frame: Frame, view: Viewport, screen: QRect) -> None:
        look = self._session.look
        key = id(frame.picture), view, screen, look.brightness, look.gamma, look.greys_the_picture
        if key != self._backdrop_key:
            picture = adjusted(view.resampled(frame.picture, screen), look)
            image = QImage(
                picture.data, screen.width(), screen.height(), picture.strides[0], QImage.Format.Format_RGB888
            )
            self._backdrop, self._backdrop_key = image.convertToFormat(QImage.Format.Format_RGB32), key

    def _update_changes(self, frame: Frame) -> None:
        snapshot, last = self._session.snapshot, frame.index - 1
        key = frame, snapshot.contents.paint.get(last), snapshot.contents.results.get(last)
        if self._session.look.overlay is not Overlay.CHANGES:
            self._changed = self._changed_key = None
        elif key != self._changed_key:
            earlier = max(last, 0)
            self._changed = changed_pixels(frame.result, snapshot.labels(earlier), snapshot.objects(earlier))
            self._changed_key = key

    def _update_overlay(self, frame: Frame, view: Viewport, screen: QRect) -> None:
        session, snapshot = self._session, self._session.snapshot
        marks = ObjectMarks(snapshot.hidden_objects, session.number_to_paint)
        colours_key = session.look, snapshot.classes, snapshot.hidden, session.choices.class_id, marks
        if self._colours is None or colours_key != self._colours_key:
            self._colours, self._colours_key = OverlayPainter(*colours_key), colours_key
        colours = self._colours

        if frame is not self._frame:
            self._has_labels = bool(frame.labels.min() != VOID)
        self._update_changes(frame)
        draft = self._painting.draft
        has_labels = self._has_labels or bool(draft and not draft.solid)
        scene = Scene(frame.result, draft, self._painting.regions, self._changed, has_labels)

        def painted(part: QRect) -> Pixels:
            return colours.paint(scene, view.sampler(part, frame.labels.shape), part.top() + part.left())

        key, boxes, self._outdated = (frame, view, screen, colours, has_labels, self._changed_key), self._outdated, []
        if key != self._overlay_key:
            self._overlay, self._overlay_key = np.ascontiguousarray(painted(screen)), key
            return
        part = QRect()
        for rows, columns in boxes:
            part |= view.covered(range(rows.start, rows.stop), range(columns.start, columns.stop))
        # A border depends on the pixels beside it, so more is worked out than is kept.
        kept, worked = (part.adjusted(-margin, -margin, margin, margin) & screen for margin in (1, 2))
        if not (part.isEmpty() or kept.isEmpty()):
            self._overlay[_slices(kept, screen)] = painted(worked)[_slices(kept, worked)]


def _slices(part: QRect, whole: QRect) -> Box:
    part = part.translated(-whole.topLeft())
    return slice(part.top(), part.bottom() + 1), slice(part.left(), part.right() + 1)
