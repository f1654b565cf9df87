"""The panel in which classes are found, chosen and edited."""

from PySide6.QtCore import QEvent, QModelIndex, QObject, Qt, Signal
from PySide6.QtGui import QAction, QColor, QFocusEvent, QKeySequence
from PySide6.QtWidgets import (
    QColorDialog,
    QHBoxLayout,
    QInputDialog,
    QLineEdit,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from labelprop_core.labels.arrays import VOID
from labelprop_core.labels.classes import LabelClass

from ..class_keys import DIGITS
from ..session import Session
from .class_list import KEY, LOCKED, NAME, SHOWN, ClassList
from .controls import button, label, letting_commands_through
from .row_table import RowTable


class ClassesPanel(QWidget):
    finished = Signal()  # typing is over, so the canvas should have the keyboard again

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._model = ClassList(session)
        self._adding = False  # names are being typed in one after another
        self._followed: int | None = None
        self._filters: list[QWidget] = []
        self.search = letting_commands_through(QLineEdit(clearButtonEnabled=True))
        self.search.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.search.textChanged.connect(self._refresh)
        self.search.returnPressed.connect(self._choose_or_add)
        leave = QAction(self.search, shortcut=QKeySequence("Esc"), shortcutContext=Qt.ShortcutContext.WidgetShortcut)
        leave.triggered.connect(self._stop_typing)
        self.search.addAction(leave)
        self.search.installEventFilter(self)
        self._hint = label(name="muted")
        self._hint.setWordWrap(True)
        self._hint.setMinimumWidth(1)  # a long name must not widen the panel
        self.table = self._make_table()
        self._header = QHBoxLayout()
        self._header.setSpacing(2)
        self._header.addWidget(self.search)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 0, 8, 8)
        layout.addLayout(self._header)
        for part in (self._hint, self.table):
            layout.addWidget(part)
        for signal in (session.edited, session.chosen, session.class_keys.changed):
            signal.connect(self._refresh)
        session.shown_changed.connect(self._follow_frame)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # A glance at another window, or a menu, does not end the list of names.
        elsewhere = Qt.FocusReason.ActiveWindowFocusReason, Qt.FocusReason.PopupFocusReason
        if isinstance(event, QFocusEvent) and event.lostFocus() and event.reason() not in elsewhere and self._adding:
            self._adding = False
            self._refresh()
        return False

    def add_buttons(self, *buttons: QWidget) -> None:
        for each in buttons:
            self._header.addWidget(each)

    def add_filters(self, *actions: QAction) -> None:
        """Their buttons come with a long list."""
        self._filters = [button(action) for action in actions]
        self.add_buttons(*self._filters)

    def start_adding(self) -> None:
        """Take names, one after another. One that is typed already is the first."""
        self._adding = True
        self.search.setFocus()
        if self.search.text().strip():
            self._choose_or_add()
        self._refresh()

    def start_search(self) -> None:
        self._adding = False
        self.search.setFocus()
        self.search.selectAll()
        self._refresh()

    def rename(self) -> None:
        self.search.clear()
        self._refresh()
        name = self._model.index(self._model.rows.index(self._current()), NAME)
        if self.table.state() != QTableView.State.EditingState:
            self.table.scrollTo(name)
            self.table.edit(name)

    def recolour(self) -> None:
        current = self._current()
        colour = QColorDialog.getColor(QColor(*current.colour), self, "Class colour")
        if colour.isValid():
            self._session.project.recolour_class(current.id, (colour.red(), colour.green(), colour.blue()))

    def merge(self) -> None:
        session, current = self._session, self._current()
        others = {each.name: each.id for each in session.snapshot.classes if each.id != current.id}
        name, accepted = QInputDialog.getItem(self, "Merge classes", "Give its pixels to", list(others), editable=False)
        if accepted and name in others:
            session.project.merge_class(current.id, others[name])
            session.choose(class_id=others[name])

    def delete(self) -> None:
        current = self._current()
        self._session.project.delete_class(current.id)
        self._session.tell(f"“{current.name}” is deleted, and its pixels are void. Undo brings it back.")

    def toggle_hidden(self, class_id: int | None = None) -> None:
        class_id = self._current().id if class_id is None else class_id
        self._session.project.hide_class(class_id, class_id not in self._session.snapshot.hidden)

    def toggle_locked(self, class_id: int | None = None) -> None:
        class_id = self._current().id if class_id is None else class_id
        self._session.project.lock_class(class_id, class_id not in self._session.snapshot.locked)

    def _current(self) -> LabelClass:
        return self._session.label_class(self._session.choices.class_id)

    def _make_table(self) -> QTableView:
        table = RowTable(self._model)
        table.pressed.connect(self._on_pressed)
        table.itemDelegate().closeEditor.connect(self.finished)
        return table

    def _on_pressed(self, index: QModelIndex) -> None:
        class_id = self._model.rows[index.row()].id
        with self._session.guarded():
            if class_id != VOID and index.column() in (SHOWN, LOCKED):
                (self.toggle_hidden if index.column() == SHOWN else self.toggle_locked)(class_id)
            else:
                self._session.choose(class_id=class_id)
                self._stop_typing()

    @property
    def _adds(self) -> bool:
        """Whether Enter adds the typed name. A search never does, so that a slip makes no class."""
        snapshot = self._session.snapshot
        return (self._adding or not snapshot.classes) and not snapshot.contents.class_list.is_fixed

    def _match(self) -> LabelClass | None:
        """The class that Enter would choose. While adding, “chair” after “armchair” is a new one."""
        typed = self.search.text().strip().casefold()
        return next((each for each in self._model.rows if not self._adds or each.name.casefold() == typed), None)

    def _choose_or_add(self) -> None:
        session, typed, match, adds = self._session, self.search.text().strip(), self._match(), self._adds
        with session.guarded():
            if typed and adds:
                self._adding = True
                session.choose(class_id=(match or session.project.add_class(typed)).id)
                self.search.clear()
            elif match or not typed:
                if match and typed:
                    session.choose(class_id=match.id)
                self._stop_typing()

    def _advice(self, typed: str) -> str:
        session = self._session
        if typed and (match := self._match()):
            return f"Enter chooses “{match.name}”."
        if session.snapshot.contents.class_list.is_fixed:
            return "No class matches, and the list is locked." if typed else ""
        if typed and self._adds:
            return f"Enter adds “{typed}”."
        if typed:
            return f"No class matches. {session.keys.spelt('{add_class}')} adds “{typed}”."
        if not session.snapshot.classes:
            return "Type a name and press Enter, or load a preset with the list button."
        return "Type a name and press Enter. Enter alone ends the list." if self._adding else ""

    def _follow_frame(self) -> None:
        if self._session.choices.class_filter:
            self._refresh()

    def _stop_typing(self) -> None:
        self.search.clear()
        self.finished.emit()

    def _refresh(self) -> None:
        typed, current = self.search.text().strip(), self._session.choices.class_id
        self._model.show(typed)
        if not self._session.is_open:
            return
        self._hint.setText(self._advice(typed))
        self._hint.setVisible(bool(self._hint.text()))
        self.search.setPlaceholderText("Name a new class" if self._adds else "Find a class")
        for each in self._filters:
            each.setVisible(
                len(self._session.snapshot.classes) > len(DIGITS) or bool(self._session.choices.class_filter)
            )
        self.table.setColumnWidth(KEY, max(map(self.fontMetrics().horizontalAdvance, ["0", *self._model.keys])) + 14)
        ids = [each.id for each in self._model.rows]
        selected = [index.row() for index in self.table.selectionModel().selectedRows()]
        if current not in ids:
            self.table.clearSelection()
        elif selected != [ids.index(current)]:
            self.table.selectRow(ids.index(current))
            if current != self._followed or not selected:  # and not after a click on another row's padlock
                self.table.scrollTo(self._model.index(ids.index(current), NAME))
        self._followed = current
