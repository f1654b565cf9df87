"""The expected error of every frame, drawn under the timeline on the same scale."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QColor, QMouseEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from ..session import Session
from .controls import label
from .timeline import Timeline

_COLOUR = QColor("#f0863a")


class ErrorCurve(QWidget):
    def __init__(self, session: Session, timeline: Timeline) -> None:
        super().__init__()
        self._session, self._timeline = session, timeline
        self._view = pg.GraphicsView(background=None)
        self._view.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._view.setStyleSheet("background: transparent")
        self._view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._box = pg.ViewBox(enableMenu=False, enableMouse=False, defaultPadding=0)
        self._view.setCentralItem(self._box)
        fill = QColor(_COLOUR)
        fill.setAlpha(70)
        self.curve = pg.PlotCurveItem(pen=pg.mkPen(_COLOUR), fillLevel=0, brush=fill, antialias=True)
        self._playhead = pg.InfiniteLine(pen=pg.mkPen("#8a919e"))
        self._box.addItem(self.curve)
        self._box.addItem(self._playhead, ignoreBounds=True)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 2)
        layout.addWidget(self._view)
        self._caption = label(name="muted")
        self._caption.setParent(self)
        self._caption.move(26, 0)
        self.setMinimumHeight(46)
        self._soon = QTimer(self, singleShot=True, interval=150)  # a propagation edits many times a second
        self._soon.timeout.connect(self._refresh)
        for signal in (session.edited, session.chosen):
            signal.connect(self._refresh_soon)
        timeline.scrolled.connect(self._refresh)
        session.moved.connect(self._move_playhead)
        self._refresh()

    def sizeHint(self) -> QSize:
        return self.minimumSize()

    def _refresh_soon(self) -> None:
        if not self._soon.isActive():
            self._soon.start()

    def _refresh(self) -> None:
        session, timeline = self._session, self._timeline
        if not session.is_open:
            return
        class_id = session.choices.class_id if session.choices.curve_follows_class else None
        errors = np.nan_to_num(session.snapshot.error_curve(class_id)[timeline.visible.start : timeline.visible.stop])
        starts = np.arange(0, len(errors), max(1, len(errors) // 600))  # the worst of each few, on a long video
        self.curve.setData(starts + timeline.visible.start + 0.5, np.maximum.reduceat(errors, starts))
        highest = float(errors.max())
        ends = timeline.position_at(0), timeline.position_at(timeline.width())
        self._box.setRange(xRange=ends, yRange=(0, max(highest, 0.001) * 1.5))
        of_class = "" if class_id is None else f" of “{session.class_name(class_id)}”"
        self._caption.setText(f"Expected error{of_class}" + f", up to {highest:.1%} of a frame" * (highest > 0))
        self._caption.adjustSize()
        self._move_playhead()

    def _move_playhead(self) -> None:
        if self._session.is_open:
            self._playhead.setValue(self._session.index + 0.5)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._refresh_soon()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._timeline.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._timeline.mouseMoveEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._timeline.wheelEvent(event)
