"""Running clips in processes on this machine."""

import multiprocessing
import signal
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import suppress
from threading import Event, Thread
from typing import TYPE_CHECKING

from ..runtime.control import Control
from ..runtime.errors import Cancelled, LabelPropError
from ..runtime.parallel import thread_count
from ..runtime.process import tune_process
from .clip import outcome_of, run_clip
from .report import Outcome
from .settings import ClipJob

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_POLL_SECONDS = 0.1


def run_locally(jobs: Sequence[ClipJob], workers: int | None, control: Control) -> Generator[Outcome, None, None]:
    """Each clip gets a process of its own, so one that crashes or runs out of memory takes no other with it."""
    stop = Event()
    pool = ThreadPoolExecutor(workers or max(1, thread_count() // 2))
    try:
        pending = {pool.submit(_in_own_process, job, stop): job for job in jobs}
        while pending:
            control.check()
            for future in wait(pending, _POLL_SECONDS, FIRST_COMPLETED).done:
                yield outcome_of(future.result, pending.pop(future))
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _in_own_process(job: ClipJob, stop: Event) -> Outcome:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(job, theirs))
    with theirs:
        process.start()
    try:
        with ours:
            while not ours.poll(_POLL_SECONDS):
                if stop.is_set():
                    raise Cancelled
            return ours.recv()
    except (EOFError, OSError):
        process.join()
        raise LabelPropError(f"Its process ended with code {process.exitcode}, perhaps for want of memory.") from None
    finally:
        process.join()


def _serve(job: ClipJob, parent: "Connection") -> None:
    """Run a clip, until the parent hangs up or dies."""
    tune_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cancel = Event()

    def watch() -> None:
        with suppress(EOFError, OSError):
            parent.recv()
        cancel.set()

    Thread(target=watch, daemon=True).start()
    with suppress(OSError):
        parent.send(outcome_of(lambda: run_clip(job, cancel), job))
