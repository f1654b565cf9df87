"""The classes as rows of a table."""

from typing import Any, TypeAlias

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QGuiApplication, QIcon

from labelprop_core.labels.arrays import VOID
from labelprop_core.labels.classes import LabelClass

from ..overlays import VOID_CLASS
from ..session import Session
from ..theme import eye_icon, lock_icon, swatch
from .controls import tooltip

Index: TypeAlias = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
NAME, KEY, SHOWN, LOCKED = range(4)
_TOP = QModelIndex()


class ClassList(QAbstractTableModel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.rows: list[LabelClass] = []
        self._session = session
        self._showing: object = None
        self._keys: dict[int, str] = {}
        self._locked: frozenset[int] = frozenset()
        self._hidden: frozenset[int] = frozenset()

    def show(self, search: str) -> None:
        """Catch up with the project, listing the classes whose names hold `search`."""
        snapshot = self._session.snapshot if self._session.is_open else None
        showing = snapshot and (snapshot.classes, snapshot.locked, snapshot.hidden, search)
        if showing == self._showing:
            return
        self._showing = showing
        classes: list[LabelClass] = []
        if snapshot and snapshot.classes:
            classes = [*snapshot.classes, VOID_CLASS]
            self._keys = {each.id: key for each, key in zip(snapshot.classes, "1234567890", strict=False)}
            self._locked, self._hidden = snapshot.locked, snapshot.hidden
        rows = [each for each in classes if search.casefold() in each.name.casefold()]
        if [each.id for each in rows] != [each.id for each in self.rows]:
            self.beginResetModel()
            self.rows = rows
            self.endResetModel()
        elif rows:
            self.rows = rows
            self.dataChanged.emit(self.index(0, NAME), self.index(len(rows) - 1, LOCKED))

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _TOP) -> int:
        return 4

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        editable = index.isValid() and index.column() == NAME and self.rows[index.row()].id != VOID
        return flags | Qt.ItemFlag.ItemIsEditable if editable else flags

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        each, column = self.rows[index.row()], index.column()
        if role in (Role.DisplayRole, Role.EditRole):
            return {NAME: each.name, KEY: self._keys.get(each.id)}.get(column)
        if role == Role.DecorationRole:
            return self._icon(each, column)
        if role == Role.ForegroundRole and (column == KEY or each.id in self._hidden):
            return QGuiApplication.palette().placeholderText()
        if role == Role.ToolTipRole:
            about = "Belongs to no class" if each.id == VOID else f"{each.name} (id {each.id})"
            about += ", which has objects" * each.has_objects
            return tooltip({SHOWN: "Show or hide", LOCKED: "Lock: nothing paints over this class"}.get(column, about))
        return None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        each = self.rows[index.row()]
        if value != each.name:
            with self._session.guarded():
                self._session.project.rename_class(each.id, value)
        return True

    def _icon(self, each: LabelClass, column: int) -> QIcon | None:
        if column == NAME:
            return swatch(each.colour)
        if column == KEY or each.id == VOID:
            return None
        return eye_icon(each.id in self._hidden) if column == SHOWN else lock_icon(each.id in self._locked)
