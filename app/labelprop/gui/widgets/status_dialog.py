"""The table of how far this project, and any others, have got."""

from datetime import timedelta
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QTableWidget, QTableWidgetItem, QVBoxLayout, QWidget

from labelprop_core.project import team
from labelprop_core.runtime.errors import LabelPropError

from ..file_dialogs import PROJECTS, ask_for_files
from ..session import Session
from ..words import counted, share_of
from .forms import remark

_LANE = "status"


def _entries(report: "team.Status") -> dict[str, dict[str, str]]:
    """The values by topic and name."""
    labelled = max(sum(report.pixels.values()) + report.void_pixels, 1)
    pixels = [*report.pixels.items(), ("(void)", report.void_pixels)]
    return {
        "Frames": {
            **({"Share": share_of(report.part)} if report.part else {}),
            "All": f"{report.frames:,}",
            **{state.capitalize(): f"{count:,}" for state, count in report.states.items() if count},
        },
        "Review": {
            "Reviewed frames": f"{report.reviewed:,}",
            "Expected error": "" if report.expected_error is None else f"{report.expected_error:.2%}",
            "Open comments": f"{report.open_comments:,}",
            "Objects": f"{report.objects:,}",
        },
        "Work by author": {
            name or "(no name)": f"{counted(effort.actions, 'action')}, {timedelta(seconds=round(effort.seconds))}"
            for name, effort in report.authors.items()
        },
        "Pixels by class": {name: f"{area:,} ({area / labelled:.1%})" for name, area in pixels if area},
    }


class StatusDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Status")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._session = session
        self._columns: dict[Path, dict[str, dict[str, str]]] = {}
        self.table, self.problem = QTableWidget(), remark()
        self.table.setShowGrid(False)
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        self.more = buttons.addButton("Add other projects…", QDialogButtonBox.ButtonRole.ActionRole)
        self.more.clicked.connect(self._choose_others)
        layout = QVBoxLayout(self)
        for part in (self.table, self.problem, buttons):
            layout.addWidget(part)
        self.resize(parent.size() * 0.7)
        session.opened.connect(self.reject)
        self._read(session.project.path)

    def _choose_others(self) -> None:
        self.problem.clear()
        for path in ask_for_files(self._session.settings, "Add projects", PROJECTS):
            self._read(path)

    def _read(self, path: Path) -> None:
        work = partial(team.status, path)
        self._session.jobs.start(_LANE, work, self._add, title=f"Counting {path.name}", refused=self._tell)

    def _tell(self, problem: LabelPropError) -> None:
        self.problem.setText(f"{self.problem.text()} {problem}".strip())

    def _add(self, report: "team.Status") -> None:
        table, columns, own = self.table, self._columns, self._session.project.path
        columns[report.path] = entries = _entries(report)
        rows: list[list[str]] = []
        for topic in entries:
            names = dict.fromkeys(name for column in columns.values() for name in column[topic])
            rows.append([topic])
            rows += [[f"    {name}", *(column[topic].get(name, "") for column in columns.values())] for name in names]
        table.clear()
        table.setRowCount(len(rows))
        table.setColumnCount(len(columns) + 1)
        table.setHorizontalHeaderLabels(["", *("This project" if path == own else path.stem for path in columns)])
        bold = self.font()
        bold.setBold(True)
        for place, cells in enumerate(rows):
            for column, text in enumerate(cells):
                table.setItem(place, column, item := QTableWidgetItem(text))
                if column:
                    item.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                elif len(cells) == 1:
                    item.setFont(bold)
        table.resizeColumnsToContents()

    def done(self, result: int) -> None:
        self._session.jobs.cancel(_LANE)
        super().done(result)
