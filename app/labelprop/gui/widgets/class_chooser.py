"""The list of classes that opens at the pointer."""

from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, QRect, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QFrame, QLineEdit, QTreeWidgetItem, QVBoxLayout

from labelprop_core.labels.arrays import VOID, ids_in
from labelprop_core.labels.classes import LabelClass

from ..class_search import likeliest, matching
from ..keymap import native
from ..overlays import VOID_CLASS
from ..session import Session
from ..theme import swatch
from .canvas import Canvas
from .controls import label, plain_list

_ROWS = 9
_STEPS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Backtab: -1, Qt.Key.Key_Down: 1, Qt.Key.Key_Tab: 1}


class ClassChooser(QFrame):
    """First come the likeliest classes there, then the recent ones, those on the frame, and the rest."""

    def __init__(self, session: Session, canvas: Canvas) -> None:
        super().__init__(canvas, Qt.WindowType.Popup)
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMouseReplay)  # the click that closes it must not paint
        self.setCursor(Qt.CursorShape.ArrowCursor)
        self.rows: list[LabelClass] = []
        self._session, self._canvas = session, canvas
        self._reasons: dict[int, str] = {}  # why each class comes where it does, in that order
        self._at: QPointF | None = None
        self.search = QLineEdit(placeholderText="Type to find a class")
        self.search.textChanged.connect(self._list)
        self.search.installEventFilter(self)
        self.table = plain_list(3)
        self.table.setMouseTracking(True)
        self.table.itemEntered.connect(self.table.setCurrentItem)
        self.table.itemClicked.connect(lambda: self._take(QApplication.keyboardModifiers()))
        self._hint = label(name="muted")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 4, 4, 4)
        layout.setSpacing(3)
        for part in (self.search, self.table, self._hint):
            layout.addWidget(part)
        canvas.chooser_wanted.connect(self.pop_up)
        session.opened.connect(self.close)
        session.leaving.connect(self.close)

    def pop_up(self) -> None:
        session, pixel = self._session, self._canvas.pixel
        if not session.snapshot.classes:
            return
        session.set_playing(False)
        session.wait_for_strokes()
        result = session.snapshot.result(session.index)
        self._at = self._canvas.mouse if pixel else None
        groups = {
            "likely here": likeliest(result, pixel) if pixel else [],
            "recent": session.recent_classes,
            "on this frame": ids_in(result.labels).tolist(),
            "": [each.id for each in session.snapshot.classes],
        }
        self._reasons = {}
        for reason, ids in groups.items():
            self._reasons |= {
                class_id: reason for class_id in ids if class_id not in self._reasons and class_id != VOID
            }
        self._hint.setText(session.keys.spelt("With {shift}, the tool clicks there too."))
        self._hint.setVisible(bool(pixel))
        self.search.clear()
        self._list()
        # The label that is there is one Ctrl and click away, so what is wanted is more often its rival.
        rivals = [i for i in groups["likely here"] if pixel and i not in (VOID, result.labels[pixel])]
        self._go_to_row(list(self._reasons).index(rivals[0]) if rivals else 0)
        self._place()
        self.show()
        self.search.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress):
            return False
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._take(event.modifiers())
        elif not self.search.text() and event.text().isdigit() and (holder := self._with_key(event.text())) is not None:
            self._go_to_row(holder)
            self._take(Qt.KeyboardModifier.NoModifier)
        elif step := _STEPS.get(Qt.Key(event.key())):
            self._go_to_row((self.table.currentIndex().row() + step) % max(len(self.rows), 1))
        else:
            return False
        return True

    def _with_key(self, key: str) -> int | None:
        keys = self._session.class_keys.by_class
        return next((place for place, each in enumerate(self.rows) if keys.get(each.id) == key), None)

    def _go_to_row(self, place: int) -> None:
        if item := self.table.topLevelItem(place):
            self.table.setCurrentItem(item)

    def _list(self) -> None:
        session = self._session
        by_id = {each.id: each for each in session.snapshot.classes}
        ranked = [by_id[class_id] for class_id in self._reasons if class_id in by_id]
        self.rows = matching([*ranked, VOID_CLASS], self.search.text())
        self.table.clear()
        for each in self.rows:
            key = native(session.class_keys.by_class.get(each.id, ""))
            item = QTreeWidgetItem(self.table, [each.name, key, self._reasons.get(each.id, "")])
            item.setIcon(0, swatch(each.colour))
            for column in (1, 2):
                item.setForeground(column, self.palette().placeholderText())
        self._go_to_row(0)

    def _place(self) -> None:
        """Beside the pointer, so that what it points at stays in view, and within the window."""
        table, window = self.table, self._canvas.window()
        room = QRect(window.mapToGlobal(QPoint()), window.size())
        advance = self.fontMetrics().horizontalAdvance
        width = max(advance(each.name) for each in self.rows) + advance("Ctrl+0 on this frame") + 60
        table.setFixedHeight(table.sizeHintForRow(0) * min(len(self.rows), _ROWS) + 6)
        table.setMinimumWidth(min(width, room.width() // 2))
        self.adjustSize()
        at = self._canvas.mapToGlobal(self._at.toPoint() if self._at else self._canvas.rect().center())
        left = at.x() + 14 if at.x() + 14 + self.width() <= room.right() else at.x() - 14 - self.width()
        self.move(left, max(room.top(), min(at.y() - 44, room.bottom() - self.height())))

    def _take(self, modifiers: Qt.KeyboardModifier) -> None:
        if self.rows:
            self.close()
            self._session.choose(class_id=self.rows[self.table.currentIndex().row()].id)
            if self._at is not None and modifiers & Qt.KeyboardModifier.ShiftModifier:
                self._canvas.click(self._at)
