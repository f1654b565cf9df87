"""Dragging the outline of a labelled region."""

import numpy as np
from PySide6.QtGui import QPainter, QPainterPath

from labelprop_core.labels.arrays import VOID
from labelprop_core.paint import Point, connected_region
from labelprop_core.paint.clean_up import like_nearest
from labelprop_core.paint.outline import Grip, Outline
from labelprop_core.project import Correction

from ..frames import Frame
from ..painting import Ink, Painting
from ..viewport import Viewport
from .base import GRIP, Pointer, Tool, closed_path, on_screen, trace

_TOLERANCE = 2.5  # screen pixels, so that zooming in gives more corners


class Reshape(Tool):
    hint = "Click a region, and drag a corner or a side of its outline. Zoom in and click again for more corners."
    options = ()
    needs_class = False

    def __init__(self, painting: Painting) -> None:
        super().__init__(painting)
        self.outline: Outline | None = None
        self._frame: Frame | None = None  # from which the outline was traced
        self._owner = VOID, 0  # the region's class and object
        self._grip: Grip | None = None
        self._from = self._to = 0.0, 0.0

    @property
    def is_under_way(self) -> bool:
        return self._grip is not None

    def refresh(self) -> None:
        """After an edit or an undo, trace what has become of the region."""
        frame, earlier, outline = self.session.shown, self._frame, self.outline
        if not (frame and earlier and outline) or earlier.index != self.session.index:
            self.put_away()
        elif frame is not earlier and frame.index == earlier.index and not self._grip:
            region = outline.region
            kept = region.mask & (frame.labels[region.box] == self._owner[0])
            if frame.objects is not None:
                kept &= frame.objects[region.box] == self._owner[1]
            self.put_away()
            if len(pixels := np.argwhere(kept)):
                row, column = pixels[len(pixels) // 2].tolist()
                self._trace(frame, (region.top + row, region.left + column), outline.tolerance)

    def press(self, pointer: Pointer) -> None:
        self._from = self._to = pointer.point
        self._grip = self.outline.grip(pointer.point, GRIP / pointer.zoom) if self.outline else None
        if not self._grip and self.is_inside(pointer.point):
            self._trace(self.session.frames.now(), pointer.point, max(_TOLERANCE / pointer.zoom, 0.75))
            self._grip = self.outline.grip(pointer.point, GRIP / pointer.zoom) if self.outline else None

    def drag(self, pointer: Pointer) -> None:
        if self._to != self._from or not pointer.is_near(self._from, 2):  # a click may tremble
            self._to = pointer.point

    def release(self, pointer: Pointer) -> None:
        self.drag(pointer)
        self.finish()

    def finish(self) -> None:
        grip, self._grip = self._grip, None
        if not (grip and self.outline) or self._to == self._from:
            return
        session, (gained, lost) = self.session, self.outline.dragged(grip, self._to, self.size)
        frame, was = session.frames.now(), self.outline.region.whole(self.size)
        labels, objects = frame.labels.copy(), np.zeros_like(frame.labels)
        if frame.objects is not None:  # found objects have no number to paint with, and are inferred again
            objects = frame.objects * np.isin(frame.objects, list(session.snapshot.layout.painted_objects))
        if was.all():
            labels[:], objects[:] = VOID, 0
        else:
            like_nearest(was, [labels, objects])

        def edit(number: int) -> Correction | None:
            labels[gained.box][gained.mask], objects[gained.box][gained.mask] = class_id, number
            self._owner = class_id, number
            return session.project.paint_labels(frame.index, gained | lost, labels, objects)

        class_id, number = self._owner
        if gained or lost:
            self.painting.put_down(Ink(class_id, number), edit)

    def cancel(self) -> bool:
        if self._grip:
            return self.step_back()
        had_outline = self.outline is not None
        self.put_away()
        return had_outline

    def step_back(self) -> bool:
        grip, self._grip = self._grip, None
        return grip is not None

    def put_away(self) -> None:
        self.outline = self._frame = self._grip = None

    def draw(self, painter: QPainter, viewport: Viewport, pointer: Pointer | None) -> None:
        handles = QPainterPath()
        for place, ring in enumerate(self.outline.rings if self.outline else ()):
            if self._grip and self._grip.place == place and self._to != self._from:
                ring = np.vstack([self._to, self._grip.ring[1:]])
            corners = [(row, column) for row, column in ring.tolist()]
            trace(painter, closed_path(corners, viewport))
            for corner in corners:
                handles.addEllipse(on_screen(corner, viewport), 2.5, 2.5)
        trace(painter, handles)

    def _trace(self, frame: Frame, point: Point, tolerance: float) -> None:
        pixel = int(point[0]), int(point[1])
        self._owner = int(frame.labels[pixel]), 0 if frame.objects is None else int(frame.objects[pixel])
        self.outline, self._frame = Outline.of(connected_region(frame.like(point), point), tolerance), frame
