"""The dialogs for importing drafts and for learning a labeller."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from labelprop_core.labels.classes import LabelClass

from ..commands.drafting import Drafting
from ..commands.learning import SUFFIX, Learning, TrainingData
from ..file_dialogs import ask_for_file, ask_for_folder, ask_for_new_file
from ..session import Session
from ..words import source_title
from .controls import row, tooltip
from .forms import PathDialog, remark

_PATH = Qt.ItemDataRole.UserRole


def _typed_path(field: QLineEdit) -> Path:
    return Path(field.text().strip()).expanduser().absolute()


def _browser(field: QLineEdit, text: str, ask: Callable[[], Path | None]) -> QPushButton:
    button = QPushButton(text, autoDefault=False)
    button.clicked.connect(lambda: field.setText(str(ask() or field.text())))
    return button


class DraftsDialog(PathDialog):
    def __init__(self, session: Session, drafting: Drafting, classes: Sequence[LabelClass], parent: QWidget) -> None:
        super().__init__(parent, "Import drafts", "Import")
        self._drafting, self._classes = drafting, classes
        kinds = "Annotations (*.png *.zip *.json *.xml *.npy *.npz);;All files (*)"
        folder = self.browser("Folder…", lambda: ask_for_folder(session.settings, "Import a folder of drafts"))
        file = self.browser("File…", lambda: ask_for_file(session.settings, "Import drafts", kinds))
        self.add_unknown = QCheckBox("Add the classes that this project lacks")
        about = (
            "Drafts are labels from a model or another tool, for a few frames or all. They may be wrong: they are "
            "steadied over time, and your paint overrules them. Any format of keyframes is recognised, and so are "
            "detections with scores and arrays of probabilities."
        )
        self.form.addRow(remark(about))
        self.form.addRow("From", row(self.path, folder, file))
        self.form.addRow("", self.add_unknown)
        self.form.setRowVisible(self.add_unknown, bool(classes) and not session.snapshot.contents.class_list.is_fixed)
        self.form.addRow(self.buttons)
        self.go.setEnabled(False)
        self.path.textChanged.connect(lambda text: self.go.setEnabled(bool(text.strip())))
        session.opened.connect(self.reject)

    def accept(self) -> None:
        self._drafting.import_drafts(self.chosen_path(), self._classes, self.add_unknown.isChecked())
        super().accept()


class LearnDialog(PathDialog):
    """Its path is the labeller to write."""

    def __init__(self, session: Session, learning: Learning, parent: QWidget) -> None:
        super().__init__(parent, "Learn a labeller", "Learn")
        self._session, self._learning = session, learning
        self.projects, self.tabs, self._summary = QListWidget(), QTabWidget(), remark()
        self.pictures, self.masks = QLineEdit(), QLineEdit()
        self.classes = QLineEdit(placeholderText="A file or a preset, if the masks have none")
        self.tabs.addTab(self._projects_page(), "From projects")
        self.tabs.addTab(self._masks_page(), "From masks")
        about = "A labeller drafts new videos with the same classes. It learns from paint and reviewed frames only."
        self.form.addRow(remark(about))
        self.form.addRow(self.tabs)
        self.form.addRow("Save as", row(self.path, self.browser("Choose…", self._ask_where)))
        self.form.addRow(self._summary)
        self.form.addRow(self.buttons)
        self.path.setText(str(learning.proposed_file()))
        if session.is_open and session.snapshot.labelled_frames():
            self.add_project(session.project.path, f"This project: {source_title(session.source_path)}")
        for entry in session.settings.recent():
            if not session.is_open or Path(entry.project) != session.project.path:
                self.add_project(Path(entry.project), entry.title, ticked=False)
        for field in (self.path, self.pictures, self.masks):
            field.textChanged.connect(self._refresh)
        self.projects.itemChanged.connect(self._refresh)
        self.tabs.currentChanged.connect(self._refresh)
        self._refresh()

    def add_project(self, path: Path, title: str, ticked: bool = True) -> None:
        item = QListWidgetItem(title, self.projects)
        item.setData(_PATH, str(path))
        item.setToolTip(tooltip(str(path)))
        item.setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)

    def _projects_page(self) -> QWidget:
        page, add = QWidget(), QPushButton("Add a project…", autoDefault=False)
        add.clicked.connect(self._ask_for_project)
        self.projects.setFixedHeight(7 * self.fontMetrics().height())
        layout = QVBoxLayout(page)
        layout.addWidget(self.projects)
        layout.addWidget(row(add, None))
        return page

    def _masks_page(self) -> QWidget:
        page, settings = QWidget(), self._session.settings

        def choices(field: QLineEdit, title: str, file: str) -> QWidget:
            folder = _browser(field, "Folder…", lambda: ask_for_folder(settings, title))
            return row(field, folder, _browser(field, file, lambda: ask_for_file(settings, title, "All files (*)")))

        class_list = _browser(self.classes, "File…", lambda: ask_for_file(settings, "The class list", "All files (*)"))
        form = QFormLayout(page)
        form.addRow("Pictures", choices(self.pictures, "The pictures", "Video…"))
        form.addRow("Masks", choices(self.masks, "Their masks", "File…"))
        form.addRow("Class list", row(self.classes, class_list))
        return page

    def _ask_for_project(self) -> None:
        if path := ask_for_file(self._session.settings, "Learn from", "Projects (*.labelprop);;All files (*)"):
            self.add_project(path.resolve(), source_title(path))

    def _ask_where(self) -> Path | None:
        kinds = f"Labellers (*{SUFFIX})"
        return ask_for_new_file(self._session.settings, "Save the labeller as", kinds, self.chosen_path().name)

    def _out(self) -> Path:
        path = self.chosen_path()
        return path if path.suffix.lower() == SUFFIX else Path(f"{path}{SUFFIX}")

    def _data(self) -> TrainingData | None:
        if self.tabs.currentIndex() == 0:
            items = map(self.projects.item, range(self.projects.count()))
            ticked = tuple(Path(item.data(_PATH)) for item in items if item.checkState() is Qt.CheckState.Checked)
            return TrainingData(ticked) if ticked else None
        if not (self.pictures.text().strip() and self.masks.text().strip()):
            return None
        return TrainingData((_typed_path(self.pictures),), _typed_path(self.masks), self.classes.text().strip() or None)

    def _refresh(self) -> None:
        replaces = self._out().is_file()
        self._summary.setText("That file exists. Projects that use it will ask for their labeller again.")
        self.form.setRowVisible(self._summary, replaces)
        self.go.setText("Learn and replace" if replaces else "Learn")
        self.go.setEnabled(bool(self._data() and self.path.text().strip()))

    def accept(self) -> None:
        data, out = self._data(), self._out()
        super().accept()
        if data:
            self._learning.learn(data, out)
