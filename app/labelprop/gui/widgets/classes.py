"""The panel in which classes are found, chosen and edited."""

from itertools import count

from PySide6.QtCore import QEvent, QModelIndex, QObject, Qt, Signal
from PySide6.QtGui import QAction, QColor, QKeySequence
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

from ..session import Session
from .class_list import LOCKED, NAME, SHOWN, ClassList
from .controls import label, letting_commands_through, row_table


class ClassesPanel(QWidget):
    finished = Signal()  # typing is over, so the canvas should have the keyboard again

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._model = ClassList(session)
        self._adding = False  # names are being typed in one after another
        self._followed: int | None = None
        self.search = letting_commands_through(
            QLineEdit(placeholderText="Find or add a class", clearButtonEnabled=True)
        )
        self.search.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.search.textChanged.connect(self._refresh)
        self.search.returnPressed.connect(self._choose_or_add)
        leave = QAction(self.search, shortcut=QKeySequence("Esc"), shortcutContext=Qt.ShortcutContext.WidgetShortcut)
        leave.triggered.connect(self._stop_typing)
        self.search.addAction(leave)
        self.search.installEventFilter(self)
        self._hint = label(name="muted")
        self._hint.setWordWrap(True)
        self.table = self._make_table()
        self._header = QHBoxLayout()
        self._header.setSpacing(2)
        self._header.addWidget(self.search)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 0, 8, 8)
        layout.addLayout(self._header)
        for part in (self._hint, self.table):
            layout.addWidget(part)
        session.edited.connect(self._refresh)
        session.chosen.connect(self._refresh)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut and self._adding:
            self._adding = False
            self._refresh()
        return False

    def add_buttons(self, *buttons: QWidget) -> None:
        for button in buttons:
            self._header.addWidget(button)

    def add(self) -> None:
        """Add the class whose name is typed, or else one to be named at once."""
        session, typed = self._session, self.search.text().strip()
        taken = {each.name for each in session.snapshot.classes}
        name = typed or next(name for number in count(1) if (name := f"class {number}") not in taken)
        session.choose(class_id=session.project.add_class(name).id)
        self._stop_typing()
        if not typed:
            self.rename()

    def start_search(self) -> None:
        self._adding = False
        self.search.setFocus()
        self.search.selectAll()
        self._refresh()

    def rename(self) -> None:
        self.search.clear()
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
        table = row_table(self._model)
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

    def _match(self) -> LabelClass | None:
        """The class that Enter would choose."""
        typed, rows = self.search.text().strip().casefold(), self._model.rows
        if self._adding:  # “chair” after “armchair” is a new class
            rows = [each for each in rows if each.name.casefold() == typed]
        return min(rows, key=lambda each: (not each.name.casefold().startswith(typed), len(each.name)), default=None)

    def _choose_or_add(self) -> None:
        with self._session.guarded():
            if not self.search.text().strip():
                self._stop_typing()
            elif match := self._match():
                self._session.choose(class_id=match.id)
                self._stop_typing()
            else:
                self.add()
                self.search.setFocus()
                self._adding = True
                self._refresh()

    def _stop_typing(self) -> None:
        self.search.clear()
        self.finished.emit()

    def _refresh(self) -> None:
        typed, current = self.search.text().strip(), self._session.choices.class_id
        self._model.show(typed)
        if typed:
            match = self._match()
            text = f"Enter chooses “{match.name}”." if match else f"Enter adds “{typed}”."
            is_partial = match and match.name.casefold() != typed.casefold()
            self._hint.setText(f"{text} The + button adds “{typed}”." if is_partial else text)
        elif self._adding:
            self._hint.setText("Type another name, or press Enter to start painting.")
        else:
            self._hint.setText("Type a name and press Enter, or load a preset with the list button.")
        self._hint.setVisible(bool(typed) or self._adding or not self._model.rows)
        ids = [each.id for each in self._model.rows]
        selected = [index.row() for index in self.table.selectionModel().selectedRows()]
        if current not in ids:
            self.table.clearSelection()
        elif selected != [ids.index(current)]:
            self.table.selectRow(ids.index(current))
            if current != self._followed or not selected:  # and not after a click on another row's padlock
                self.table.scrollTo(self._model.index(ids.index(current), NAME))
        self._followed = current
