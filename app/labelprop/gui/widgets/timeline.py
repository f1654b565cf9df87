"""The strip of all frames: thumbnails, what is known of each frame, cuts, the selection and the playhead."""

from collections.abc import Callable
from math import ceil, floor

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF, QWheelEvent
from PySide6.QtWidgets import QToolTip, QWidget

from labelprop_core.formats.labelling import FrameState
from labelprop_core.project import STATES

from ..overlays import object_colour
from ..session import Session
from ..theme import STATE_COLOURS
from .thumbnails import Thumbnails

_RULER, _FILM, _BAND, _MARKS = 18, 40, 16, 4
FILM_TOP, FILM_BOTTOM = _RULER, _RULER + _FILM
_TRACK = 7  # the height of the chosen object's band
_INSET = 10
_FEWEST_FRAMES = 8
# Later states are drawn over earlier ones, where many frames share a column of the screen.
_STRETCHES = (FrameState.DRAFTED, FrameState.PROPAGATED, FrameState.STALE)
_MARKERS = (FrameState.TOUCHED_UP, FrameState.ACCEPTED, FrameState.PAINTED)


class Timeline(QWidget):
    scrolled = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.visible = range(1)
        self._session = session
        self._thumbnails = Thumbnails(session)
        self._selecting_from: int | None = None
        # A feature adds what it draws here, with `fill_runs`, `columns` and `x_of`. Later ones lie on top.
        self.layers: list[Callable[[QPainter], None]] = [self._draw_film, self._draw_track, self._draw_states]
        # Each may add a few words about a frame to its tooltip. They must not hold a user's text.
        self.remarks: list[Callable[[int], str]] = []
        self.setFixedHeight(_RULER + _FILM + _BAND + _MARKS)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        session.opened.connect(self.show_all)
        session.moved.connect(self._follow_playhead)
        for signal in (session.edited, session.chosen, self._thumbnails.arrived):
            signal.connect(self._redraw)

    def x_of(self, frame: float) -> float:
        """Frame N reaches from N to N + 1."""
        return _INSET + (frame - self.visible.start) * (self.width() - 2 * _INSET) / len(self.visible)

    def position_at(self, x: float) -> float:
        return self.visible.start + (x - _INSET) * len(self.visible) / max(self.width() - 2 * _INSET, 1)

    def frame_at(self, x: float) -> int:
        return max(0, min(floor(self.position_at(x)), self._session.length - 1))

    def show_all(self) -> None:
        if self._session.is_open:
            self.show_frames(0, self._session.length)

    def show_frames(self, start: int, count: int) -> None:
        count = min(max(count, _FEWEST_FRAMES), self._session.length)
        start = max(0, min(start, self._session.length - count))
        self.visible = range(start, start + count)
        self.scrolled.emit()
        self.update()

    def zoom(self, factor: float, about: float | None = None) -> None:
        about = self._session.index + 0.5 if about is None else about
        count = (floor if factor > 1 else ceil)(len(self.visible) / factor)
        count = max(count, _FEWEST_FRAMES)
        self.show_frames(round(about - (about - self.visible.start) * count / len(self.visible)), count)

    def _redraw(self) -> None:
        self.update()

    def _follow_playhead(self) -> None:
        if self._session.is_open and (index := self._session.index) not in self.visible:
            count = len(self.visible)
            self.show_frames(index - count // 8 if index > self.visible.start else index - count * 7 // 8, count)
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        frame = self.frame_at(event.position().x())
        self._session.set_playing(False)
        self._selecting_from = frame if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else None
        if self._selecting_from is None:
            self._session.go_to(self._snapped(frame, event.position().x()))
        else:
            self._select(self._session.index, frame)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        frame = self.frame_at(np.clip(event.position().x(), _INSET, self.width() - _INSET - 0.01))
        if self._selecting_from is None:
            self._session.go_to(self._snapped(frame, event.position().x()))
        elif frame != self._selecting_from:
            self._select(self._selecting_from, frame)

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn = event.angleDelta() / 1
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier or abs(turn.x()) > abs(turn.y()):
            shift = (turn.x() + turn.y()) / 120 * max(len(self.visible) / 10, 1)
            self.show_frames(self.visible.start - round(shift), len(self.visible))
        elif turn.y():
            self.zoom(1.4 ** (turn.y() / 120), self.position_at(event.position().x()))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self._session.is_open:
            frame = self._snapped(self.frame_at(event.x()), event.x())
            remarks = filter(None, (remark(frame) for remark in self.remarks))
            about = ", ".join([f"Frame {frame}: {self._session.snapshot.state(frame)}", *remarks])
            advice = self._session.keys.spelt("{shift} and drag selects; the wheel zooms.")
            QToolTip.showText(event.globalPos(), f"{about}\n{advice}", self)
            return True
        return super().event(event)

    def _select(self, one_end: int, other_end: int) -> None:
        self._session.select(range(min(one_end, other_end), max(one_end, other_end) + 1))

    def _snapped(self, frame: int, x: float) -> int:
        """A painted frame's marker is wider than the frame, when many frames are in view."""
        snapshot = self._session.snapshot
        nearest = min((*snapshot.keyframes, *snapshot.touch_ups), key=lambda other: abs(other - frame), default=frame)
        return nearest if abs(self.x_of(nearest + 0.5) - x) <= 5 else frame

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._session.is_open:
            with QPainter(self) as painter:
                for draw in self.layers:
                    draw(painter)
                self._dim_other_parts(painter)
                self._draw_ruler(painter)
                self._draw_cuts_and_selection(painter)
                self._draw_playhead(painter)

    def _stretch(self, start: float, stop: float, top: float, height: float) -> QRectF:
        return QRectF(self.x_of(start), top, max(self.x_of(stop) - self.x_of(start), 1), height)

    def _draw_film(self, painter: QPainter) -> None:
        height, width = self._session.project.source.size
        slot = np.clip(_FILM * width / height, 30, 120)
        stride = max(1, round(slot / (self.x_of(1) - self.x_of(0))))
        indices = list(range(self.visible.start // stride * stride, self.visible.stop, stride))
        film = self._stretch(self.visible.start, self.visible.stop, _RULER, _FILM)
        painter.save()
        painter.fillRect(film, self.palette().base())
        painter.setClipRect(film)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for index, image in zip(indices, self._thumbnails.get(indices), strict=True):
            if image:
                place = self._stretch(index, index + stride, _RULER, _FILM).adjusted(0, 0, -1, 0)
                crop = QRectF(QPointF(), place.size().scaled(image.size(), Qt.AspectRatioMode.KeepAspectRatio))
                crop.moveCenter(QRectF(image.rect()).center())
                painter.drawImage(place, image, crop)
        painter.restore()

    def columns(self, frames: np.ndarray) -> list[float]:
        """The middle of each frame, once for each column of the screen."""
        inside = frames[(frames >= self.visible.start) & (frames < self.visible.stop)]
        return np.unique(np.rint(self.x_of(inside + 0.5))).tolist()

    def fill_runs(self, painter: QPainter, marked: np.ndarray, top: float, height: float, colour: str) -> None:
        """Draw a band along the frames that are `marked`, which has an entry for each visible one."""
        if not marked.any():
            return
        group = max(1, len(self.visible) // self.width())
        any_marked = np.logical_or.reduceat(marked, np.arange(0, len(marked), group))
        edges = np.flatnonzero(np.diff(any_marked, prepend=False, append=False)) * group
        for start, stop in (np.minimum(edges, len(marked)) + self.visible.start).reshape(-1, 2).tolist():
            painter.fillRect(self._stretch(start, stop, top, height), QColor(colour))

    def _draw_track(self, painter: QPainter) -> None:
        """The frames that show the chosen object."""
        if track := self._session.track:
            visible, top = self.visible, _RULER + _FILM - _TRACK
            painter.fillRect(self._stretch(visible.start, visible.stop, top - 2, _TRACK + 2), self.palette().window())
            shown = np.isin(np.arange(visible.start, visible.stop), track.frames)
            self.fill_runs(painter, shown, top, _TRACK, QColor(*object_colour(track.number)).name())

    def _draw_states(self, painter: QPainter) -> None:
        snapshot, visible, top = self._session.snapshot, self.visible, _RULER + _FILM
        states = snapshot.states()[visible.start : visible.stop]
        painter.fillRect(self._stretch(visible.start, visible.stop, top + 4, _BAND - 8), self.palette().button())
        for state in (*_STRETCHES, *_MARKERS):
            self.fill_runs(painter, states == STATES.index(state), top + 4, _BAND - 8, STATE_COLOURS[state])
        reviewed = np.isin(np.arange(visible.start, visible.stop), list(snapshot.reviewed))
        self.fill_runs(painter, reviewed, top + _BAND - 1, _MARKS, STATE_COLOURS[FrameState.ACCEPTED])
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(self.palette().window().color(), 1))
        for state in _MARKERS:
            painter.setBrush(QColor(STATE_COLOURS[state]))
            # A touch-up of a frame that is stale or unlabelled is still the annotator's paint.
            marked = snapshot.touch_ups if state is FrameState.TOUCHED_UP else None
            frames = np.flatnonzero(states == STATES.index(state)) + visible.start if marked is None else marked
            for x in self.columns(np.asarray(frames, int)):
                middle = QPointF(x, top + _BAND / 2)
                if state is FrameState.TOUCHED_UP:
                    painter.drawEllipse(middle, 5, 5)
                else:
                    painter.drawPolygon(QPolygonF([middle + QPointF(*to) for to in ((0, -8), (7, 0), (0, 8), (-7, 0))]))

    def _dim_other_parts(self, painter: QPainter) -> None:
        if (part := self._session.snapshot.contents.part) and part.frames:
            veil = self.palette().window().color()
            veil.setAlpha(175)
            for start, stop in ((self.visible.start, part.frames[0]), (part.frames[1] + 1, self.visible.stop)):
                if start < stop:
                    painter.fillRect(self._stretch(start, stop, _RULER, self.height()), veil)

    def _draw_ruler(self, painter: QPainter) -> None:
        room = (self.fontMetrics().horizontalAdvance(str(self.visible.stop)) + 36) / (self.x_of(1) - self.x_of(0))
        step = next(step for power in range(12) for lead in (1, 2, 5) if (step := lead * 10**power) >= room)
        painter.setPen(self.palette().placeholderText().color())
        for frame in range(ceil(self.visible.start / step) * step, self.visible.stop, step):
            painter.drawText(
                QRectF(self.x_of(frame + 0.5) - 40, 0, 80, _RULER), Qt.AlignmentFlag.AlignCenter, str(frame)
            )

    def _draw_cuts_and_selection(self, painter: QPainter) -> None:
        painter.setPen(QPen(QColor("#ff4d5e"), 2.5))
        for x in self.columns(np.array(sorted(self._session.snapshot.cuts), float) - 0.5 + 1e-6):
            painter.drawLine(QPointF(x, _RULER - 4), QPointF(x, self.height()))
        if selection := self._session.selection:
            colour = self.palette().highlight().color()
            painter.setPen(QPen(colour, 2))
            colour.setAlpha(80)
            painter.setBrush(colour)
            painter.drawRect(self._stretch(selection.start, selection.stop, 1, self.height() - 2))

    def _draw_playhead(self, painter: QPainter) -> None:
        text, x = str(self._session.index), self.x_of(self._session.index + 0.5)
        painter.setPen(QPen(self.palette().text().color(), 2))
        painter.drawLine(QPointF(x, _RULER), QPointF(x, _RULER + _FILM))
        width = self.fontMetrics().horizontalAdvance(text) + 12
        flag = QRectF(x - width / 2, 1, width, _RULER - 1)
        painter.setBrush(self.palette().text())
        painter.drawRoundedRect(flag.adjusted(1, 1, -1, -1), 3, 3)
        painter.setPen(self.palette().window().color())
        painter.drawText(flag, Qt.AlignmentFlag.AlignCenter, text)
