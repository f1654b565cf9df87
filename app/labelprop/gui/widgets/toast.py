"""Messages that float over the canvas, so that they neither move the picture nor stop the work."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QToolButton, QWidget

from ..notices import Notice
from ..session import Session
from ..theme import icon
from .controls import label, unfocusable


class _Banner(QFrame):
    def __init__(self, over: QWidget) -> None:
        super().__init__(over)
        self.setObjectName("toast")
        self.notice: Notice | None = None
        self.buttons: dict[str, QPushButton] = {}
        self.cross = unfocusable(QToolButton())
        self._over, self._mark, self._text = over, label(), label()
        self._text.setWordWrap(True)
        self._text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)  # for paths and commands
        self._layout = QHBoxLayout(self)
        self._layout.setContentsMargins(10, 5, 5, 5)
        self._layout.addWidget(self._mark)
        self._layout.addWidget(self._text, 1)
        self._layout.addWidget(self.cross)
        self.hide()

    def present(self, notice: Notice | None) -> None:
        self.notice = notice
        self.hide()
        while self.buttons:
            _, offer = self.buttons.popitem()
            self._layout.removeWidget(offer)
            offer.hide()
            offer.deleteLater()
        if notice:
            self._text.setText(notice.text)
            mark = icon("alert-circle", "#f0613c") if notice.is_problem else icon("information", "#3d8bfd")
            self._mark.setPixmap(mark.pixmap(18))
            self.cross.setIcon(icon("close"))
            for text in notice.offers:
                self.buttons[text] = offer = unfocusable(QPushButton(text, self))
                self._layout.insertWidget(self._layout.count() - 1, offer)
            self.show()
            self.raise_()

    def place(self, bottom: int) -> None:
        buttons = sum(offer.sizeHint().width() + 6 for offer in self.buttons.values())
        wanted = self.fontMetrics().horizontalAdvance(self._text.text()) + buttons + 60 + 30 * self.cross.isVisible()
        width = min(wanted, self._over.width() - 24, 900)
        height = max(self.heightForWidth(width), 32)
        self.setGeometry((self._over.width() - width) // 2, bottom - height - 8, width, height)


class Toast(QObject):
    """A remark passes, and lets strokes through to the picture. It appears above any standing message.

    A message with buttons stands until it is answered or closed, since a click meant for it would otherwise paint.
    """

    def __init__(self, session: Session, over: QWidget) -> None:
        super().__init__(over)
        self._session, self._over = session, over
        self.standing, self.passing = _Banner(over), _Banner(over)
        self.buttons = self.standing.buttons
        self._covered: list[Notice] = []  # a failed export must not be lost behind the next question
        self.standing.cross.clicked.connect(self._close_standing)
        self.passing.cross.hide()
        self.passing.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._expiry = QTimer(self, singleShot=True)
        self._expiry.timeout.connect(self.dismiss_remark)
        over.installEventFilter(self)
        session.told.connect(self._show)
        session.opened.connect(self._forget)

    @property
    def notice(self) -> Notice | None:
        """The latest that is showing."""
        return self.passing.notice or self.standing.notice

    def dismiss(self) -> None:
        if self.passing.notice:
            self.dismiss_remark()
        else:
            self._close_standing()

    def dismiss_remark(self) -> None:
        self._expiry.stop()
        self.passing.present(None)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _forget(self) -> None:
        self._covered.clear()
        self.dismiss_remark()
        self._close_standing()

    def _close_standing(self) -> None:
        self._stand(self._covered.pop() if self._covered else None)

    def _show(self, notice: Notice) -> None:
        self.dismiss_remark()
        if notice.stays or notice.offers:
            earlier = self.standing.notice
            self._covered = [] if notice.stays else [earlier] if earlier and earlier.stays else self._covered
            self._stand(notice)
        else:
            self.passing.present(notice)
            self._expiry.start(3000 + 50 * len(notice.text))
            self._place()

    def _stand(self, notice: Notice | None) -> None:
        self.standing.present(notice)
        for text, call in notice.offers.items() if notice else ():
            self.buttons[text].clicked.connect(partial(self._take, call))
        self._place()

    def _take(self, call: Callable[[], object]) -> None:
        self.dismiss_remark()
        self._close_standing()
        with self._session.guarded():
            call()

    def _place(self) -> None:
        self.standing.place(self._over.height())
        self.passing.place(self.standing.y() + 4 if self.standing.notice else self._over.height())
