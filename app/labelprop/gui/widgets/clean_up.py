"""The dialog that asks how much to clean up."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QFormLayout, QSpinBox, QWidget

from labelprop_core.paint.clean_up import MAX_SMOOTHING, CleanUp

from ..words import frame_range
from .controls import label

_LARGEST_AREA = 1_000_000


def _amount(value: int, most: int) -> QSpinBox:
    box = QSpinBox(maximum=most, value=value, suffix=" px")
    box.setSpecialValueText("Off")
    return box


class CleanUpDialog(QDialog):
    def __init__(
        self, frames: range, amounts: CleanUp, start: Callable[[CleanUp, bool], None], parent: QWidget
    ) -> None:
        """`start` gets the amounts, and whether to clean the paint of keyframes too."""
        super().__init__(parent)
        self.setWindowTitle(f"Clean up {frame_range(frames)}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.islands, self.holes = _amount(amounts.islands, _LARGEST_AREA), _amount(amounts.holes, _LARGEST_AREA)
        self.smoothing = _amount(amounts.smoothing, MAX_SMOOTHING)
        self.of_paint = QCheckBox("Clean what I painted on keyframes too")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.go = buttons.addButton("Clean up", QDialogButtonBox.ButtonRole.AcceptRole)
        self.go.setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        form.addRow("Remove islands under", self.islands)
        form.addRow("Fill holes of void under", self.holes)
        form.addRow("Smooth borders by", self.smoothing)
        form.addRow(self.of_paint)
        form.addRow(label("Touch-ups, reviewed frames and whatever is locked stay.", "muted"))
        form.addRow(buttons)
        self._start = start

    def accept(self) -> None:
        super().accept()
        self._start(
            CleanUp(self.islands.value(), self.holes.value(), self.smoothing.value()), self.of_paint.isChecked()
        )
