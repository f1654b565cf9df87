"""Bringing labelled frames up to date after an edit, without being asked."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator

from PySide6.QtCore import QObject, QTimer

from labelprop_core.methods import DEFAULT_METHOD, METHODS, missing_models
from labelprop_core.project import Correction, Delivery, Run
from labelprop_core.project.planning import awaiting_drafts, stale_frames
from labelprop_core.runtime.control import Control

from .labellers import ready_labeller
from .models import load
from .session import Session
from .tools.toolbox import Toolbox
from .warm_up import warm_up
from .words import counted

PROPAGATION, REVISION, UPDATE = "propagation", "revision", "update"  # lanes; the first is for what was asked for
_PAUSE_MILLISECONDS = 400  # after an edit, since another often follows
_PREVIEWED = 2  # of the corrections that wait, only the latest are worth a preview


def work_of(run: Run, session: Session) -> Callable[[Control], Iterator[Delivery]]:
    """A run's work by the chosen method, outwards from the frame in view."""
    footage, index, chosen = session.footage, session.index, session.choices.method
    method = DEFAULT_METHOD if missing_models(chosen) else chosen

    def work(control: Control) -> Iterator[Delivery]:
        warm_up(method, control)
        for model in METHODS[method].models:
            load(model, control)
        ready_labeller(run.snapshot, control)
        for delivery in run.deliveries(footage, method, control, near=index):
            control.notice("")  # whatever held the first frames up is over
            yield delivery

    return work


class Updating(QObject):
    """First each edit revises the results around it, in turn. Then whatever is still stale is labelled again.

    Frames that have drafts get their first labels in the same way, the one in view first.
    """

    def __init__(self, session: Session, toolbox: Toolbox) -> None:
        super().__init__(session)
        self._session, self._toolbox = session, toolbox
        self._corrections: deque[Correction] = deque()
        self._further: set[int] = set()  # frames that an interrupted propagation was asked for
        self._is_due = False
        self._run: Run | None = None
        self._near = 0  # the frame that was in view when the run began
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self._update)
        toolbox.painting.corrected.connect(self._on_corrected)
        session.paint_changed.connect(self._on_paint_changed)
        session.opened.connect(self._forget)
        session.moved.connect(self._on_moved)
        toolbox.gestured.connect(self._on_gesture)

    @property
    def is_at_work(self) -> bool:
        return self._is_due or any(map(self._session.jobs.busy, (REVISION, UPDATE)))

    def cancel(self) -> None:
        """Leave the rest stale until the next edit."""
        self._forget()
        self._session.jobs.cancel(REVISION, UPDATE)

    def take_over(self, frames: Iterable[int]) -> None:
        """Label these frames too, with the next update."""
        self._further.update(frames)

    def resume(self) -> None:
        """Go on with the frames that have drafts and no labels yet."""
        if not self._run and awaiting_drafts(self._session.snapshot):
            self._schedule()

    def make_way(self) -> None:
        """Stop labelling, and go on when nothing else is under way."""
        if self._run:
            self._further |= self._run.remaining - self._run.snapshot.contents.results.keys()
            self._session.jobs.cancel(UPDATE)
            self._schedule()

    def _forget(self) -> None:
        self._corrections.clear()
        self._further.clear()
        self._is_due = False
        self._pause.stop()

    def _schedule(self) -> None:
        self._is_due = True
        self._pause.start()

    def _on_gesture(self) -> None:
        """A stroke will restart the update anyway, and its graph cut should find the cores free."""
        if self._toolbox.is_pressed and self._toolbox.tool.is_under_way:
            self.make_way()

    def _on_moved(self) -> None:
        """A labeller takes long over a clip, so it starts again from a frame that is still blank."""
        session, run = self._session, self._run
        if not (run and run.snapshot.contents.labeller) or session.playing or session.index == self._near:
            return
        if session.index in run.remaining and session.index not in session.snapshot.contents.results:
            self.make_way()

    def _on_paint_changed(self) -> None:
        self.make_way()
        project = self._session.project
        if project.redo_name:  # an undo may have brought back results from before the revisions that are under way
            self._corrections.clear()
            self._session.jobs.cancel(REVISION)
        if self._further or project.snapshot().contents.results or project.snapshot().layout.drafted:
            self._schedule()

    def _on_corrected(self, correction: Correction) -> None:
        self._corrections.append(correction)
        self._schedule()
        self._revise_next()

    def _revise_next(self) -> None:
        session = self._session
        if not self._corrections or session.jobs.busy(REVISION):
            return
        correction, project, footage = self._corrections.popleft(), session.project, session.footage
        preview = len(self._corrections) < _PREVIEWED

        def work(control: Control) -> Iterator[Delivery]:
            warm_up(DEFAULT_METHOD, control)
            yield from correction.revisions(footage, control, preview)

        session.jobs.stream(
            REVISION,
            work,
            project.deliver,
            self._revise_next,
            title="Carrying the edit along",
            ended=lambda: project.finish(correction),
        )

    def _plan(self, further: set[int]) -> Run:
        project = self._session.project
        run = project.update(further)
        if run.frames or project.redo_name or not (waiting := awaiting_drafts(project.snapshot())):
            return run
        # The drafts came before the project was opened, so there is no undo step to join.
        project.finish(run)
        waiting += stale_frames(project.snapshot())
        return project.propagate(range(min(waiting), max(waiting) + 1))

    def _update(self) -> None:
        session, jobs = self._session, self._session.jobs
        if self._toolbox.is_pressed or any(map(jobs.busy, ("touch-up", "scribbles", REVISION, PROPAGATION))):
            self._pause.start()
            return
        further, project = self._further.copy(), session.project
        self._forget()
        with session.guarded():
            run = self._plan(further)

            def ended() -> None:
                self._run = None
                project.finish(run)

            if run.frames:
                verb = "Drafting" if awaiting_drafts(run.snapshot) else "Updating"
                self._run, self._near, title = run, session.index, f"{verb} {counted(len(run.frames), 'frame')}"
                jobs.stream(UPDATE, work_of(run, session), project.deliver, title=title, ended=ended)
