"""Running clips on a Dask cluster."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from threading import Event, Thread
from typing import TYPE_CHECKING

from ..runtime.control import Control
from ..runtime.errors import LabelPropError, how_to_install
from .clip import outcome_of, run_clip
from .report import Outcome
from .settings import ClipJob

if TYPE_CHECKING:
    from distributed import Client

_POLL_SECONDS = 0.25
_CONNECT_SECONDS = 10
_ANSWER_SECONDS = 60


def run_on_cluster(jobs: Sequence[ClipJob], address: str, control: Control) -> Generator[Outcome, None, None]:
    """Dask gives the clips of a worker that dies to another. If the scheduler is lost, the unfinished clips fail."""
    with _connected(address) as client:
        pending = {client.submit(_on_worker, job, pure=False): job for job in jobs}
        had_workers = True
        while pending:
            control.check()
            workers = _count_workers(client)
            if workers is None or any(future.cancelled() for future in pending):
                lost = f"The Dask scheduler at {address} was lost. Run the command again to resume."
                yield from (Outcome(job.out.name, "failed", lost) for job in pending.values())
                return
            if had_workers and not workers:
                control.notice(f"The Dask scheduler at {address} has no workers. Waiting for: dask worker {address}")
            had_workers = workers > 0
            for future in [future for future in pending if future.done()]:
                yield outcome_of(future.result, pending.pop(future))
            control.cancel.wait(_POLL_SECONDS if pending else 0)


@contextmanager
def _connected(address: str) -> Iterator["Client"]:
    """Closing the client cancels its clips."""
    try:
        from distributed import Client
        from distributed.utils import silence_logging_cmgr
    except ImportError as error:
        raise LabelPropError(f"A scheduler needs the cluster extra. {how_to_install('cluster')}") from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise LabelPropError(f"No Dask scheduler answers at {address}: {error}") from error
    with silence_logging_cmgr("critical"), client:  # Dask logs tracebacks for a lost scheduler, which the report names
        yield client


def _count_workers(client: "Client") -> int | None:
    """None if the scheduler does not answer."""
    try:
        return len(client.nthreads(callback_timeout=_ANSWER_SECONDS)) if client.status == "running" else None
    except OSError:
        return None


def _on_worker(job: ClipJob) -> Outcome:
    """Dask cannot stop a running task, but only marks it as cancelled. So the clip watches that mark."""
    from distributed import Status, get_worker

    worker, cancel = get_worker(), Event()
    task = worker.state.tasks[worker.get_current_task()]

    def watch() -> None:
        while not cancel.wait(_POLL_SECONDS):
            if task.state == "cancelled" or worker.status in (Status.closing, Status.closed):
                cancel.set()

    Thread(target=watch, daemon=True).start()
    try:
        return run_clip(job, cancel)
    finally:
        cancel.set()
