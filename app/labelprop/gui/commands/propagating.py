"""Starting and stopping propagations."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject

from labelprop_core.methods import DEFAULT_METHOD, missing_models
from labelprop_core.project import Run

from ..looking_ahead import find_cuts
from ..models import Models
from ..session import Session
from ..updating import PROPAGATION, Updating, work_of
from ..words import counted, frame_range


class Propagating(QObject):
    def __init__(self, session: Session, models: Models, updating: Updating) -> None:
        super().__init__(session)
        self._session, self._models, self._updating = session, models, updating
        self._run: Run | None = None
        session.edited.connect(self._stop_if_undone)
        session.paint_changed.connect(self._hand_over_if_overtaken)

    def choose_method(self, name: str) -> None:
        self._models.choose_method(name)

    def propagate(self, redo: bool = False) -> None:
        """The selected frames, or else the whole video."""
        self._start(partial(self._session.project.propagate, self._session.selection, redo=redo))

    def fill_between(self) -> None:
        self._start(partial(self._session.project.fill_between, self._session.index))

    def advance(self, direction: int) -> None:
        session = self._session
        self._start(partial(session.project.advance, session.index, direction * session.choices.group), follow=True)

    def refresh_stale(self) -> None:
        self._start(self._session.project.refresh_stale)

    def cancel(self) -> None:
        """Stop what was asked for, and bringing frames up to date too."""
        self._session.jobs.cancel(PROPAGATION)
        self._updating.cancel()

    def _start(self, plan: Callable[[], Run], follow: bool = False) -> None:
        session = self._session
        session.set_playing(False)
        session.wait_for_strokes()
        if missing := missing_models(session.choices.method):
            session.choose(method=DEFAULT_METHOD)
            session.tell(f"{missing[0].title} is no longer on this computer, so the method is now {DEFAULT_METHOD}.")
        self._look_for_cuts(plan, session.index if follow else None)

    def _look_for_cuts(self, plan: Callable[[], Run], followed: int | None) -> None:
        """Labels must not cross a cut, and a long video's own search may not have got this far yet."""
        session, project = self._session, self._session.project
        session.jobs.cancel(PROPAGATION)
        run = plan()
        if session.snapshot.cuts_searched or not run.frames:
            self._launch(run, followed)
            return
        project.finish(run)
        frames = range(max(run.frames[0] - 1, 0), min(run.frames[-1] + 2, session.length))

        def found(cuts: list[int]) -> None:
            project.set_found_cuts(cuts, None if len(frames) == session.length else frames)
            self._launch(plan(), followed)

        session.jobs.start(
            PROPAGATION, partial(find_cuts, project.source, frames), found, title="Looking for shot cuts"
        )

    def _launch(self, run: Run, followed: int | None) -> None:
        session, project = self._session, self._session.project

        def ended() -> None:
            self._run = None
            project.finish(run)

        def done() -> None:
            if followed == session.index and run.end is not None:
                session.go_to(run.end)
            if followed is None:
                self._sum_up(run)

        if run.frames:
            self._run = run
            title = f"Propagating {counted(len(run.frames), 'frame')}"
            self._updating.make_way()
            session.jobs.stream(PROPAGATION, work_of(run, session), project.deliver, done, title=title, ended=ended)
        else:
            ended()
            done()

    def _sum_up(self, run: Run) -> None:
        session = self._session
        text = f"Propagated {counted(len(run.frames), 'frame')}." if run.frames else "These frames are up to date."
        offers: dict[str, Callable[[], object]] = {}
        if bare := session.snapshot.shots_without_paint:
            more = f" and {counted(len(bare) - 1, 'other shot')}" if len(bare) > 1 else ""
            text += f" Labels never cross a cut, so {frame_range(bare[0])}{more} stay void until they have paint."
            offers["Go there"] = partial(session.go_to, bare[0].start)
        elif run.frames:
            if found := session.snapshot.tracks.found:
                text += f" Found {counted(len(found), 'new object')} for you to confirm."
            text += session.keys.spelt(" Press {doubtful} to see the most doubtful region.")
        else:
            offers["Propagate them again"] = partial(self.propagate, redo=True)
        session.tell(text, offers)

    def _stop_if_undone(self) -> None:
        if self._run and not self._run.active:
            self._session.jobs.cancel(PROPAGATION)

    def _hand_over_if_overtaken(self) -> None:
        """The frames that were asked for are then labelled from the new paint."""
        if self._run and self._run.is_overtaken(self._session.snapshot):
            self._updating.take_over(self._run.remaining)
            self._session.jobs.cancel(PROPAGATION)
