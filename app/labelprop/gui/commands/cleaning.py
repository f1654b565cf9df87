"""Cleaning up the frame in view, or the selected ones."""

from dataclasses import asdict

from PySide6.QtWidgets import QWidget

from labelprop_core.paint.clean_up import CleanUp
from labelprop_core.project.clean_up import CleanUpRun

from ..session import Session
from ..updating import PROPAGATION, Updating
from ..widgets.clean_up import CleanUpDialog
from ..words import counted


class Cleaning:
    def __init__(self, session: Session, updating: Updating, window: QWidget) -> None:
        self._session, self._updating, self._window = session, updating, window

    def ask(self) -> None:
        self._session.set_playing(False)
        CleanUpDialog(self._frames(), self._last_amounts(), self._start, self._window).open()

    def again(self) -> None:
        """Paint is cleaned only when the dialog was told so."""
        self._start(self._last_amounts(), False)

    def _frames(self) -> range:
        return self._session.selection or range(self._session.index, self._session.index + 1)

    def _last_amounts(self) -> CleanUp:
        return CleanUp(**{name: int(value) for name, value in self._session.settings.table("clean_up").items()})

    def _start(self, amounts: CleanUp, of_paint: bool) -> None:
        session, project = self._session, self._session.project
        session.settings.set_table("clean_up", {name: str(value) for name, value in asdict(amounts).items()})
        with session.guarded():
            session.wait_for_strokes()
            run = project.clean_up(self._frames(), amounts, of_paint)
            # It takes the place of a propagation, as a result that was under way would come back uncleaned.
            self._updating.make_way()
            session.jobs.stream(
                PROPAGATION,
                run.deliveries,
                project.deliver,
                lambda: self._sum_up(run, of_paint),
                title=f"Cleaning up {counted(len(run.frames), 'frame')}",
                ended=lambda: project.finish(run),
            )

    def _sum_up(self, run: CleanUpRun, of_paint: bool) -> None:
        session, changes = self._session, [count for count in run.changes.values() if count]
        if changes:
            session.tell(f"Cleaned up {counted(sum(changes), 'pixel')} on {counted(len(changes), 'frame')}.")
        elif not run.frames:
            session.tell("There is nothing to clean up on unlabelled or reviewed frames.")
        elif not of_paint and any(map(session.snapshot.is_keyframe, run.frames)):
            session.tell(session.keys.spelt("Nothing was changed. To clean your own paint, tick that in {clean_up}."))
        else:
            session.tell("There was nothing to clean up.")
