"""The picture with its overlay, which the annotator zooms, pans and paints on."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QEnterEvent,
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

from ..painting import Box
from ..session import Session
from ..tools.base import Pointer
from ..tools.toolbox import Toolbox
from ..viewport import Viewport
from .doubt_marker import DoubtMarker
from .layers import Layers
from .object_tags import ObjectTags

Button, Key, Modifier = Qt.MouseButton, Qt.Key, Qt.KeyboardModifier
_MARGIN = 0.015  # of the picture, so that its edges can be painted from outside


class Canvas(QWidget):
    hovered = Signal()
    escaped = Signal()  # Escape, with no gesture to drop
    chooser_wanted = Signal()

    def __init__(self, session: Session, toolbox: Toolbox) -> None:
        super().__init__()
        self.viewport = Viewport()
        self._session, self._toolbox = session, toolbox
        self._layers = Layers(session, toolbox.painting)
        self.tags = ObjectTags(session)
        self._fitted = True
        self.doubt = DoubtMarker(session)
        # Drawn over the overlay in this order, in the widget's coordinates.
        self.decorations: list[Callable[[QPainter, Viewport], None]] = [self.doubt.draw, self.tags.draw]
        self._wants_pixel: Callable[[tuple[int, int]], object] | None = None
        self._was_pressed = False  # since the pointer came in
        self.mouse: QPointF | None = None
        self._space_is_down = False
        self._held_button: Qt.MouseButton | None = None
        self._panning = False
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setMinimumSize(320, 200)
        self._show_cursor()
        session.opened.connect(self.show_whole)
        session.opened.connect(self._drop_request)
        session.pointed_at.connect(self._zoom_to)
        for signal in (session.shown_changed, session.chosen, session.edited, self.doubt.changed):
            signal.connect(self._redraw)
        toolbox.painting.changed.connect(self._redraw_draft)

    @property
    def pixel(self) -> tuple[int, int] | None:
        """The (row, column) under the cursor."""
        if self.mouse is None or not self._session.is_open:
            return None
        point = self._pointer(self.mouse).point
        return (int(point[0]), int(point[1])) if self._toolbox.tool.is_inside(point) else None

    def click(self, position: QPointF) -> None:
        """Use the tool in hand at a point of the widget."""
        with self._session.guarded():
            self._press(self._pointer(position))
            self._toolbox.release(self._pointer(position))
        self.update()

    def with_pixel(self, prompt: str, then: Callable[[tuple[int, int]], object]) -> None:
        """Call `then` with the (row, column) under the cursor or, if that is not on the picture, of the next click."""
        if self.pixel:
            then(self.pixel)
        else:
            self._wants_pixel = then
            self._show_cursor()
            self._session.tell(f"{prompt} Esc cancels.")

    def _drop_request(self) -> bool:
        """Returns whether a click was being waited for."""
        waited, self._wants_pixel = self._wants_pixel is not None, None
        self._show_cursor()
        return waited

    def _press(self, pointer: Pointer, pick_class: bool = False) -> None:
        if self._session.can_edit or pick_class:
            self._toolbox.press(pointer, pick_class)
        elif not pointer.secondary:
            self._session.project.document.check_writable()

    def show_whole(self) -> None:
        self.doubt.clear()
        self.fit()

    def fit(self) -> None:
        if self._session.is_open:
            height, width = self._session.project.source.size
            area = QRectF(0, 0, width, height).adjusted(*(_MARGIN * side for side in (-width, -height, width, height)))
            self._look_through(Viewport.showing(area, QSizeF(self.size())), fitted=True)

    def zoom(self, factor: float) -> None:
        self._look_through(self.viewport.zoomed(factor, self.mouse or QRectF(self.rect()).center()))

    def _zoom_to(self, area: QRectF) -> None:
        """Show an area with enough around it to tell what it is. An empty area stands for the whole picture."""
        height, width = self._session.project.source.size
        around = QRectF(0, 0, max(area.width() * 1.5, width / 3), max(area.height() * 1.5, height / 3))
        around.moveCenter(area.center())
        if area.isEmpty() or around.width() > width or around.height() > height:
            self.fit()
        else:
            room = QSizeF(self.size())
            self._look_through(Viewport.showing(around, room).filling((height, width), room))

    def _look_through(self, viewport: Viewport, fitted: bool = False) -> None:
        self.viewport, self._fitted = viewport, fitted
        self._redraw()

    def _redraw(self) -> None:
        self.update()
        self.hovered.emit()

    def _redraw_draft(self, box: Box | None) -> None:
        self._layers.outdate(box)
        self.update()

    def _pointer(self, position: QPointF, event: QMouseEvent | None = None) -> Pointer:
        point = self.viewport.to_picture(position)
        held = event.modifiers() if event else Modifier.NoModifier
        plain, straight = bool(held & Modifier.ShiftModifier), bool(held & Modifier.ControlModifier)
        secondary = self._held_button == Button.RightButton
        return Pointer((point.y(), point.x()), self.viewport.zoom, secondary, plain, straight)

    def _show_cursor(self) -> None:
        hand = Qt.CursorShape.ClosedHandCursor if self._panning else Qt.CursorShape.OpenHandCursor
        pointer = Qt.CursorShape.PointingHandCursor if self._wants_pixel else Qt.CursorShape.CrossCursor
        self.setCursor(hand if self._panning or self._space_is_down else pointer)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().dark())
            if self._session.shown:
                self._layers.draw(painter, self.viewport, self.size(), self.devicePixelRatioF())
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                for draw in self.decorations:
                    draw(painter, self.viewport)
                paints = self._session.can_edit and not (self._space_is_down or self._wants_pixel)
                pointer = self._pointer(self.mouse) if paints and self.mouse is not None else None
                self._toolbox.tool.draw(painter, self.viewport, pointer)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._fitted:
            self.fit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._held_button is not None and event.buttons() & self._held_button & ~event.button():
            return
        self._held_button, self.mouse, self._was_pressed = event.button(), event.position(), True
        self._panning = self._space_is_down or event.button() == Button.MiddleButton
        self._show_cursor()
        if not (self._panning or self._wants_pixel) and event.button() in (Button.LeftButton, Button.RightButton):
            with self._session.guarded():
                pick_class = bool(event.modifiers() & Modifier.ControlModifier)
                self._press(self._pointer(event.position(), event), pick_class)
        self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._was_pressed:  # or else the first click closed a message or a list that lay here
            self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        earlier, self.mouse = self.mouse, event.position()
        if self._panning and earlier is not None:
            self._look_through(self.viewport.moved(event.position() - earlier))
        else:
            with self._session.guarded():
                self._toolbox.drag(self._pointer(event.position(), event))
            self._redraw()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == self._held_button:
            asks = event.button() == Button.RightButton and not (self._panning or self._toolbox.is_pressed)
            answers = self._wants_pixel if event.button() == Button.LeftButton and not self._panning else None
            with self._session.guarded():
                self._toolbox.release(self._pointer(event.position(), event))
                if answers and self.pixel:
                    self._drop_request()
                    answers(self.pixel)
            self._held_button, self._panning = None, False
            self._show_cursor()
            self.update()
            if asks:
                with self._session.guarded():
                    self.chooser_wanted.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._look_through(self.viewport.zoomed(1.2 ** (event.angleDelta().y() / 120), event.position()))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.zoom(1 + event.value())
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        with self._session.guarded():
            if event.key() == Key.Key_Space:
                self._space_is_down = True
            elif event.key() in (Key.Key_Return, Key.Key_Enter):
                self._toolbox.finish()
            elif event.key() == Key.Key_Backspace:
                self._toolbox.step_back()
            elif event.key() == Key.Key_Escape and not (self._drop_request() or self._toolbox.cancel()):
                self.escaped.emit()
        self._show_cursor()
        self.update()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Key.Key_Space and not event.isAutoRepeat():
            self._space_is_down = False
            self._show_cursor()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._space_is_down = False
        self._show_cursor()

    def enterEvent(self, event: QEnterEvent) -> None:
        self.mouse = event.position()
        if not isinstance(QApplication.focusWidget(), QLineEdit):  # the next name would run as shortcuts
            self.setFocus()

    def leaveEvent(self, event: QEvent) -> None:
        self.mouse, self._was_pressed = None, False
        self._redraw()
