"""Work on other threads, whose outcomes arrive on the GUI thread."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from queue import SimpleQueue
from threading import Event, Semaphore
from traceback import clear_frames
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from labelprop_core.runtime.control import Control
from labelprop_core.runtime.errors import Cancelled, LabelPropError

Outcome = TypeVar("Outcome")


@dataclass(eq=False)
class Job:
    lane: str
    title: str  # the status bar shows the jobs that have one
    ended: Callable[[], None] | None
    refused: Callable[[LabelPropError], object] | None = None
    cancel: Event = field(default_factory=Event)
    progress: float | None = None
    notice: str = ""


class Jobs(QObject):
    """Each lane is one thread, which runs its jobs in order.

    Nothing is heard from a job once it is cancelled. An exception on either thread ends it, and goes to `failed`.
    """

    changed = Signal()
    titled_changed = Signal()
    failed = Signal(Exception)
    _posted = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.running: list[Job] = []
        self._lanes: dict[str, ThreadPoolExecutor] = {}
        self._inbox: SimpleQueue[tuple[Job, Callable[[], object], Callable[[], None] | None]] = SimpleQueue()
        self._posted.connect(self._receive, Qt.ConnectionType.QueuedConnection)

    def start(
        self,
        lane: str,
        work: Callable[[Control], Outcome],
        done: Callable[[Outcome], object] | None = None,
        *,
        title: str = "",
        ended: Callable[[], None] | None = None,
        discard: Callable[[Outcome], None] | None = None,
        refused: Callable[[LabelPropError], object] | None = None,
    ) -> None:
        """Call `done` with what `work` returns, or `discard` if the job was cancelled too late to stop it.

        `ended` comes before `done`, and also after a failure or a cancellation.
        `refused` gets the work's `LabelPropError` in place of `failed`.
        """
        self._submit(Job(lane, title, ended, refused), work, done, discard)

    def stream(
        self,
        lane: str,
        work: Callable[[Control], Iterable[Outcome]],
        each: Callable[[Outcome], object],
        done: Callable[[], object] | None = None,
        *,
        title: str = "",
        ended: Callable[[], None] | None = None,
    ) -> None:
        """Call `each` with everything that `work` yields. The worker waits rather than let outcomes pile up."""
        job, room = Job(lane, title, ended), Semaphore()

        def take(outcome: Outcome) -> None:
            room.release()
            each(outcome)

        def pump(control: Control) -> None:
            for outcome in work(control):
                while not room.acquire(timeout=0.05):
                    control.check()
                control.check()
                self._post(job, partial(take, outcome))

        self._submit(job, pump, (lambda _: done()) if done else None, None)

    def busy(self, lane: str) -> bool:
        return any(job.lane == lane for job in self.running)

    def foremost(self) -> Job | None:
        """The titled job that is at work on what was asked for last."""
        titled = [job for job in self.running if job.title]
        return next((job for job in titled if job.lane == titled[-1].lane), None)

    def cancel(self, *lanes: str) -> None:
        for job in [job for job in self.running if job.lane in lanes]:
            self._end(job)

    def wait_for(self, *lanes: str) -> None:
        """Block until the jobs of these lanes, which must be short, have ended."""
        while any(map(self.busy, lanes)):
            self._handle(*self._inbox.get())

    def shut_down(self) -> None:
        """Cancel everything, and wait until no thread is left."""
        self.cancel(*self._lanes)
        while self._lanes:
            self._lanes.popitem()[1].shutdown(cancel_futures=True)
        while not self._inbox.empty():
            self._receive()

    def _submit(
        self,
        job: Job,
        work: Callable[[Control], Outcome],
        done: Callable[[Outcome], object] | None,
        discard: Callable[[Outcome], None] | None,
    ) -> None:
        def report(name: str, value: object) -> None:
            setattr(job, name, value)  # the status bar polls these, so a chatty job cannot flood the event queue

        def finish(outcome: Outcome) -> None:
            self._end(job)
            if done:
                done(outcome)

        def fail(error: Exception) -> None:
            self._end(job)
            if job.refused and isinstance(error, LabelPropError):
                job.refused(error)
            elif not isinstance(error, Cancelled):
                self.failed.emit(error)

        def run() -> None:
            control = Control(job.cancel, partial(report, "progress"), partial(report, "notice"))
            try:
                control.check()
                outcome = work(control)
                self._post(job, partial(finish, outcome), partial(discard, outcome) if discard else None)
            except Exception as error:
                clear_frames(error.__traceback__)  # so that generators end their threads here, and not on the GUI's
                self._post(job, partial(fail, error))

        if job.lane not in self._lanes:
            self._lanes[job.lane] = ThreadPoolExecutor(1, f"labelprop-{job.lane}")
        self.running.append(job)
        self._lanes[job.lane].submit(run)
        self._announce(job)

    def _post(self, job: Job, call: Callable[[], object], otherwise: Callable[[], None] | None = None) -> None:
        self._inbox.put((job, call, otherwise))
        self._posted.emit()

    def _receive(self) -> None:
        if not self._inbox.empty():
            self._handle(*self._inbox.get())

    def _handle(self, job: Job, call: Callable[[], object], otherwise: Callable[[], None] | None) -> None:
        try:
            if job in self.running:
                call()
            elif otherwise:
                otherwise()
        except Exception as error:
            self._end(job)
            self.failed.emit(error)

    def _end(self, job: Job) -> None:
        if job in self.running:
            self.running.remove(job)
            job.cancel.set()
            try:
                if job.ended:
                    job.ended()
            except Exception as error:
                self.failed.emit(error)
            self._announce(job)

    def _announce(self, job: Job) -> None:
        self.changed.emit()
        if job.title:
            self.titled_changed.emit()
