"""The panel that lists the objects."""

from bisect import bisect_left
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QGuiApplication, QIcon
from PySide6.QtWidgets import QTableView, QVBoxLayout, QWidget

from labelprop_core.project import Track
from labelprop_core.project.tracks import Tracks

from ..commands.objects import ObjectCommands
from ..overlays import object_colour
from ..session import Session
from ..theme import ATTENTION, eye_icon, lock_icon, swatch
from ..words import counted
from .class_list import Index, Role
from .controls import label, row, tooltip
from .row_table import RowTable

NAME, FRAMES, SHOWN, LOCKED = range(4)
_TOP = QModelIndex()


class ObjectList(QAbstractTableModel):
    """Only the rows in view are worked out."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.numbers: list[int] = []
        self._session = session
        self._tracks: Tracks | None = None

    def show(self, tracks: Tracks | None) -> None:
        numbers = [] if tracks is None else tracks.numbers
        if numbers != self.numbers:
            self.beginResetModel()
            self._tracks, self.numbers = tracks, numbers
            self.endResetModel()
        elif numbers:
            self._tracks = tracks
            self.dataChanged.emit(self.index(0, NAME), self.index(len(numbers) - 1, LOCKED))

    def track(self, index: Index) -> Track:
        assert self._tracks is not None
        return self._tracks[self.numbers[index.row()]]

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self.numbers)

    def columnCount(self, parent: Index = _TOP) -> int:
        return 4

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        return flags | Qt.ItemFlag.ItemIsEditable if index.column() == NAME else flags

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role not in (Role.DisplayRole, Role.EditRole, Role.DecorationRole, Role.ForegroundRole, Role.ToolTipRole):
            return None
        track, column = self.track(index), index.column()
        name, (first, last) = self._session.track_name(track), track.frames[[0, -1]]
        if role == Role.DisplayRole:
            return {NAME: name, FRAMES: f"{first}\N{EN DASH}{last}" if last > first else str(first)}.get(column)
        if role == Role.EditRole:
            return track.name
        if role == Role.DecorationRole:
            return self._icon(track, column)
        if role == Role.ForegroundRole:
            if column == FRAMES or track.hidden:
                return QGuiApplication.palette().placeholderText()
            return QColor(ATTENTION) if track.is_found else None
        about = f"{name}: seen in {counted(len(track.frames), 'frame')}."
        about += " Propagation found it, and it waits for you to confirm it." * track.is_found
        return tooltip({SHOWN: "Show or hide", LOCKED: "Lock: nothing changes this object"}.get(column, about))

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        with self._session.guarded():
            self._session.project.name_object(self.numbers[index.row()], value)
        return True

    def _icon(self, track: Track, column: int) -> QIcon | None:
        if column == NAME:
            return swatch(object_colour(track.number))
        if column == FRAMES:
            return None
        return eye_icon(track.hidden) if column == SHOWN else lock_icon(track.locked)


class ObjectsPanel(QWidget):
    finished = Signal()  # typing is over, so the canvas should have the keyboard again

    def __init__(self, session: Session, commands: ObjectCommands) -> None:
        super().__init__()
        self._session, self._commands = session, commands
        self.model = ObjectList(session)
        self.table = RowTable(self.model)
        self.table.pressed.connect(self._on_pressed)
        self.table.itemDelegate().closeEditor.connect(self.finished)
        self.summary = label(name="muted")
        self.summary.setWordWrap(True)
        self._followed = 0
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(8, 0, 8, 4)
        self._layout.setSpacing(3)
        self._layout.addWidget(self.table, 1)
        self._layout.addWidget(self.summary)
        self._soon = QTimer(self, singleShot=True, interval=150)  # a propagation edits many times a second
        self._soon.timeout.connect(self.refresh)
        self.finished.connect(self._refresh_soon)
        session.edited.connect(self._refresh_soon)
        for signal in (session.opened, session.chosen):
            signal.connect(self.refresh)

    def add_buttons(self, *buttons: QWidget | None) -> None:
        self._layout.insertWidget(0, row(*buttons, spacing=0))

    def rename(self) -> None:
        self.refresh()
        if (place := self._chosen_row()) is not None and self.table.state() != QTableView.State.EditingState:
            self.table.scrollTo(self.model.index(place, NAME))
            self.table.edit(self.model.index(place, NAME))

    def _chosen_row(self) -> int | None:
        numbers, chosen = self.model.numbers, self._session.choices.number
        place = bisect_left(numbers, chosen)
        return place if numbers[place : place + 1] == [chosen] else None

    def _on_pressed(self, index: QModelIndex) -> None:
        with self._session.guarded():
            if not (track := self._session.snapshot.tracks.get(self.model.numbers[index.row()])):
                self.refresh()
            elif index.column() in (SHOWN, LOCKED):
                (self._commands.toggle_hidden if index.column() == SHOWN else self._commands.toggle_locked)(track)
                self.refresh()
            else:
                self._session.click_object(track.number)

    def _refresh_soon(self) -> None:
        if not self._soon.isActive():
            self._soon.start()

    def refresh(self) -> None:
        session = self._session
        if session.is_open and self.table.state() == QTableView.State.EditingState:
            return  # new rows would interrupt half a name
        tracks = session.snapshot.tracks if session.is_open and session.snapshot.object_classes else None
        self.model.show(tracks)
        if tracks:
            waiting = len(tracks.found)
            self.summary.setText(counted(len(tracks), "object") + f", {waiting:,} to confirm" * bool(waiting))
            self.table.setColumnWidth(FRAMES, self.fontMetrics().horizontalAdvance(f"{session.length}--" * 2))
        else:
            self.summary.setText(
                session.keys.spelt("Choose a class that has objects, press {new_object}, and paint one.")
            )
        if (place := self._chosen_row()) is None:
            self.table.clearSelection()
        else:
            self.table.selectRow(place)
            if session.choices.number != self._followed:
                self.table.scrollTo(self.model.index(place, NAME))
        self._followed = 0 if place is None else session.choices.number
