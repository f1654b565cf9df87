"""Spreading work over the cores, on threads."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from itertools import islice
from threading import Lock
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Each thread holds a frame's scratch arrays, so the memory limits bound their number.
MAX_THREADS = 8


def thread_count() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, MAX_THREADS)


class _BlasLimit:
    """The limit belongs to the process, so jobs that overlap share it, and the last to end lifts it."""

    def __init__(self) -> None:
        self._pools = ThreadpoolController()
        self._lock, self._users, self._held = Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            if self._users == 1:
                self._held.enter_context(self._pools.limit(limits=1, user_api="blas"))

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._held.close()


@cache
def one_blas_thread() -> AbstractContextManager[None]:
    """Our threads already fill the cores, and sums split over BLAS threads would vary with their number."""
    return _BlasLimit()


def parallel_map(work: Callable[[Item], Outcome], items: Iterable[Item]) -> Generator[Outcome, None, None]:
    """Like `map`, in order, but working a few items ahead. Closing the iterator ends its threads."""
    threads = thread_count()
    pool = ThreadPoolExecutor(threads, "labelprop")
    pending: deque[Future[Outcome]] = deque()
    try:
        for future in _submitted(pool, work, items):
            pending.append(future)
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _submitted(
    pool: ThreadPoolExecutor, work: Callable[[Item], Outcome], items: Iterable[Item]
) -> Iterator[Future[Outcome]]:
    """An error in making an item takes its turn after the earlier outcomes, however many threads there are."""
    try:
        for item in items:
            yield pool.submit(work, item)
    except Exception as error:
        failed: Future[Outcome] = Future()
        failed.set_exception(error)
        yield failed


@contextmanager
def run_ahead(items: Generator[Item, None, None], depth: int) -> Iterator[Iterator[Item]]:
    """Start a generator on a thread of its own, which stays up to `depth` items ahead of the reader."""
    pool = ThreadPoolExecutor(1, "labelprop")

    def fetch() -> list[Item]:
        return list(islice(items, 1))

    def read(pending: deque[Future[list[Item]]]) -> Iterator[Item]:
        while ready := pending.popleft().result():
            pending.append(pool.submit(fetch))
            yield ready[0]

    try:
        yield read(deque(pool.submit(fetch) for _ in range(depth)))
    finally:
        pool.shutdown(cancel_futures=True)
        items.close()
