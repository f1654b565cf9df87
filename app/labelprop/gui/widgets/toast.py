"""Messages that float over the canvas, so that they neither move the picture nor stop the work."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QToolButton, QWidget

from ..session import Notice, Session
from ..theme import icon
from .controls import label, unfocusable


class Toast(QFrame):
    def __init__(self, session: Session, over: QWidget) -> None:
        super().__init__(over)
        self.setObjectName("toast")
        self.notice: Notice | None = None
        self._covered: Notice | None = None
        self.buttons: dict[str, QPushButton] = {}
        self._session, self._over = session, over
        self._mark, self._text = label(), label()
        self._text.setWordWrap(True)
        self._text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)  # for paths and commands
        self._close = unfocusable(QToolButton())
        self._close.clicked.connect(self.dismiss)
        self._layout = QHBoxLayout(self)
        self._layout.setContentsMargins(10, 5, 5, 5)
        self._layout.addWidget(self._mark)
        self._layout.addWidget(self._text, 1)
        self._layout.addWidget(self._close)
        self._expiry = QTimer(self, singleShot=True)
        self._expiry.timeout.connect(self.dismiss)
        over.installEventFilter(self)
        session.told.connect(self._show)
        session.opened.connect(self._forget)
        self.hide()

    def dismiss(self) -> None:
        covered, self._covered = self._covered, None
        self._clear()
        if covered:
            self._show(covered)

    def _forget(self) -> None:
        self._covered = None
        self._clear()

    def _clear(self) -> None:
        self.notice = None
        self._expiry.stop()
        self.hide()
        while self.buttons:
            _, offer = self.buttons.popitem()
            self._layout.removeWidget(offer)
            offer.hide()
            offer.deleteLater()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _show(self, notice: Notice) -> None:
        # A failed export must not vanish behind the next passing remark.
        showing = self.notice if self.notice and self.notice.stays else self._covered
        self._covered = None if notice.stays else showing
        self._clear()
        self.notice = notice
        self._text.setText(notice.text)
        mark = icon("alert-circle", "#f0613c") if notice.is_problem else icon("information", "#3d8bfd")
        self._mark.setPixmap(mark.pixmap(18))
        self._close.setIcon(icon("close"))
        for text, call in notice.offers.items():
            self.buttons[text] = offer = unfocusable(QPushButton(text, self))
            offer.clicked.connect(partial(self._take, call))
            self._layout.insertWidget(self._layout.count() - 1, offer)
        # A passing remark lets strokes through to the picture below it.
        passing = not (notice.stays or notice.offers)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents, passing)
        self._close.setVisible(not passing)
        if not notice.stays:
            self._expiry.start((3000 if passing else 12000) + 50 * len(notice.text))
        self.show()
        self.raise_()
        self._place()

    def _take(self, call: Callable[[], object]) -> None:
        self.dismiss()
        with self._session.guarded():
            call()

    def _place(self) -> None:
        buttons = sum(offer.sizeHint().width() + 6 for offer in self.buttons.values())
        wanted = self.fontMetrics().horizontalAdvance(self._text.text()) + buttons + 60 + 30 * self._close.isVisible()
        width = min(wanted, self._over.width() - 24, 900)
        height = max(self.heightForWidth(width), 32)
        self.setGeometry((self._over.width() - width) // 2, self._over.height() - height - 8, width, height)
