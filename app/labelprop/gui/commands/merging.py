"""Merging parts and copies into the open project."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QWidget

from labelprop_core.project import team

from ..file_dialogs import PROJECTS, ask_for_files
from ..session import Session
from ..widgets.merge_dialog import MERGE, MergeDialog


class Merging:
    def __init__(self, session: Session, window: QWidget) -> None:
        self._session, self._window = session, window

    def choose_parts(self) -> None:
        if paths := ask_for_files(self._session.settings, "Merge parts or copies", PROJECTS):
            self.plan(paths)

    def plan(self, paths: Sequence[Path]) -> None:
        """Work the merge out, and show it. Nothing changes until the annotator agrees."""
        session, project = self._session, self._session.project
        session.wait_for_strokes()
        session.jobs.cancel(MERGE)
        session.jobs.start(
            MERGE,
            lambda control: team.plan_merge(project, paths, control=control),
            self._show,
            title="Planning the merge",
            discard=team.Merge.close,
        )

    def _show(self, merge: "team.Merge") -> None:
        self._session.leaving.emit()
        self._session.wait_for_strokes()
        if merge.is_outdated:  # choices made in it would be refused
            merge.close()
            self.plan(merge.paths)
        elif merge.changes or merge.conflicts:
            self._session.set_playing(False)
            MergeDialog(self._session, merge, self._window).open()
        else:
            merge.close()
            self._session.tell(" ".join(["There is nothing new to merge.", *merge.notes]))
