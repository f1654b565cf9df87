"""The panel under the canvas: playback, the frame's state, the timeline and its curve."""

from collections.abc import Mapping

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QScrollBar, QSpinBox, QVBoxLayout, QWidget

from labelprop_core.formats.labelling import FrameState

from ..session import Session
from ..theme import STATE_COLOURS, icon
from ..words import frame_range
from .controls import button, label, row, spin_box
from .error_curve import ErrorCurve
from .timeline import Timeline

_STATES = {
    FrameState.PAINTED: ("rhombus", "Keyframe"),
    FrameState.ACCEPTED: ("rhombus", "Accepted keyframe"),
    FrameState.TOUCHED_UP: ("circle", "Touched up"),
    FrameState.PROPAGATED: ("square", "Propagated"),
    FrameState.DRAFTED: ("square", "Drafted"),
    FrameState.STALE: ("square", "Stale: not yet up to date"),
    FrameState.UNLABELLED: ("square-outline", "Unlabelled"),
}


class Transport(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.timeline = Timeline(session)
        self.curve = ErrorCurve(session, self.timeline)
        self._session = session
        self._number = spin_box(0, 0)
        self._number.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self._number.setAlignment(Qt.AlignmentFlag.AlignRight)
        self._number.valueChanged.connect(session.go_to)
        self._total, self._mark, self.state, self._selection = label(name="muted"), label(), label(), label()
        self._scroll = QScrollBar(Qt.Orientation.Horizontal)
        self._scroll.valueChanged.connect(lambda start: self.timeline.show_frames(start, len(self.timeline.visible)))
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 2, 0, 0)
        self._layout.setSpacing(0)
        self._layout.addWidget(self.timeline)
        self._layout.addWidget(self.curve, 1)
        self._layout.addWidget(self._scroll)
        self.timeline.scrolled.connect(self._show_scrolling)
        session.moved.connect(self._refresh)
        session.edited.connect(self._refresh)

    def add_buttons(self, actions: Mapping[str, QAction]) -> None:
        moves = ("previous_keyframe", "previous_frame", "play", "next_frame", "next_keyframe")
        deselect = button(actions["deselect"])
        deselect.setVisible(False)
        actions["deselect"].enabledChanged.connect(deselect.setVisible)
        bar = row(
            row(*(button(actions[name]) for name in moves), spacing=0),
            row(self._number, self._total),
            row(self._mark, self.state, spacing=4),
            None,
            row(self._selection, deselect, spacing=0),
            row(*(button(actions[name], with_text=True) for name in ("accept", "reviewed", "class_curve")), spacing=2),
            margins=(6, 0, 6, 0),
            spacing=14,
        )
        bar.setMinimumWidth(1)
        self._layout.insertWidget(0, bar)

    def _show_scrolling(self) -> None:
        visible = self.timeline.visible
        with QSignalBlocker(self._scroll):
            self._scroll.setRange(0, self._session.length - len(visible))
            self._scroll.setPageStep(len(visible))
            self._scroll.setValue(visible.start)
        self._scroll.setVisible(self._scroll.maximum() > 0)

    def _refresh(self) -> None:
        session = self._session
        if not session.is_open:
            return
        index, source, state = session.index, session.project.source, session.snapshot.state(session.index)
        with QSignalBlocker(self._number):
            self._number.setMaximum(session.length - 1)
            if not self._number.hasFocus():
                self._number.setValue(index)
        name, seconds = source.name(index), source.timestamp(index)
        clock = name if seconds is None else f"{seconds // 60:.0f}:{seconds % 60:05.2f}"
        self._total.setText(f"/ {session.length - 1}    {clock}")
        shape, text = _STATES[state]
        if text != self.state.text():
            self.state.setText(text)
            self._mark.setPixmap(icon(shape, STATE_COLOURS[state]).pixmap(14))
        self._selection.setText(f"Selected: {frame_range(session.selection)}" if session.selection else "")
