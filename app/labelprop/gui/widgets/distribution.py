"""A bar chart of the class probabilities of the pixel under the cursor."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from labelprop_core.labels.arrays import UNTOUCHED
from labelprop_core.labels.classes import LabelClass

from ..session import Session
from .canvas import Canvas

_BARS = 3
_OTHERS = LabelClass(UNTOUCHED, "any other", (140, 140, 140))


class DistributionChart(QWidget):
    def __init__(self, session: Session, canvas: Canvas) -> None:
        super().__init__()
        self.bars: list[tuple[LabelClass, float]] = []
        self._session, self._canvas = session, canvas
        self._title = ""
        self._line = self.fontMetrics().height() + 3
        self.setFixedHeight(self._line * (_BARS + 2) + 4)
        canvas.hovered.connect(self._refresh)

    def _refresh(self) -> None:
        frame, pixel = self._session.shown, self._canvas.pixel
        title, bars = "Point at a pixel to see its classes", []
        if frame and pixel:
            title = f"Pixel x {pixel[1]}, y {pixel[0]}"
            if frame.has_probabilities:
                shares = frame.result.distribution(*pixel).items()
                bars = [(self._session.label_class(class_id), share) for class_id, share in shares][:_BARS]
                if bars and (rest := 1 - sum(share for _, share in bars)) >= 0.01:
                    bars.append((_OTHERS, rest))
        if (title, bars) != (self._title, self.bars):
            self._title, self.bars = title, bars
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        metrics, palette, middle = self.fontMetrics(), self.palette(), Qt.AlignmentFlag.AlignVCenter
        figures = metrics.horizontalAdvance(" 100%")
        longest = max((metrics.horizontalAdvance(each.name) + 8 for each, _ in self.bars), default=0)
        names = min(max(self.width() * 0.36, longest), self.width() - figures - 16)  # the bars give way
        with QPainter(self) as painter:
            painter.setPen(palette.placeholderText().color())
            painter.drawText(QRectF(0, 4, self.width(), self._line), middle, self._title)
            painter.setPen(palette.text().color())
            for place, (label_class, share) in enumerate(self.bars, 1):
                line = QRectF(0, 4 + place * self._line, self.width(), self._line)
                name = metrics.elidedText(label_class.name, Qt.TextElideMode.ElideMiddle, int(names) - 4)
                painter.drawText(line, middle, name)
                painter.drawText(line, middle | Qt.AlignmentFlag.AlignRight, f"{share:.0%}")
                bar = line.adjusted(names, 3, -figures, -3)
                painter.fillRect(bar, palette.button())
                bar.setWidth(bar.width() * share)
                painter.fillRect(bar, QColor(*label_class.colour))
