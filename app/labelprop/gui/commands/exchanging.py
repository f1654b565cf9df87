"""Loading class lists, importing keyframes and exporting labels."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from labelprop_core import formats
from labelprop_core.formats.legend import Legend
from labelprop_core.labels.by_frame import ByFrame
from labelprop_core.labels.classes import LabelClass
from labelprop_core.project.records import Paint
from labelprop_core.runtime.control import Control

from ..file_dialogs import ask_for_file
from ..notices import Notice
from ..session import Session
from ..words import counted

_Imported: TypeAlias = tuple[dict[int, Paint], Sequence[LabelClass]]


class Exchanging:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._loaded = Legend()

    def choose_classes(self) -> None:
        kinds = "Class lists (*.txt *.csv *.tsv *.json *.yaml *.yml);;All files (*)"
        if path := ask_for_file(self._session.settings, "Load a class list", kinds):
            self.load_classes(path)

    def load_classes(self, file_or_preset: Path | str) -> None:
        legend = formats.read_classes(file_or_preset)
        self._session.project.add_classes(legend)
        self._loaded = legend

    def _legend(self) -> Sequence[LabelClass]:
        """The project's classes, with the mask values that the last loaded list gives them while it still fits."""
        classes = self._session.snapshot.classes
        loaded, own = ({(each.id, each.name, each.colour): each for each in part} for part in (self._loaded, classes))
        if not loaded.keys() <= own.keys():
            return classes
        return self._loaded.extended(each for key, each in own.items() if key not in loaded)

    def import_keyframes(self, path: Path, every: int = 1, match_objects: bool = False) -> None:
        session, project, classes = self._session, self._session.project, self._legend()

        def work(control: Control) -> _Imported:
            with formats.read_keyframes(path, project.source, classes or None, control.part(0, 0.5)) as masks:
                taken = ByFrame(sorted(masks)[::every], masks.__getitem__)
                match = match_objects or not masks.objects_are_linked
                reading = control.part(0.5, 1)
                return project.prepare_keyframes(
                    taken, reading, objects=masks.objects, match_objects=match
                ), masks.classes

        def done(imported: _Imported) -> None:
            keyframes, their_classes = imported
            session.leaving.emit()
            replaced = len(keyframes.keys() & {*session.snapshot.keyframes, *session.snapshot.touch_ups})
            project.import_keyframes(keyframes, their_classes)
            session.go_to(min(keyframes))
            warning = f" They replace your paint on {counted(replaced, 'frame')}; Undo brings it back." * bool(replaced)
            numbers = set().union(
                *map(session.snapshot.tracks.on_frame, (i for i in keyframes if keyframes[i].objects))
            )
            objects = f" with {counted(len(numbers), 'object')}" * bool(numbers)
            session.tell(f"Imported {counted(len(keyframes), 'keyframe')}{objects}.{warning}")

        session.jobs.start("files", work, done, title="Importing")

    def export(self, out: Path, format_name: str, options: "formats.ExportOptions") -> None:
        """Export the labels as they are now, whatever happens to the project meanwhile."""
        session, snapshot = self._session, self._session.snapshot
        remarks: list[str] = []

        def work(control: Control) -> int:
            return formats.export(snapshot, out, format_name, options, replace(control, on_notice=remarks.append))

        def done(count: int) -> None:
            session.settings.setValue(self._export_key(format_name), str(out))
            show = partial(QDesktopServices.openUrl, QUrl.fromLocalFile(out))
            text = "\n".join([f"Exported {counted(count, 'frame')} to {out}", *remarks])
            session.told.emit(Notice(text, {"Show the folder": show}, stays=bool(remarks)))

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
