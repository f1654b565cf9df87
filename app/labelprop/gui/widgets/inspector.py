"""The panel that sets the overlay, with its legend and the chart of the pixel under the cursor."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QFormLayout, QSlider, QWidget

from ..overlays import Overlay, colour_scale
from ..session import Session
from .controls import check_box, drop_down, row, slider


class Legend(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setFixedHeight(self.fontMetrics().height() + 12)

    def paintEvent(self, event: QPaintEvent) -> None:
        session, look = self._session, self._session.look
        if not look.needs_probabilities or not session.is_open:
            return
        meaning = {
            Overlay.PROBABILITY: session.class_name(session.choices.class_id),
            Overlay.CONFIDENCE: "chance of being right",
            Overlay.ENTROPY: "spread over classes",
            Overlay.DOUBTFUL: f"confidence below {look.threshold:.2f}",
        }[look.overlay]
        colours, bar = colour_scale(look.overlay).tobytes(), QRect(0, 0, self.width(), 10)
        with QPainter(self) as painter:
            painter.drawImage(bar, QImage(colours, 256, 1, QImage.Format.Format_RGB888))
            if look.overlay is Overlay.DOUBTFUL:
                painter.fillRect(bar.adjusted(round(look.threshold * bar.width()), 0, 0, 0), self.palette().button())
            painter.setPen(self.palette().placeholderText().color())
            meaning = self.fontMetrics().elidedText(meaning, Qt.TextElideMode.ElideRight, self.width() - 40)
            sides = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignHCenter, Qt.AlignmentFlag.AlignRight
            for side, text in zip(sides, ("0", meaning, "1"), strict=True):
                painter.drawText(self.rect(), side | Qt.AlignmentFlag.AlignBottom, text)


class Inspector(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._legend, self._threshold = Legend(session), self._percent("threshold", 5, 100)
        self._overlays = overlays = drop_down(
            session,
            Overlay,
            lambda: session.look.overlay,
            lambda name: session.set_look(overlay=Overlay(name), hidden=False),
        )
        outline = check_box(session, "Outline", lambda: session.look.outline, lambda on: session.set_look(outline=on))
        self._form = form = QFormLayout(self)
        form.setContentsMargins(8, 0, 8, 4)
        form.setVerticalSpacing(4)
        form.addRow(row(overlays, outline))
        overlays.setMinimumContentsLength(10)
        overlays.setSizeAdjustPolicy(overlays.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        overlays.setSizePolicy(self._threshold.sizePolicy())
        form.addRow(self._legend)
        form.addRow("Threshold", self._threshold)
        form.addRow("Opacity", self._percent("opacity", 5, 100))
        form.addRow("Brightness", self._percent("brightness", 100, 400))
        form.addRow("Gamma", self._percent("gamma", 100, 300))
        session.chosen.connect(self._refresh)
        session.edited.connect(self._offer_objects)
        self._refresh()

    def add_chart(self, chart: QWidget) -> None:
        self._form.addRow(chart)

    def _percent(self, name: str, low: int, high: int) -> QSlider:
        session = self._session
        return slider(
            session,
            low,
            high,
            lambda: getattr(session.look, name) * 100,
            lambda percent: session.set_look(**{name: percent / 100}),
        )

    def _offer_objects(self) -> None:
        place = self._overlays.findText(Overlay.OBJECTS)
        if not self._session.offers_objects:
            self._overlays.removeItem(place)
        elif place < 0:
            self._overlays.insertItem(list(Overlay).index(Overlay.OBJECTS), Overlay.OBJECTS)

    def _refresh(self) -> None:
        overlay = self._session.look.overlay
        self._form.setRowVisible(self._legend, self._session.look.needs_probabilities)
        self._form.setRowVisible(self._threshold, overlay is Overlay.DOUBTFUL)
        self._legend.update()
