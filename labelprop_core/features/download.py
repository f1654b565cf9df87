"""Downloading files from Hugging Face into its own cache, in a way that Cancel can stop."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Lock, Thread
from typing import Any

from ..runtime.control import Control
from ..runtime.errors import Cancelled

_POLL_SECONDS = 0.05
_without_xet_lock = Lock()


def download(name: str, revision: str, files: Sequence[str], total_bytes: int, control: Control) -> Path:
    """The folder that holds the files. Any failure is a `ConnectionError` that names its kind.

    The transfer has a thread of its own, so a stalled connection delays neither Cancel nor the end of the process.
    """
    transfer = _Transfer()
    Thread(target=transfer.run, args=(name, revision, files), name="labelprop-download", daemon=True).start()
    try:
        while not wait([transfer.folder], _POLL_SECONDS).done:
            control.advance_to(min(transfer.received_bytes / total_bytes, 0.99))
    finally:
        transfer.stop.set()
    control.check()
    if error := transfer.folder.exception():
        raise ConnectionError(getattr(error, "strerror", None) or type(error).__name__) from error
    control.advance_to(1)
    return transfer.folder.result()


class _Transfer:
    def __init__(self) -> None:
        self.folder: Future[Path] = Future()
        self.stop = Event()
        self.received_bytes = 0.0

    def run(self, name: str, revision: str, files: Sequence[str]) -> None:
        try:
            from huggingface_hub import hf_hub_download

            with _without_xet():
                for file in files:
                    self._count(0)
                    path = hf_hub_download(name, file, revision=revision, tqdm_class=self._progress_bar())
            self.folder.set_result(Path(path).parent)
        except Exception as error:  # the client's errors share no base class
            self.folder.set_exception(error)

    def _count(self, received_bytes: float) -> None:
        if self.stop.is_set():
            raise Cancelled
        self.received_bytes += received_bytes

    def _progress_bar(self) -> type:
        from tqdm import tqdm

        count = self._count

        class Progress(tqdm):  # type: ignore[misc]
            def __init__(self, *_: Any, **__: Any) -> None:
                super().__init__(disable=True)

            def update(self, n: float = 1) -> None:
                count(n)

        return Progress


@contextmanager
def _without_xet() -> Iterator[None]:
    """Xet swallows an exception from the progress bar and goes on. The same files come over HTTP, which stops."""
    from huggingface_hub import constants

    with _without_xet_lock:
        before, constants.HF_HUB_DISABLE_XET = constants.HF_HUB_DISABLE_XET, True
        try:
            yield
        finally:
            constants.HF_HUB_DISABLE_XET = before
