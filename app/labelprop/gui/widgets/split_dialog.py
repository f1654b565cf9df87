"""The dialog for splitting a project into parts."""

import re
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QHeaderView, QLineEdit, QSpinBox, QTableWidget, QTableWidgetItem, QWidget

from labelprop_core.project import team
from labelprop_core.project.records import Part
from labelprop_core.project.team.splitting import MAX_PARTS
from labelprop_core.runtime.errors import LabelPropError

from ..file_dialogs import ask_for_folder
from ..session import Session
from ..words import counted, share_of
from .controls import row
from .forms import PathDialog, remark

_PARTS_LISTED = 6


class SplitDialog(PathDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, "Split into parts", "Split")
        self._session = session
        self.way = QComboBox()
        self.way.addItems(["Frames", "Classes"])
        self.count = QSpinBox(minimum=2, maximum=MAX_PARTS)
        self.starts = QLineEdit(placeholderText="Evenly, at a cut or a keyframe if one is near. Or type: 120, 480")
        self.classes = self._make_class_table()
        self.summary = remark()
        self.path.setText(session.settings.text("parts_folder", str(Path.home())))
        browse = self.browser("Choose…", lambda: ask_for_folder(session.settings, "Write the parts to"))
        self.form.addRow(remark("Each part is a project file for one annotator. This project stays as it is."))
        self.form.addRow("By", self.way)
        self.form.addRow("Parts", self.count)
        self.form.addRow("Begin at", self.starts)
        self.form.addRow(self.classes)
        self.form.addRow("Folder", row(self.path, browse))
        self.form.addRow(self.summary)
        self.form.addRow(self.buttons)
        changes = self.way.currentIndexChanged, self.count.valueChanged, self.classes.itemChanged
        for signal in (*changes, self.starts.textChanged, self.path.textChanged):
            signal.connect(self._refresh)
        session.opened.connect(self.reject)
        self._refresh()

    def _make_class_table(self) -> QTableWidget:
        classes = self._session.snapshot.classes
        table = QTableWidget(len(classes), 2)
        table.setHorizontalHeaderLabels(["Class", "Part (type its number)"])
        table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        table.verticalHeader().hide()
        for place, each in enumerate(classes):
            name, part = QTableWidgetItem(each.name), QTableWidgetItem()
            name.setFlags(Qt.ItemFlag.ItemIsEnabled)
            part.setData(Qt.ItemDataRole.EditRole, 1 + 2 * place // len(classes))
            table.setItem(place, 0, name)
            table.setItem(place, 1, part)
        return table

    def _parts(self) -> list[Part]:
        now = self._session.snapshot
        if self.way.currentIndex():
            groups: dict[int, list[str]] = {}
            for place in range(self.classes.rowCount()):
                name, part = (self.classes.model().index(place, column).data() for column in (0, 1))
                groups.setdefault(part, []).append(name)
            return team.parts_by_classes(now, [groups[part] for part in sorted(groups)])
        words = re.findall(r"[^\s,;]+", self.starts.text())
        if wrong := [word for word in words if not word.isdecimal() or len(word) > 12]:
            raise LabelPropError(f"“{wrong[0]}” is not a frame's number.")
        return team.parts_by_frames(now, self.count.value(), list(map(int, words)) or None)

    def _refresh(self) -> None:
        by_classes = bool(self.way.currentIndex())
        self.form.setRowVisible(self.classes, by_classes)
        for field in (self.count, self.starts):
            self.form.setRowVisible(field, not by_classes)
        self.count.setEnabled(not self.starts.text().strip())
        try:
            parts = self._parts()
            lines = [f"Part {part.number}: {share_of(part)}" for part in parts[:_PARTS_LISTED]]
            lines += [f"and {counted(len(parts) - len(lines), 'other')}"] * (len(parts) > len(lines))
        except LabelPropError as error:
            parts, lines = [], [str(error)]
        self.summary.setText("\n".join(lines))
        self.go.setEnabled(bool(parts and self.path.text().strip()))
        self.adjustSize()

    def accept(self) -> None:
        session, project, parts, folder = self._session, self._session.project, self._parts(), self.chosen_path()

        def done(paths: list[Path]) -> None:
            text = f"Wrote {paths[0].name} and {counted(len(paths) - 1, 'other part')} to {folder}."
            session.tell_of_folder(f"{text} When they come back, choose File, Merge parts or copies.", folder)

        session.settings.setValue("parts_folder", str(folder))
        session.settings.setValue("folder", str(folder))
        session.jobs.start(
            "files", lambda control: team.split(project, parts, folder, control), done, title="Splitting"
        )
        super().accept()
