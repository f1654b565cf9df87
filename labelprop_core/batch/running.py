"""Running many jobs, in local processes or on a Dask cluster."""

import json
import multiprocessing
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import fmean
from threading import Event, Thread
from typing import TYPE_CHECKING, Any, TypeAlias

from ..formats.bundle import MANIFEST
from ..formats.labelling import FrameState
from ..formats.output import Output, read_ledger
from ..runtime.control import Control
from ..runtime.errors import Cancelled, LabelPropError, how_to_install
from ..runtime.parallel import thread_count
from ..runtime.process import tune_process
from .job import Job, open_job
from .report import REPORT, Outcome, ranked, report_csv

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Submit: TypeAlias = Callable[[Job], Future[Outcome]]

_POLL_SECONDS = 0.1
_CONNECT_SECONDS = 10


def run_batch(
    jobs: Sequence[Job], out: Path, control: Control, *, workers: int | None = None, scheduler: str | None = None
) -> list[Outcome]:
    """Run every job that has no up-to-date export, and write the report into `out`."""
    outcomes: list[Outcome] = []
    with Output(out) as output:
        output.begin([REPORT])
        with _on_cluster(scheduler) if scheduler else _on_this_machine(workers) as submit:
            pending = {submit(job): job for job in jobs}
            while pending:
                control.advance_to(len(outcomes) / len(jobs))
                for future in wait(pending, _POLL_SECONDS, FIRST_COMPLETED).done:
                    outcomes.append(outcome := _outcome_of(future.result, pending.pop(future)))
                    control.notice(f"{outcome.name}: {outcome.status}. {outcome.message}".strip())
        outcomes = ranked(outcomes)
        output.write(REPORT, report_csv(outcomes))
        control.advance_to(1)
        output.commit()
    return outcomes


def _outcome_of(work: Callable[[], Outcome], job: Job) -> Outcome:
    try:
        return work()
    except Exception as error:  # whatever ends one clip, the others carry on
        expected = isinstance(error, LabelPropError | OSError)
        return Outcome(job.out.name, "failed", str(error) if expected else f"{type(error).__name__}: {error}")


def run_clip(job: Job, cancel: Event | None = None) -> Outcome:
    """What a worker does, wherever it is. The export records what it was made from, so there is no other state."""
    notices: list[str] = []
    control = Control(cancel or Event(), on_notice=notices.append)
    with open_job(job, control) as opened:
        digest = opened.digest()
        up_to_date = _manifest_of_whole_export(job.out).get("inputs") == digest
        if not up_to_date:
            opened.run(control, digest)
    frames = _manifest_of_whole_export(job.out)["frames"]
    errors = {frame["name"]: frame["expected_error"] for frame in frames if frame["state"] != FrameState.PAINTED}
    return Outcome(
        job.out.name,
        "kept" if up_to_date else "done",
        " ".join(notices),
        len(frames),
        round(fmean(errors.values() or [0]), 6),
        max(errors, key=errors.__getitem__, default=""),
    )


def _manifest_of_whole_export(folder: Path) -> Any:
    files = read_ledger(folder)
    with suppress(OSError, ValueError):
        if files and all((folder / file).is_file() for file in files):
            return json.loads((folder / MANIFEST).read_bytes())
    return {}


@contextmanager
def _on_this_machine(workers: int | None) -> Iterator[Submit]:
    """Each clip gets a process of its own, so one that crashes or runs out of memory takes no other with it."""
    stop = Event()
    pool = ThreadPoolExecutor(workers or max(1, thread_count() // 2))
    try:
        yield lambda job: pool.submit(_in_own_process, job, stop)
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _in_own_process(job: Job, stop: Event) -> Outcome:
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


def _serve(job: Job, parent: "Connection") -> None:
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
        parent.send(_outcome_of(lambda: run_clip(job, cancel), job))


@contextmanager
def _on_cluster(address: str) -> Iterator[Submit]:
    """Dask gives the clips of a worker that dies to another."""
    try:
        from distributed import Client
    except ImportError as error:
        raise LabelPropError(f"A scheduler needs the cluster extra. {how_to_install('cluster')}") from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise LabelPropError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        executor = client.get_executor(pure=False)
        try:
            yield lambda job: executor.submit(run_clip, job)
        finally:
            executor.shutdown(wait=False)
