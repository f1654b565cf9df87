"""Opening, saving, importing and exporting."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from labelprop_core import formats, media
from labelprop_core.control import Control
from labelprop_core.errors import LabelPropError
from labelprop_core.project import SUFFIX, Project, SourceChanged, SourceMissing

from ..session import Notice, Session
from ..settings import Recent
from ..words import counted

if TYPE_CHECKING:
    from labelprop_core.formats import ExportOptions

_VIDEOS = "Videos and projects (*.mp4 *.mov *.mkv *.avi *.webm *.m4v *.mts *.ts *.mpg *.labelprop);;All files (*)"
_CLASS_LISTS = "Class lists (*.txt *.csv *.json);;All files (*)"


def _with_source(path: Path, control: Control, open_project: Callable[[media.Source], Project]) -> Project:
    source = media.open_source(path, control)
    try:
        return open_project(source)
    except BaseException:
        source.close()
        raise


class Documents(QObject):
    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(session)
        self._session, self._window = session, window
        session.not_saved.connect(self._offer_to_save_elsewhere)

    def choose_file(self) -> None:
        if path := self.ask_for_file("Open a video or a project", _VIDEOS):
            self.open(path)

    def choose_folder(self) -> None:
        if path := self.ask_for_folder("Open a folder of frames"):
            self.open(path)

    def open(self, path: Path) -> None:
        """Open a project, or a source with the project that it had before. A failure keeps what is open."""
        session, path = self._session, path.resolve()
        if session.is_open and path in self._own_paths():
            session.tell(f"{path.name} is already open.")
        elif path.suffix.lower() == SUFFIX:
            self.open_with(path, lambda control: Project.open(path, control=control))
        else:
            self.open_with(path, lambda control: _with_source(path, control, Project.for_source))

    def close(self) -> bool:
        if closes := self.prepare_to_close():
            self._session.close()
        return closes

    def prepare_to_close(self) -> bool:
        """Finish what is half done. False if closing would lose work that the annotator wants to keep."""
        session = self._session
        if session.is_open:
            session.leaving.emit()
            session.wait_for_strokes()
            if session.project.unsaved:
                with session.guarded():
                    session.project.save()
            if session.project.unsaved and not self._may("Some edits could not be saved.", "Lose them"):
                return False
            if session.jobs.busy("files") and not self._may("An export or import is under way.", "Stop it"):
                return False
            self._remember()
        return True

    def save(self) -> None:
        self._session.project.save()
        self._session.edited.emit()
        self._session.tell(f"Every edit is saved as you make it, in {self._session.project.path}")

    def save_as(self) -> None:
        project = self._session.project
        proposed = self._start_folder() / f"{(project.source.path or project.path).stem}{SUFFIX}"
        name, _ = QFileDialog.getSaveFileName(
            self._window, "Save the project as", str(proposed), f"Projects (*{SUFFIX})"
        )
        if name:
            project.save_as(Path(name if name.lower().endswith(SUFFIX) else name + SUFFIX))
            self._remember()
            self.save()

    def choose_classes(self) -> None:
        if path := self.ask_for_file("Load a class list", _CLASS_LISTS):
            self.load_classes(path)

    def load_classes(self, file_or_preset: Path | str) -> None:
        session = self._session
        had_none = not session.snapshot.classes
        session.project.add_classes(formats.read_classes(file_or_preset))
        if had_none and session.snapshot.classes:
            session.choose(class_id=session.snapshot.classes[0].id)

    def import_keyframes(self, path: Path, every: int = 1) -> None:
        session, project, classes = self._session, self._session.project, self._session.snapshot.classes

        def work(control: Control) -> tuple[Any, Any, list[int]]:
            with formats.read_keyframes(path, project.source, classes or None, control.part(0, 0.5)) as masks:
                frames = sorted(masks)[::every]
                prepared = project.prepare_keyframes(((index, masks[index]) for index in frames), control)
                return prepared, masks.classes, frames

        def done(outcome: tuple[Any, Any, list[int]]) -> None:
            prepared, found, frames = outcome
            replaced = len(set(frames) & {*session.snapshot.keyframes, *session.snapshot.touch_ups})
            session.leaving.emit()
            project.import_keyframes(prepared, found)
            if not classes and session.snapshot.classes:
                session.choose(class_id=session.snapshot.classes[0].id)
            session.go_to(frames[0])
            warning = f" They replace your paint on {counted(replaced, 'frame')}; Undo brings it back." * bool(replaced)
            session.tell(f"Imported {counted(len(frames), 'keyframe')}.{warning}")

        session.jobs.start("files", work, done, title="Importing")

    def export(self, out: Path, format_name: str, options: "ExportOptions") -> None:
        """Export the labels as they are now, whatever happens to the project meanwhile."""
        session, snapshot = self._session, self._session.snapshot

        remarks: list[str] = []

        def work(control: Control) -> int:
            return formats.export(snapshot, out, format_name, options, replace(control, on_notice=remarks.append))

        def done(count: int) -> None:
            show = partial(QDesktopServices.openUrl, QUrl.fromLocalFile(out))
            text = "\n".join([f"Exported {counted(count, 'frame')} to {out}", *remarks])
            session.told.emit(Notice(text, {"Show the folder": show}, stays=bool(remarks)))

        session.jobs.start("files", work, done, title="Exporting")

    def ask_for_file(self, title: str, kinds: str) -> Path | None:
        return self._chosen(QFileDialog.getOpenFileName(self._window, title, str(self._start_folder()), kinds)[0])

    def ask_for_folder(self, title: str) -> Path | None:
        return self._chosen(QFileDialog.getExistingDirectory(self._window, title, str(self._start_folder())))

    def _may(self, situation: str, verb: str) -> bool:
        box = QMessageBox(QMessageBox.Icon.Warning, "Close the project?", situation, parent=self._window)
        go_on = box.addButton(f"{verb} and close", QMessageBox.ButtonRole.DestructiveRole)
        box.setDefaultButton(box.addButton("Keep it open", QMessageBox.ButtonRole.RejectRole))
        box.exec()
        box.deleteLater()
        return box.clickedButton() is go_on

    def _start_folder(self) -> Path:
        return Path(self._session.settings.text("folder", str(Path.cwd())))

    def _chosen(self, name: str) -> Path | None:
        if name:
            self._session.settings.setValue("folder", str(Path(name).parent))
        return Path(name) if name else None

    def _own_paths(self) -> set[Path]:
        project = self._session.project
        return {path.resolve() for path in (project.path, project.source.path) if path}

    def open_with(
        self, path: Path, work: Callable[[Control], Project], then: Callable[[], object] | None = None
    ) -> None:
        def attempt(control: Control) -> Project | LabelPropError:
            try:
                return work(control)
            except (SourceMissing, SourceChanged) as problem:
                return problem

        def done(outcome: Project | LabelPropError) -> None:
            if isinstance(outcome, SourceMissing | SourceChanged):
                self._session.told.emit(
                    Notice(str(outcome), self._remedies(path, outcome), is_problem=True, stays=True)
                )
            elif isinstance(outcome, Project):
                self._show(outcome, then)

        def discard(outcome: Project | LabelPropError) -> None:
            if isinstance(outcome, Project):
                outcome.close()

        self._session.jobs.cancel("open")
        self._session.jobs.start("open", attempt, done, title=f"Opening {path.name}", discard=discard)

    def _show(self, project: Project, then: Callable[[], object] | None) -> None:
        session = self._session
        if not self.close():
            project.close()
            return
        places = {entry.project: entry.frame for entry in session.settings.recent()}
        session.open(project, places.get(str(project.path), 0))
        self._remember()
        if then:
            then()

    def _remedies(self, path: Path, problem: SourceMissing | SourceChanged) -> dict[str, Callable[[], object]]:
        project_path = problem.project_path

        def relink(source: Path | None, accept_change: bool = False) -> None:
            if source:
                link = partial(Project.open, project_path, accept_change=accept_change)
                self.open_with(source, lambda control: _with_source(source, control, link))

        def start_afresh() -> None:
            self.open_with(path, lambda control: _with_source(path, control, partial(Project.for_source, fresh=True)))

        def keep_labels() -> None:
            self.open_with(path, lambda control: Project.open(project_path, accept_change=True, control=control))

        finders: dict[str, Callable[[], object]] = {
            "Find the video…": lambda: relink(self.ask_for_file("Where is the video now?", _VIDEOS)),
            "Find the folder…": lambda: relink(self.ask_for_folder("Where are the frames now?")),
        }
        if isinstance(problem, SourceMissing):
            return finders
        if path.suffix.lower() == SUFFIX:
            return {"Keep my labels": keep_labels} if problem.fits else finders
        keep = {"Keep my labels": partial(relink, path, True)} if problem.fits else {}
        return {**keep, "Start a new project": start_afresh}

    def _remember(self) -> None:
        session, project = self._session, self._session.project
        session.settings.remember(Recent(str(project.path), str(project.source.path or project.path), session.index))

    def _offer_to_save_elsewhere(self, reason: str) -> None:
        offers = {"Save elsewhere…": self.save_as, "Try again": self.save}
        self._session.told.emit(Notice(reason, offers, is_problem=True, stays=True))
