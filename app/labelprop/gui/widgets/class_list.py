"""The classes as rows of a table."""

from typing import Any, TypeAlias

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QGuiApplication, QIcon

from labelprop_core.labels.arrays import VOID
from labelprop_core.labels.classes import LabelClass

from ..class_search import matching
from ..keymap import native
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
        """Catch up with the project, listing what `search` finds, or else what the filter lets through."""
        session = self._session
        snapshot = session.snapshot if session.is_open and session.snapshot.classes else None
        classes = [*(snapshot.classes if search else session.listed_classes()), VOID_CLASS] if snapshot else []
        showing = snapshot and (classes, snapshot.locked, snapshot.hidden, search, session.class_keys.by_class)
        if showing == self._showing:
            return
        self._showing = showing
        if snapshot:
            self._keys = {class_id: native(key) for class_id, key in session.class_keys.by_class.items()}
            self._locked, self._hidden = snapshot.locked, snapshot.hidden
        rows = matching(classes, search)
        if [each.id for each in rows] != [each.id for each in self.rows]:
            self.beginResetModel()
            self.rows = rows
            self.endResetModel()
        elif rows:
            self.rows = rows
            self.dataChanged.emit(self.index(0, NAME), self.index(len(rows) - 1, LOCKED))

    @property
    def keys(self) -> list[str]:
        return list(self._keys.values())

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _TOP) -> int:
        return 4

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        editable = index.isValid() and index.column() == NAME and self.rows[index.row()].id != VOID
        editable = editable and not self._session.snapshot.contents.class_list.is_fixed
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
