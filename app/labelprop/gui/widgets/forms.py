"""What the dialogs with a form share."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLabel, QLineEdit, QPushButton, QWidget

from .controls import label


def remark(text: str = "") -> QLabel:
    result = label(text, "muted")
    result.setWordWrap(True)
    return result


class FormDialog(QDialog):
    """A form, with Cancel and the button `go`. The subclass adds `buttons` as its last row."""

    def __init__(self, parent: QWidget, title: str, verb: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(560)
        self.form = QFormLayout(self)
        self.form.setVerticalSpacing(8)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.go = self.buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        self.go.setDefault(True)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)


class PathDialog(FormDialog):
    """A form with a path in it."""

    def __init__(self, parent: QWidget, title: str, verb: str) -> None:
        super().__init__(parent, title, verb)
        self.path = QLineEdit()

    def chosen_path(self) -> Path:
        return Path(self.path.text().strip()).expanduser().absolute()

    def browser(self, text: str, ask: Callable[[], Path | None]) -> QPushButton:
        result = QPushButton(text, autoDefault=False)
        result.clicked.connect(lambda: self.path.setText(str(ask() or self.path.text())))
        return result
