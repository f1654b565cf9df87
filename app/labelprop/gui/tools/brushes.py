"""Tools that are dragged like a pen."""

from typing import ClassVar

from PySide6.QtGui import QPainter, QPainterPath

from labelprop_core.labels.arrays import UNTOUCHED, VOID
from labelprop_core.paint import Point, Region, brush

from ..overlays import Draft
from ..painting import Painting
from ..viewport import Viewport
from .base import Pointer, Tool, on_screen, trace


class Brush(Tool):
    hint = "Drag to paint. On a propagated frame the labels around the stroke follow it, unless you hold {shift}."
    options: ClassVar[tuple[str, ...]] = ("size", "straight", "only_void")

    def __init__(self, painting: Painting) -> None:
        super().__init__(painting)
        self._last: Point | None = None
        self._stroke: Region | None = None
        self._first: Point = 0, 0
        self._draft_before: Draft | None = None

    @property
    def is_under_way(self) -> bool:
        return self._last is not None

    def press(self, pointer: Pointer) -> None:
        self._first = self._last = pointer.point
        self._draft_before = self.painting.draft and self.painting.draft.copy()
        self.drag(pointer)

    def drag(self, pointer: Pointer) -> None:
        if self._last is not None:
            if pointer.straight or (self.session.choices.straight and "straight" in self.options):
                self._last, self._stroke = self._first, None
                self.painting.show(self._draft_before and self._draft_before.copy())
            piece = self.covered([self._last, pointer.point])
            self._last, self._stroke = pointer.point, piece if self._stroke is None else self._stroke | piece
            self.preview(piece)

    def release(self, pointer: Pointer) -> None:
        self.drag(pointer)
        self._end(pointer.plain)

    def finish(self) -> None:
        self._end(plain=False)

    def _end(self, plain: bool) -> None:
        stroke = self._stroke
        if self.cancel() and stroke:
            self.put_down(stroke, plain)

    def cancel(self) -> bool:
        if self._last is None:
            return False
        self._last = self._stroke = self._draft_before = None
        self.painting.show(None)
        self.refresh()
        return True

    def covered(self, points: list[Point]) -> Region:
        return brush(points, self.session.choices.size / 2, self.size)

    def preview(self, piece: Region) -> None:
        self.painting.preview(piece, self.class_id, self.only_void)

    def put_down(self, stroke: Region, plain: bool) -> None:
        self.paint(stroke, grows=not plain)

    def draw(self, painter: QPainter, viewport: Viewport, pointer: Pointer | None) -> None:
        if pointer:
            radius, outline = self.session.choices.size / 2 * viewport.zoom, QPainterPath()
            outline.addEllipse(on_screen(pointer.point, viewport), radius, radius)
            trace(painter, outline)


class Eraser(Brush):
    hint = "Drag to paint void: pixels that belong to no class."
    options = ("size", "straight")
    needs_class = False

    @property
    def class_id(self) -> int:
        return VOID


class TakeBack(Brush):
    hint = "Drag over a touch-up's strokes to take them back, so that those pixels are inferred again."
    options = ("size",)
    needs_class = False

    def refresh(self) -> None:
        if not self.is_under_way:
            snapshot, index = self.session.snapshot, self.session.index
            strokes = None if snapshot.is_keyframe(index) else snapshot.strokes(index)
            self.painting.show(None if strokes is None else Draft(strokes.copy(), solid=True))

    def preview(self, piece: Region) -> None:
        self.painting.mark(piece, UNTOUCHED, solid=True)

    def put_down(self, stroke: Region, plain: bool) -> None:
        if self.session.index in self.session.snapshot.touch_ups:
            self.session.project.take_back(self.session.index, stroke)
        else:
            self.session.tell("This frame has no touch-up strokes. On a keyframe, use the eraser.")
