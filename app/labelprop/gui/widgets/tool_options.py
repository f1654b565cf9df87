"""The strip above the canvas: the tool in hand, its class and its options."""

from math import exp, log

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QWidget

from ..commands.editing import MAX_BRUSH
from ..overlays import object_colour
from ..session import Session
from ..theme import swatch
from ..tools import TOOLS
from .controls import check_box, label, number, row, slider, tooltip

_NAME_WIDTH = 340
_STEPS = 20  # of a slider for each e-fold, so that small sizes get as much room as large ones


class ToolOptions(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._title, self._swatch, self._class = label(), label(), label()
        self._title.setStyleSheet("font-weight: 600")
        self._paints_with = row(self._swatch, self._class)
        self._options = {
            "size": self._amount("Size", "size", 1, MAX_BRUSH, " px"),
            "tolerance": self._amount("Tolerance", "tolerance", 1, 128),
            "spacing": self._amount("Superpixels", "spacing", 6, 200, " px"),
            "straight": check_box(
                session, "Straight", lambda: session.choices.straight, lambda on: session.choose(straight=on)
            ),
            "only_void": check_box(
                session, "Only over void", lambda: session.choices.only_void, lambda on: session.choose(only_void=on)
            ),
            "replace": check_box(
                session, "Replace its mask", lambda: session.choices.replace, lambda on: session.choose(replace=on)
            ),
        }
        self._options["replace"].setToolTip("The selection becomes all that this frame shows of the object.")
        layout = QHBoxLayout(self)
        layout.setContentsMargins(10, 0, 8, 0)
        layout.setSpacing(16)
        layout.setSizeConstraint(QHBoxLayout.SizeConstraint.SetNoConstraint)
        for part in (self._title, self._paints_with, *self._options.values()):
            layout.addWidget(part)
        layout.addStretch()
        self.setFixedHeight(self.fontMetrics().height() + 18)
        self.setMinimumWidth(1)
        session.chosen.connect(self._refresh)
        session.edited.connect(self._refresh)

    def _amount(self, title: str, choice: str, low: int, high: int, suffix: str = "") -> QWidget:
        session = self._session

        bar = slider(
            session,
            round(log(low) * _STEPS),
            round(log(high) * _STEPS),
            lambda: log(getattr(session.choices, choice)) * _STEPS,
            lambda position: session.choose(**{choice: max(low, min(round(exp(position / _STEPS)), high))}),
        )
        bar.setMaximumWidth(110)
        option = row(label(title, "muted"), bar, number(session, choice, low, high, suffix))
        option.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Preferred)
        return option

    def _refresh(self) -> None:
        session = self._session
        entry, class_id = TOOLS[session.choices.tool], session.choices.class_id
        self._title.setText(entry.title)
        for name, option in self._options.items():
            option.setVisible(name in entry.tool.options and (name != "replace" or session.choices.number > 0))
        self._paints_with.setVisible(entry.tool.needs_class)
        if session.is_open:
            name, colour = session.class_name(class_id), session.label_class(class_id).colour
            if number := session.choices.number:
                name = f"{name}: a new object" if number < 0 else session.object_name(number)
                colour = colour if number < 0 else object_colour(number)
            elif class_id in session.snapshot.object_classes:
                name += ": no object"
            self._class.setText(self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, _NAME_WIDTH))
            self._class.setToolTip(tooltip(name))
            self._swatch.setPixmap(swatch(colour).pixmap(14))
