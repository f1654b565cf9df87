"""Progress and notices on standard error."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

from labelprop_core.runtime.control import Control

_STEPS = 1000
_LAYOUT = "{desc} {percentage:3.0f}% |{bar}| {elapsed}, {remaining} left"


@contextmanager
def progress_bar(title: str) -> Iterator[Control]:
    """A control whose bar appears with the first progress, so a refusal stands alone. A log gets few redraws."""
    from tqdm import tqdm

    interval = 0.2 if sys.stderr.isatty() else 10
    bar, lock = None, Lock()

    def advance(fraction: float) -> None:
        nonlocal bar
        with lock:
            if bar is None and fraction > 0:
                bar = tqdm(desc=title, total=_STEPS, bar_format=_LAYOUT, mininterval=interval, miniters=1)
                stack.callback(bar.close)
            if bar is not None:
                bar.update(max(0, round(fraction * _STEPS) - bar.n))

    with ExitStack() as stack:
        yield Control(on_progress=advance, on_notice=lambda sentence: tqdm.write(sentence, sys.stderr))
