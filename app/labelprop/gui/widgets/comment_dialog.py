"""The dialog in which a comment is written."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QPlainTextEdit, QWidget

from labelprop_core.runtime.errors import LabelPropError

from ..commands.authoring import MAX_NAME, Authoring
from ..commands.commenting import Commenting, Pin
from ..session import Session
from .forms import FormDialog, remark


class CommentDialog(FormDialog):
    def __init__(
        self, session: Session, commenting: Commenting, authoring: Authoring, pins: Sequence[Pin], parent: QWidget
    ) -> None:
        verb = "Send back" if pins[0].frames else "Comment"
        super().__init__(parent, verb, verb)
        self._commenting, self._authoring, self._pins = commenting, authoring, pins
        self.pin, self.text = QComboBox(), QPlainTextEdit(tabChangesFocus=True)
        self.pin.addItems([pin.title for pin in pins])
        self.pin.setEnabled(len(pins) > 1)
        self.text.setPlaceholderText(session.keys.spelt("Enter finishes, and {shift} with Enter starts a new line."))
        self.text.setMaximumHeight(7 * self.fontMetrics().height())
        self.text.installEventFilter(self)
        self.name = QLineEdit(authoring.name, maxLength=MAX_NAME)
        self.problem = remark("Those that are reviewed are reopened." if pins[0].frames else "")
        self.form.addRow("On", self.pin)
        self.form.addRow("Text", self.text)
        self.form.addRow("Your name", self.name)
        self.form.setRowVisible(self.name, not authoring.was_asked)
        self.form.addRow(self.problem)
        self.form.addRow(self.buttons)
        self.go.setEnabled(False)
        self.text.textChanged.connect(self._refresh)
        self.text.setFocus()
        self._session = session
        session.opened.connect(self.reject)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.KeyPress
            and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        ):
            if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self.text.insertPlainText("\n")
            else:
                self.go.click()
            return True
        return super().eventFilter(watched, event)

    def _refresh(self) -> None:
        self.go.setEnabled(bool(self.text.toPlainText().strip()))

    def accept(self) -> None:
        if not self._authoring.was_asked:
            self._authoring.set_name(self.name.text())
        try:
            self._commenting.add(self._pins[self.pin.currentIndex()], self.text.toPlainText())
        except LabelPropError as error:
            if not self._session.project.unsaved:  # it was refused, so the text stays here to be mended
                self.problem.setText(str(error))
                return
            self._session.report(error)
        super().accept()
