"""Progress and notices on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from labelprop_core.control import Control

_STEPS = 1000


@contextmanager
def progress_bar(title: str) -> Iterator[Control]:
    """A control that draws a bar. In a log file the bar is redrawn only now and then."""
    from tqdm import tqdm

    interval = 0.2 if sys.stderr.isatty() else 10
    layout = "{desc} {percentage:3.0f}% |{bar}| {elapsed}, {remaining} left"
    with tqdm(desc=title, total=_STEPS, bar_format=layout, mininterval=interval, delay=0.01, miniters=1) as bar:

        def advance(fraction: float) -> None:
            bar.update(max(0, round(fraction * _STEPS) - bar.n))

        yield Control(on_progress=advance, on_notice=lambda sentence: bar.write(sentence, sys.stderr))
