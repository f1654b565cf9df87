"""Starting propagations, and preparing for them while the annotator paints."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import QObject, QTimer

from labelprop_core import neural
from labelprop_core.control import Control
from labelprop_core.media import Source
from labelprop_core.methods import DEFAULT_METHOD, METHODS
from labelprop_core.motion import Footage
from labelprop_core.project import Delivery, Run

from ..models import with_model
from ..session import Session
from ..warm_up import get_ready, warm_up
from ..words import counted, frame_range

LANE = "propagation"
_MOTION_AHEAD = 60  # frames on each side of the one in view
_IDLE_MILLISECONDS = 1500


def _find_cuts(source: Source, frames: range | None, control: Control) -> list[int]:
    from labelprop_core.shots import find_cuts

    return find_cuts(source, control, frames)


def _compute_motion(footage: Footage, frames: range, keyframes: list[int], control: Control) -> None:
    warm_up(DEFAULT_METHOD, Control(control.cancel))
    from labelprop_core.motion.ahead import work_ahead

    work_ahead(footage, frames, keyframes, control)


class Propagating(QObject):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._run: Run | None = None
        self._prepared: tuple[range, list[int]] | None = None
        self._idle = QTimer(self, singleShot=True, interval=_IDLE_MILLISECONDS)
        self._idle.timeout.connect(self._work_ahead)
        session.opened.connect(self._on_opened)
        session.moved.connect(self._make_way)
        session.jobs.titled_changed.connect(self._make_way)
        session.edited.connect(self._on_edited)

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
        self._session.jobs.cancel(LANE)

    def _start(self, plan: Callable[[], Run], follow: bool = False) -> None:
        session = self._session
        session.set_playing(False)
        session.wait_for_strokes()
        start = partial(self._look_for_cuts, plan, session.index if follow else None)
        if METHODS[session.choices.method].needs_neural_extra:
            with_model(session, neural.DINO, start)
        else:
            start()

    def _look_for_cuts(self, plan: Callable[[], Run], followed: int | None) -> None:
        """Labels must not cross a cut, and a long video's own search may not have got this far yet."""
        session, project = self._session, self._session.project
        self.cancel()
        run = plan()
        if session.snapshot.cuts_searched or not run.frames:
            self._launch(run, followed)
            return
        project.finish(run)
        frames = range(max(run.frames[0] - 1, 0), min(run.frames[-1] + 2, session.length))

        def found(cuts: list[int]) -> None:
            project.set_found_cuts(cuts, None if len(frames) == session.length else frames)
            self._launch(plan(), followed)

        session.jobs.start(LANE, partial(_find_cuts, project.source, frames), found, title="Looking for shot cuts")

    def _launch(self, run: Run, followed: int | None) -> None:
        session, project, footage = self._session, self._session.project, self._session.footage
        method = session.choices.method

        def work(control: Control) -> Iterator[Delivery]:
            warm_up(method, control)
            return run.deliveries(footage, method, control)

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
            session.jobs.stream(LANE, work, project.deliver, done, title=title, ended=ended)
        else:
            ended()
            done()

    def _sum_up(self, run: Run) -> None:
        session = self._session
        text = f"Propagated {counted(len(run.frames), 'frame')}." if run.frames else "These frames are up to date."
        offers: dict[str, Callable[[], object]] = {}
        if bare := session.snapshot.shots_without_keyframe:
            more = f" and {counted(len(bare) - 1, 'other shot')}" if len(bare) > 1 else ""
            text += f" Labels never cross a cut, so {frame_range(bare[0])}{more} stay void until they have a keyframe."
            offers["Go there"] = partial(session.go_to, bare[0].start)
        elif run.frames:
            text += " Press N to see the most doubtful region."
        else:
            offers["Propagate them again"] = partial(self.propagate, redo=True)
        session.tell(text, offers)

    def _on_opened(self) -> None:
        self._prepared = None
        if self._session.is_open:
            self._session.jobs.start("warm-up", partial(get_ready, self._session.choices.method))

    def _is_waited_for(self) -> bool:
        return self._session.playing or any(job.title for job in self._session.jobs.running)

    def _make_way(self) -> None:
        """Guesswork gives up the cores to whatever the annotator is waiting for."""
        if self._is_waited_for():
            self._session.jobs.cancel("motion", "cuts")
        self._idle.start()

    def _on_edited(self) -> None:
        if self._run and not self._run.active:
            self.cancel()
        self._idle.start()

    def _work_ahead(self) -> None:
        session, jobs = self._session, self._session.jobs
        if not session.is_open or self._is_waited_for():
            return
        if not session.snapshot.cuts_searched and not jobs.busy("cuts"):
            jobs.start("cuts", partial(_find_cuts, session.project.source, None), session.project.set_found_cuts)
        frames = self._likely_frames()
        wanted = frames, [index for index in session.snapshot.keyframes if index in frames]
        if wanted != self._prepared:
            jobs.cancel("motion")
            work = partial(_compute_motion, session.footage, *wanted)
            jobs.start("motion", work, lambda _: setattr(self, "_prepared", wanted))

    def _likely_frames(self) -> range:
        """The frames from the keyframe before this one to the keyframe after it, as far as is worth guessing."""
        index, keyframes = self._session.index, self._session.snapshot.keyframes
        first = max(0, index - _MOTION_AHEAD, *keyframes[: bisect_left(keyframes, index)][-1:])
        last = min(self._session.length - 1, index + _MOTION_AHEAD, *keyframes[bisect_right(keyframes, index) :][:1])
        return range(first, last + 1)
