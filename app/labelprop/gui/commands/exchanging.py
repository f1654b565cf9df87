"""Loading class lists, importing keyframes and exporting labels."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QMessageBox, QWidget

from labelprop_core import formats
from labelprop_core.formats.legend import Legend
from labelprop_core.labels.classes import LabelClass
from labelprop_core.media.wording import describe_frames
from labelprop_core.project.import_edits import PreparedImport
from labelprop_core.runtime.control import Control

from ..file_dialogs import ask_for_file
from ..notices import Notice
from ..session import Session
from ..words import counted


class Exchanging:
    def __init__(self, session: Session, window: QWidget) -> None:
        self._session, self._window = session, window
        self._loaded = Legend()

    def choose_classes(self) -> None:
        kinds = "Class lists (*.txt *.csv *.tsv *.json *.yaml *.yml);;All files (*)"
        if path := ask_for_file(self._session.settings, "Load a class list", kinds):
            self.load_classes(path)

    def load_classes(self, file_or_preset: Path | str) -> None:
        legend = formats.read_classes(file_or_preset)
        self._session.project.add_classes(legend)
        self._loaded = legend

    def legend(self) -> Sequence[LabelClass]:
        """The project's classes, with the mask values that the last loaded list gives them while it still fits."""
        classes = self._session.snapshot.classes
        loaded, own = ({(each.id, each.name, each.colour): each for each in part} for part in (self._loaded, classes))
        if not loaded.keys() <= own.keys():
            return classes
        return self._loaded.extended(each for key, each in own.items() if key not in loaded)

    def import_keyframes(self, path: Path, every: int = 1, match_objects: bool = False) -> None:
        """Masks become keyframes, but one of our own exports keeps each frame's state."""
        session, project, classes = self._session, self._session.project, self.legend()
        remarks: list[str] = []

        def work(control: Control) -> PreparedImport:
            control = replace(control, on_notice=remarks.append)
            with formats.read_work(path, project.source, classes or None, control.part(0, 0.5)) as theirs:
                taken = set(sorted(theirs.states)[::every])
                return project.prepare_import(theirs, control.part(0.5, 1), frames=taken, match_objects=match_objects)

        def done(prepared: PreparedImport) -> None:
            session.leaving.emit()
            if prepared.replaced:
                self._ask_to_replace(prepared.replaced, partial(self._import, prepared, remarks))
            else:
                self._import(prepared, remarks, replacing=False)

        session.jobs.start("files", work, done, title="Importing")

    def _ask_to_replace(self, frames: list[int], then: Callable[[bool], None]) -> None:
        text = f"The import differs from your paint or reviewed labels on {describe_frames(frames)}."
        box = QMessageBox(QMessageBox.Icon.Question, "Replace your paint?", text, parent=self._window)
        box.setInformativeText("Its other frames are imported either way.")
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        replacing = box.addButton("Replace mine", QMessageBox.ButtonRole.DestructiveRole)
        box.setDefaultButton(keeping := box.addButton("Keep mine", QMessageBox.ButtonRole.AcceptRole))
        box.addButton(QMessageBox.StandardButton.Cancel)

        def answered(button: QAbstractButton) -> None:
            if button in (replacing, keeping):
                with self._session.guarded():
                    then(button is replacing)

        box.buttonClicked.connect(answered)
        self._session.opened.connect(box.reject)
        box.open()

    def _import(self, prepared: PreparedImport, remarks: list[str], replacing: bool) -> None:
        session = self._session
        painted, now = session.project.import_work(prepared, replacing), session.snapshot
        keyframes, drafts = sum(map(now.is_keyframe, painted)), prepared.drafts.drafts
        numbers = set().union(*(now.tracks.on_frame(index) for index in painted if prepared.paint[index].objects))
        counts = {"keyframe": keyframes, "touch-up": len(painted) - keyframes, "draft": len(drafts)}
        if brought := ", ".join(counted(count, noun) for noun, count in counts.items() if count):
            objects = f" with {counted(len(numbers), 'object')}" * bool(numbers)
            text = f"Imported {brought}{objects}."
            session.go_to(min(painted or drafts))
        else:
            text = "The import brought no new paint."
        if kept := len(prepared.paint) - len(painted):
            text += f" Your own stays on {counted(kept, 'frame')}."
        session.told.emit(Notice(" ".join([text, *remarks]), stays=bool(remarks)))

    def export(self, out: Path, format_name: str, options: "formats.ExportOptions") -> None:
        """Export the labels as they are now, whatever happens to the project meanwhile."""
        session, snapshot = self._session, self._session.snapshot
        remarks: list[str] = []

        def work(control: Control) -> int:
            return formats.export(snapshot, out, format_name, options, replace(control, on_notice=remarks.append))

        def done(count: int) -> None:
            session.settings.setValue(self._export_key(format_name), str(out))
            text = "\n".join([f"Exported {counted(count, 'frame')} to {out}", *remarks])
            session.tell_of_folder(text, out, stays=bool(remarks))

        session.settings.setValue("format", format_name)
        session.settings.setValue("export_folder", str(out.parent))
        session.jobs.start("files", work, done, title="Exporting")

    def proposed_folder(self, format_name: str) -> Path:
        """Where this source was last exported to, or else a new folder, as an export replaces what it finds."""
        settings = self._session.settings
        if earlier := settings.text(self._export_key(format_name)):
            return Path(earlier)
        first = Path(
            settings.text("export_folder", str(Path.home())), f"{self._session.source_path.stem}-{format_name}"
        )
        folder, number = first, 1
        while folder.exists():
            number += 1
            folder = first.with_name(f"{first.name}-{number}")
        return folder

    def _export_key(self, format_name: str) -> str:
        return f"exported/{self._session.project.source.fingerprint[:32]}-{format_name}"
