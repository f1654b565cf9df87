"""The shortcut sheet."""

from collections.abc import Mapping, Sequence
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QTextBrowser, QVBoxLayout, QWidget

_COLUMNS = 3


class KeySheet(QDialog):
    def __init__(self, sheet: Mapping[str, Sequence[tuple[str, str]]], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys and gestures")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        columns: list[list[str]] = [[] for _ in range(_COLUMNS)]
        for title, entries in sorted(sheet.items(), key=lambda topic: -len(topic[1])):
            column = min(columns, key=len)
            column.append(f"<tr><td colspan=2 style='padding-top: 8px'><h3>{title}</h3></td></tr>")
            column += [
                f"<tr><td><b>{escape(keys)}</b> &nbsp;</td><td>{escape(text)}</td></tr>" for keys, text in entries
            ]
        self.text = QTextBrowser()
        cells = "".join(f"<td width=33%><table>{''.join(column)}</table></td>" for column in columns)
        self.text.setHtml(f"<table width=100% cellspacing=10><tr>{cells}</tr></table>")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.text)
        self.resize(parent.size() * 0.92)
