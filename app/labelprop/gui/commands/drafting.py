"""Importing drafts, and choosing the labeller that makes them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from labelprop_core import formats
from labelprop_core.labels.classes import LabelClass
from labelprop_core.media.wording import some_of
from labelprop_core.project import labeller_file
from labelprop_core.project.draft_edits import PreparedDrafts
from labelprop_core.runtime.control import Control
from labelprop_core.runtime.errors import LabelPropError

from ..file_dialogs import ask_for_file
from ..models import Models, load
from ..notices import Notice
from ..session import Session
from ..updating import Updating
from ..words import counted, frame_range
from .learning import Learning

if TYPE_CHECKING:
    from labelprop_core.labellers import Labeller

_LANE = "labeller"
_HOW_TO_CORRECT = "Drafts may be wrong: press {doubtful} to see the most doubtful region, and correct it with a stroke."


class Drafting(QObject):
    def __init__(self, session: Session, models: Models, updating: Updating) -> None:
        super().__init__(session)
        self._session, self._models, self._updating = session, models, updating
        self.learning = Learning(session, models, self.use_labeller)
        self._after_opening = QTimer(self, singleShot=True, interval=0)  # opening clears the messages
        self._after_opening.timeout.connect(self._on_opened)
        session.opened.connect(self._after_opening.start)

    def import_drafts(self, path: Path, classes: Sequence[LabelClass], add_unknown: bool) -> None:
        """`classes` are the project's. Without `add_unknown`, the drafts' other classes are left out."""
        session, project = self._session, self._session.project
        remarks: list[str] = []

        def work(control: Control) -> tuple[PreparedDrafts, Sequence[LabelClass]]:
            reading = replace(control.part(0, 0.3), on_notice=remarks.append)
            with formats.read_drafts(path, project.source, classes or None, reading, add_unknown=add_unknown) as drafts:
                return project.prepare_drafts(drafts, path.name, control.part(0.3, 1)), drafts.classes

        def done(imported: tuple[PreparedDrafts, Sequence[LabelClass]]) -> None:
            prepared, their_classes = imported
            project.add_drafts(prepared, their_classes)
            if session.index not in prepared.drafts:
                session.go_to(min(prepared.drafts))
            are_few = len(session.snapshot.layout.drafted) < session.length
            advice = "Press {propagate} to label the other frames from them." if are_few else _HOW_TO_CORRECT
            text = f"Imported drafts of {counted(len(prepared.drafts), 'frame')}. {session.keys.spelt(advice)}"
            session.told.emit(Notice(" ".join([text, *remarks]), stays=bool(remarks)))

        session.jobs.start("files", work, done, title="Importing drafts")

    def clear_drafts(self) -> None:
        """Those of the selected frames, or else all."""
        session, selection = self._session, self._session.selection
        if frames := [index for index in session.snapshot.contents.drafts if not selection or index in selection]:
            session.project.clear_drafts(frames)
            session.tell(f"Cleared the drafts of {counted(len(frames), 'frame')}. Your paint stays.")
        elif selection:
            session.tell(f"There are no imported drafts on {frame_range(selection)}.")

    def choose_labeller(self) -> None:
        settings = self._session.settings
        videos = settings.text("folder", str(Path.cwd()))  # where the next video is looked for stays as it is
        if last := settings.last_labeller():
            settings.setValue("folder", str(last.parent))
        path = ask_for_file(settings, "Choose a labeller", "Labellers (*.labeller *.onnx);;All files (*)")
        settings.setValue("folder", videos)
        if path:
            self.use_labeller(path)

    def use_labeller(self, path: Path) -> None:
        """The project changes only once the labeller has drafted the frame in view."""
        session, path, classes = self._session, path.resolve(), self._session.snapshot.classes
        session.project.document.check_writable()

        def read(_: Control) -> "Labeller":
            from labelprop_core.labellers import for_classes

            labeller = labeller_file.load(path)
            if classes:
                for_classes(labeller, classes)  # so that nothing is downloaded for one that does not fit
            return labeller

        def found(labeller: "Labeller") -> None:
            self._with_models(labeller, partial(self._try_out, labeller, path))

        session.jobs.cancel(_LANE)
        session.jobs.start(_LANE, read, found, title=f"Loading {path.name}")

    def remove_labeller(self) -> None:
        if record := self._session.snapshot.contents.labeller:
            self._session.project.remove_labeller()
            self._session.tell(f"{record.name} no longer drafts this project. Your paint stays.")

    def _with_models(self, labeller: "Labeller", then: Callable[[], object]) -> None:
        session, project = self._session, self._session.project

        def if_still_open() -> None:
            if session.is_open and session.project is project:
                then()

        self._models.require_all(labeller.models, f"The labeller {labeller.name}", if_still_open)

    def _try_out(self, labeller: "Labeller", path: Path) -> None:
        session, footage, index = self._session, self._session.footage, self._session.index

        def work(control: Control) -> None:
            for model in labeller.models:
                load(model, control)
            labeller.draft(footage, index, control)

        session.jobs.start(_LANE, work, lambda _: self._adopt(labeller, path), title="Drafting this frame")

    def _adopt(self, labeller: "Labeller", path: Path) -> None:
        session = self._session
        session.project.set_labeller(path)
        session.settings.set_last_labeller(path)
        self._updating.resume()  # the same labeller, chosen again, changes nothing in the project
        record = session.snapshot.contents.labeller
        known = {class_id for class_id, _ in record.classes} if record else set()
        text = f"Drafting with {labeller.name}. {session.keys.spelt(_HOW_TO_CORRECT)}"
        if unknown := [each.name for each in session.snapshot.classes if each.id not in known]:
            text += f" It does not know these classes, so paint them yourself: {some_of(unknown)}."
        if (spare := len(labeller.classes) - len(known)) > 0:
            text += f" The project lacks {spare:,} of its classes, whose pixels stay void."
        session.tell(text)

    def _on_opened(self) -> None:
        session = self._session
        if not session.can_edit:
            return
        snapshot = session.snapshot
        if snapshot.contents.labeller:
            session.jobs.start(_LANE, lambda _: snapshot.labeller(), self._resume, refused=self._offer_remedies)
        elif snapshot.contents.drafts:
            self._updating.resume()
        elif not (snapshot.contents.paint or snapshot.contents.results) and (last := session.settings.last_labeller()):
            offers = {
                "Use it": partial(self.use_labeller, last),
                "Stop offering it": partial(session.settings.set_last_labeller, None),
            }
            session.tell(f"Start from the drafts of {last.name}?", offers)

    def _resume(self, labeller: "Labeller | None") -> None:
        if labeller:
            self._with_models(labeller, self._updating.resume)

    def _offer_remedies(self, problem: LabelPropError) -> None:
        offers = {"Choose a labeller…": self.choose_labeller, "Stop using it": self.remove_labeller}
        self._session.warn(str(problem), offers)
