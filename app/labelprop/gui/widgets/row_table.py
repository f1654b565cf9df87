"""The table in which classes and objects are listed."""

import re

from PySide6.QtCore import QAbstractTableModel, QLocale, Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QTableView

_BREAKS = re.compile(r"[_/.]|[a-z](?=[A-Z])|[^\W_]{12}(?=[^\W_]{4})")


class WrappingItem(QStyledItemDelegate):
    """Qt wraps only between words, and many names are one long word."""

    def displayText(self, value: object, locale: QLocale | QLocale.Language) -> str:
        return super().displayText(_BREAKS.sub("\\g<0>\N{ZERO WIDTH SPACE}", str(value)), locale)


class RowTable(QTableView):
    """One row is chosen. Its first column is a name, which wraps if it is long. The others are as wide as an icon."""

    def __init__(self, model: QAbstractTableModel) -> None:
        super().__init__(showGrid=False)
        self.setAutoScroll(False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setModel(model)
        self.setItemDelegate(WrappingItem(self))
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setEditTriggers(QTableView.EditTrigger.DoubleClicked)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.hide()
            header.setMinimumSectionSize(1)
            header.setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._fit_rows)
        for signal in (model.modelReset, model.dataChanged, self.verticalScrollBar().valueChanged):
            signal.connect(self._fit_soon)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_soon()

    def _fit_soon(self) -> None:
        self._soon.start()

    def _fit_rows(self) -> None:
        """Only those in view, as there may be thousands."""
        least, row = self.verticalHeader().defaultSectionSize(), self.rowAt(0)
        while 0 <= row < self.model().rowCount() and self.rowViewportPosition(row) < self.viewport().height():
            self.setRowHeight(row, max(self.sizeHintForRow(row), least))
            row += 1
