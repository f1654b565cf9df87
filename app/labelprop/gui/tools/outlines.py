"""Tools that paint the inside of an outline."""

from PySide6.QtGui import QPainter, QPainterPath

from labelprop_core.paint import Point, polygon

from ..painting import Painting
from ..viewport import Viewport
from .base import GRIP, Pointer, Tool, closed_path, on_screen, trace


class Lasso(Tool):
    hint = "Drag around a region, and let go to paint it."

    def __init__(self, painting: Painting) -> None:
        super().__init__(painting)
        self._corners: list[Point] = []

    @property
    def is_under_way(self) -> bool:
        return bool(self._corners)

    def press(self, pointer: Pointer) -> None:
        self._corners.append(pointer.point)

    def drag(self, pointer: Pointer) -> None:
        if self._corners:
            self._corners.append(pointer.point)

    def release(self, pointer: Pointer) -> None:
        self.finish()

    def finish(self) -> None:
        corners, self._corners = self._corners, []
        if len(corners) >= 3:
            self.paint(polygon(corners, self.size))

    def cancel(self) -> bool:
        corners, self._corners = self._corners, []
        return bool(corners)

    def draw(self, painter: QPainter, viewport: Viewport, pointer: Pointer | None) -> None:
        if self._corners:
            trace(painter, closed_path([*self._corners, *([pointer.point] if pointer else [])], viewport))


class Polygon(Lasso):
    hint = (
        "Click the corners, or drag one. Enter, a right click or the first corner closes it; Backspace takes one back."
    )

    def __init__(self, painting: Painting) -> None:
        super().__init__(painting)
        self._held: int | None = None
        self._closes = False

    @property
    def takes_right_click(self) -> bool:
        return self.is_under_way

    def press(self, pointer: Pointer) -> None:
        if pointer.secondary:
            self._held, self._closes = None, True
            return
        near = [place for place, corner in enumerate(self._corners) if pointer.is_near(corner, GRIP)]
        # A click on the last corner is the second half of a double click.
        self._closes = len(self._corners) >= 3 and not {0, len(self._corners) - 1}.isdisjoint(near)
        if not near:
            self._corners.append(pointer.point)
        self._held = near[0] if near else len(self._corners) - 1

    def drag(self, pointer: Pointer) -> None:
        if self._held is not None and self._held < len(self._corners):
            self._closes = self._closes and pointer.is_near(self._corners[self._held], GRIP)
            if not self._closes:
                self._corners[self._held] = pointer.point

    def release(self, pointer: Pointer) -> None:
        self._held = None
        if self._closes:
            self.finish()

    def step_back(self) -> bool:
        return bool(self._corners and self._corners.pop())

    def draw(self, painter: QPainter, viewport: Viewport, pointer: Pointer | None) -> None:
        super().draw(painter, viewport, pointer)
        handles = QPainterPath()
        for place, corner in enumerate(self._corners):
            radius = 3 if place else GRIP - 1
            handles.addEllipse(on_screen(corner, viewport), radius, radius)
        trace(painter, handles)
