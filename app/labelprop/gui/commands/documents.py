"""Opening, saving and closing projects."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMessageBox, QWidget

from labelprop_core import media
from labelprop_core.project import SUFFIX, Project, ProjectMissing, SourceChanged, SourceMissing
from labelprop_core.runtime.control import Control
from labelprop_core.runtime.errors import LabelPropError

from ..file_dialogs import PROJECTS, ask_for_file, ask_for_folder, ask_for_new_file
from ..notices import Notice
from ..session import Session
from ..settings import Recent

_VIDEOS = "Videos and projects (*.mp4 *.mov *.mkv *.avi *.webm *.m4v *.mts *.ts *.mpg *.labelprop);;All files (*)"
_open_project = partial(Project.open, or_view=True)


def _with_source(path: Path, control: Control, open_project: Callable[..., Project]) -> Project:
    source = media.open_source(path, control)
    try:
        return open_project(source, control=control)
    except BaseException:
        source.close()
        raise


class Documents(QObject):
    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(session)
        self._session, self._window = session, window
        session.not_saved.connect(self._offer_to_save_elsewhere)
        session.source_overwritten.connect(self._offer_to_open_again)

    def choose_file(self) -> None:
        if path := ask_for_file(self._session.settings, "Open a video or a project", _VIDEOS):
            self.open(path)

    def choose_folder(self) -> None:
        if path := ask_for_folder(self._session.settings, "Open a folder of frames"):
            self.open(path)

    def open(self, path: Path) -> None:
        """Open a project, or a source with the project that it had before. A failure keeps what is open."""
        session, path = self._session, path.resolve()
        if session.is_open and path in self._own_paths():
            session.tell(f"{path.name} is already open.", {"Open it again": self.open_again})
        elif path.suffix.lower() == SUFFIX:
            self.open_with(path, lambda control: _open_project(path, control=control))
        else:
            self.open_with(path, lambda control: _with_source(path, control, partial(Project.for_source, or_view=True)))

    def open_again(self) -> None:
        """Close the project and open it with its source as that is now."""
        project = self._session.project
        source, reopen = project.source.path, partial(_open_project, project.path)
        if source and self.close():
            self.open_with(source, lambda control: _with_source(source, control, reopen))

    def start_another(self) -> None:
        """Open a new project on the same source. The present one stays as it is."""
        session = self._session
        source, earlier, classes = session.project.source.path, session.project.path, session.snapshot.classes

        def started() -> None:
            text = f"This is a new project. The earlier one is among the recent projects, and in {earlier}"
            offers = {"Use its classes": partial(session.project.add_classes, classes)} if classes else {}
            session.told.emit(Notice(text, offers, stays=True))

        if source:
            fresh = partial(Project.for_source, fresh=True)
            self.open_with(source, lambda control: _with_source(source, control, fresh), started)

    def open_with(
        self, path: Path, work: Callable[[Control], Project], then: Callable[[], object] | None = None
    ) -> None:
        """Show the project that `work` returns, or offer remedies if it or its source has moved or changed."""
        session = self._session

        def refused(problem: LabelPropError) -> None:
            session.warn(str(problem), self._remedies(path, problem))

        session.jobs.cancel("open")
        session.jobs.start(
            "open",
            work,
            lambda project: self._show(project, then),
            title=f"Opening {path.name}",
            discard=Project.close,
            refused=refused,
        )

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
        if not self._session.can_edit:
            self._session.tell(f"You are viewing {self._session.project.path}")
            return
        self._session.project.save()
        self._session.edited.emit()
        self._session.tell(f"Every edit is saved as you make it, in {self._session.project.path}")

    def save_as(self) -> None:
        project = self._session.project
        proposed = f"{self._session.source_path.stem}{SUFFIX}"
        if path := ask_for_new_file(self._session.settings, "Save the project as", PROJECTS, proposed):
            project.save_as(path if path.suffix.lower() == SUFFIX else path.with_name(path.name + SUFFIX))
            self._remember()
            self.save()

    def _may(self, situation: str, verb: str) -> bool:
        box = QMessageBox(QMessageBox.Icon.Warning, "Close the project?", situation, parent=self._window)
        go_on = box.addButton(f"{verb} and close", QMessageBox.ButtonRole.DestructiveRole)
        box.setDefaultButton(box.addButton("Keep it open", QMessageBox.ButtonRole.RejectRole))
        box.exec()
        box.deleteLater()
        return box.clickedButton() is go_on

    def _own_paths(self) -> set[Path]:
        project = self._session.project
        return {path.resolve() for path in (project.path, project.source.path) if path}

    def _show(self, project: Project, then: Callable[[], object] | None) -> None:
        session = self._session
        if session.can_edit and project.path == session.project.path:  # it is this window that has it
            project.close()
            session.tell("Its project is open here already.")
            return
        if not self.close():
            project.close()
            return
        places = {entry.project: entry.frame for entry in session.settings.recent()}
        part = project.snapshot().contents.part
        session.open(project, places.get(str(project.path), part.frames[0] if part and part.frames else 0))
        self._remember()
        if project.notices:
            self._tell_what_opening_found()
        if then:
            then()

    def _tell_what_opening_found(self) -> None:
        project = self._session.project
        text, offers = " ".join(project.notices), dict[str, Callable[[], object]]()
        if project.read_only:
            offers["Open it again"] = self.open_again
        elif project.has_paint_for_changed_pictures():
            text += " If the pictures now in their places show the same, you can keep your labels on those."
            offers["Keep my labels"] = project.keep_paint_on_changed_pictures
        self._session.told.emit(Notice(text, offers, stays=True))

    def _remedies(self, path: Path, problem: LabelPropError) -> dict[str, Callable[[], object]]:
        if not isinstance(problem, ProjectMissing | SourceMissing | SourceChanged):
            return {}
        project_path = problem.project_path

        def relink(source: Path | None, accept_change: bool = False) -> None:
            if source:
                link = partial(_open_project, project_path, accept_change=accept_change)
                self.open_with(source, lambda control: _with_source(source, control, link))

        def start_afresh() -> None:
            self.open_with(path, lambda control: _with_source(path, control, partial(Project.for_source, fresh=True)))

        def keep_labels() -> None:
            self.open_with(path, lambda control: _open_project(project_path, accept_change=True, control=control))

        def find_project() -> None:
            if found := ask_for_file(self._session.settings, "Where is the project now?", PROJECTS):
                self.open_with(found, lambda control: _with_source(path, control, partial(_open_project, found)))

        if isinstance(problem, ProjectMissing):
            return {"Find the project…": find_project, "Start a new project": start_afresh}
        finders: dict[str, Callable[[], object]] = {
            "Find the video…": lambda: relink(ask_for_file(self._session.settings, "Where is the video now?", _VIDEOS)),
            "Find the folder…": lambda: relink(ask_for_folder(self._session.settings, "Where are the frames now?")),
        }
        if isinstance(problem, SourceMissing):
            return finders
        if path.suffix.lower() == SUFFIX:
            return {"Keep my labels": keep_labels} if problem.fits else finders
        keep = {"Keep my labels": partial(relink, path, True)} if problem.fits else {}
        return {**keep, "Start a new project": start_afresh}

    def _remember(self) -> None:
        session, project = self._session, self._session.project
        session.settings.remember(Recent(str(project.path), str(session.source_path), session.index))

    def _offer_to_open_again(self, reason: str) -> None:
        self._session.warn(reason, {"Open it again": self.open_again})

    def _offer_to_save_elsewhere(self, reason: str) -> None:
        self._session.warn(reason, {"Save elsewhere…": self.save_as, "Try again": self.save})
