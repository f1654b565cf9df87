"""What the window shows before anything is open."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QPushButton, QVBoxLayout, QWidget

from ..session import Session
from ..theme import icon
from .controls import label, row, tooltip

_STEPS = (
    "1.  Open a video or a folder of frames, or drop one here.\n"
    "2.  Add classes, and paint a frame or two.\n"
    "3.  Propagate, correct what is doubtful, and export.\n\n"
    "Every edit is saved as you make it."
)


class Welcome(QWidget):
    def __init__(self, session: Session, actions: Mapping[str, QAction], open_path: Callable[[Path], None]) -> None:
        super().__init__()
        self._session = session
        logo = label()
        logo.setPixmap(icon("layers-triple", "#3d8bfd").pixmap(64))
        buttons = []
        for name in ("open", "open_folder", "demo"):
            buttons.append(QPushButton(actions[name].iconText()))
            buttons[-1].setObjectName("primary" if name == "open" else "secondary")
            buttons[-1].clicked.connect(actions[name].trigger)
        self.recent = QListWidget()
        self.recent.setFixedWidth(440)
        self.recent.setCursor(Qt.CursorShape.PointingHandCursor)
        self.recent.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.recent.itemClicked.connect(lambda item: open_path(Path(item.data(Qt.ItemDataRole.UserRole))))
        self._recent_title = label("Recent projects", "muted")
        layout = QVBoxLayout(self)
        layout.setSpacing(14)
        layout.addStretch(2)
        parts = logo, label("Paint a few frames. Label them all.", "heading"), label(_STEPS, "muted"), row(*buttons)
        for part in (*parts, self._recent_title, self.recent):
            layout.addWidget(part, 0, Qt.AlignmentFlag.AlignHCenter)
        layout.addStretch(3)
        session.opened.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        entries = self._session.settings.recent()[:6]
        self.recent.clear()
        for entry in entries:
            item = QListWidgetItem(icon("filmstrip", "#3d8bfd"), entry.title, self.recent)
            item.setData(Qt.ItemDataRole.UserRole, entry.project)
            item.setToolTip(tooltip(entry.source))
        self.recent.setFixedHeight(max(self.recent.sizeHintForRow(0), 0) * len(entries) + 6)
        self.recent.setVisible(bool(entries))
        self._recent_title.setVisible(bool(entries))
