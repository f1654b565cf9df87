"""The dialog in which actions and classes get other keys."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QDialog,
    QLineEdit,
    QPushButton,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from labelprop_core.runtime.errors import LabelPropError

from ..actions import MENUS
from ..keymap import native, portable
from ..session import Session
from .controls import label, plain_list, row, unfocusable

Key = Qt.Key
_NAME, _TOPIC, _KEYS = range(3)
_MODIFIER_KEYS = {Key.Key_Control, Key.Key_Shift, Key.Key_Alt, Key.Key_Meta, Key.Key_AltGr, Key.Key_unknown}


class KeyEditor(QDialog):
    """Given a class, it waits for that class's key, and closes once it has it."""

    def __init__(self, session: Session, parent: QWidget, class_id: int | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Change the keys")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._session, self._closes = session, class_id is not None
        self.search = QLineEdit(placeholderText="Find an action or a class", clearButtonEnabled=True)
        self.search.textChanged.connect(self._refresh)
        self.search.returnPressed.connect(self._listen_for_first)
        self.table = plain_list(3)
        self.table.itemPressed.connect(self.listen_for)
        self.remark = label("Click a row, and press its new key.")
        self.remark.setWordWrap(True)
        self.rows: dict[int | str, QTreeWidgetItem] = {}  # by a class's id or an action's name
        for each in session.snapshot.classes if session.is_open else ():
            self.rows[each.id] = QTreeWidgetItem(self.table, [each.name, "Class"])
        for title, menu in MENUS.items():
            for action in filter(None, menu):
                self.rows[action.name] = QTreeWidgetItem(self.table, [action.title, title])
        self.reset, close = (unfocusable(QPushButton(text, autoDefault=False)) for text in ("Reset all keys", "Close"))
        self.reset.clicked.connect(session.keys.reset)
        close.clicked.connect(self.accept)
        layout = QVBoxLayout(self)
        for part in (self.search, self.table, self.remark, row(self.reset, None, close)):
            layout.addWidget(part)
        self.resize(620, min(560, parent.height()))
        session.keys.changed.connect(self._refresh)
        self._refresh()
        if class_id is not None:
            self.listen_for(self.rows[class_id])

    def listen_for(self, item: QTreeWidgetItem) -> None:
        self.table.setCurrentItem(item)
        self.remark.setText(f"Press the key for “{item.text(_NAME)}”. Backspace leaves it none.")
        self.setFocus()

    def focusNextPrevChild(self, forward: bool) -> bool:
        return False  # Tab is a key like any other here

    def keyPressEvent(self, event: QKeyEvent) -> None:
        target = next((target for target, item in self.rows.items() if item.isSelected()), None)
        if event.key() == Key.Key_Escape:
            self.reject()
        elif self.focusWidget() is self and target is not None and event.key() not in _MODIFIER_KEYS:
            key = portable(QKeySequence(event.keyCombination()))
            try:
                self._bind(target, "" if key == "Backspace" else key)
            except LabelPropError as refusal:
                self.remark.setText(str(refusal))

    def _bind(self, target: int | str, key: str) -> None:
        session, keys = self._session, self._session.keys
        of_classes = (class_id for class_id, its in session.class_keys.by_class.items() if its == key)
        holder = next(of_classes, keys.action_with(key))
        if isinstance(target, str):
            keys.bind_action(target, key)
        else:
            keys.bind_class(session.class_name(target), key)
        remark = f"“{self.rows[target].text(_NAME)}” has {f'the key {native(key)}' if key else 'no key'}."
        if holder is not None and holder != target:
            remark += f" It was that of “{self.rows[holder].text(_NAME)}”."
        self.remark.setText(remark)
        self.table.clearSelection()
        self.search.setFocus()
        self.search.selectAll()
        if self._closes:
            session.tell(remark)
            self.accept()

    def _listen_for_first(self) -> None:
        if first := next((item for item in self.rows.values() if not item.isHidden()), None):
            self.listen_for(first)

    def _refresh(self) -> None:
        session, typed = self._session, self.search.text().strip().casefold()
        for target, item in self.rows.items():
            if isinstance(target, str):
                item.setText(_KEYS, session.keys.describe(target))
            else:
                item.setText(_KEYS, native(session.class_keys.by_class.get(target, "")))
            item.setHidden(not any(typed in item.text(column).casefold() for column in (_NAME, _TOPIC, _KEYS)))
