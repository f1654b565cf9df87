"""What a tool is."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF

from labelprop_core.features.models import ModelSpec
from labelprop_core.paint import Point, Region

from ..painting import Ink, Painting
from ..viewport import Viewport

GRIP = 7  # how near to a handle takes hold of it, in screen pixels


@dataclass(frozen=True)
class Pointer:
    point: Point
    zoom: float = 1.0
    secondary: bool = False  # the right button
    plain: bool = False  # Shift is down: a brush paints only what it covers
    straight: bool = False  # Ctrl is down: a brush draws a line from where it was pressed

    def is_near(self, point: Point, screen_pixels: float) -> bool:
        return abs(complex(*self.point) - complex(*point)) * self.zoom <= screen_pixels


class Tool:
    """Turns the pointer's moves into edits. The toolbox calls `drag` and `release` only after `press`."""

    hint: ClassVar[str]  # keys are named as `Keymap.spelt` takes them
    options: ClassVar[tuple[str, ...]] = ("only_void",)  # the fields of `Choices` that it reads
    needs_class: ClassVar[bool] = True
    model: ClassVar[ModelSpec | None] = None

    def __init__(self, painting: Painting) -> None:
        self.painting, self.session = painting, painting.session

    def refresh(self) -> None:
        """The tool was picked up, or the frame or a choice has changed."""

    def press(self, pointer: Pointer) -> None: ...

    def drag(self, pointer: Pointer) -> None: ...

    def release(self, pointer: Pointer) -> None: ...

    def finish(self) -> None:
        """Put down whatever is half done."""

    def cancel(self) -> bool:
        """Drop whatever is half done, and say whether there was anything."""
        return False

    def step_back(self) -> bool:
        """Take back the last click of something half done, and say whether there was one."""
        return self.cancel()

    def put_away(self) -> None:
        """Another tool was picked up, or the project is closed."""

    def draw(self, painter: QPainter, viewport: Viewport, pointer: Pointer | None) -> None:
        """Draw cursors and handles, in the widget's coordinates."""

    @property
    def is_under_way(self) -> bool:
        """Whether something is half done."""
        return False

    @property
    def takes_right_click(self) -> bool:
        """Otherwise a right click lists the classes."""
        return False

    @property
    def class_id(self) -> int:
        return self.session.choices.class_id

    @property
    def only_void(self) -> bool:
        return self.session.choices.only_void and "only_void" in self.options

    @property
    def ink(self) -> Ink:
        choices = self.session.choices
        number = choices.number if self.class_id == choices.class_id else 0
        return Ink(self.class_id, number, self.only_void, choices.replace and "replace" in self.options)

    @property
    def size(self) -> tuple[int, int]:
        return self.session.project.source.size

    def is_inside(self, point: Point) -> bool:
        return 0 <= point[0] < self.size[0] and 0 <= point[1] < self.size[1]

    def paint(self, region: Region, grows: bool = False) -> None:
        self.painting.paint(region, self.session.index, self.ink, grows)


def on_screen(point: Point, viewport: Viewport) -> QPointF:
    return viewport.to_widget(QPointF(point[1], point[0]))


def closed_path(corners: Iterable[Point], viewport: Viewport) -> QPainterPath:
    path = QPainterPath()
    path.addPolygon(QPolygonF([on_screen(corner, viewport) for corner in corners]))
    path.closeSubpath()
    return path


def trace(painter: QPainter, path: QPainterPath) -> None:
    """A line that shows on dark and on bright pictures."""
    painter.strokePath(path, QPen(QColor(0, 0, 0, 170), 3))
    painter.strokePath(path, QPen(QColor(Qt.GlobalColor.white), 1.2))
