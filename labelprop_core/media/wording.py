"""Lists in messages."""

from collections.abc import Iterable, Sequence
from itertools import groupby

_MOST_LISTED = 5


def some_of(items: Sequence[str]) -> str:
    """The first few items, and how many more there are."""
    rest = len(items) - _MOST_LISTED
    return ", ".join(items[:_MOST_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")


def describe_frames(frames: Iterable[int]) -> str:
    """Such as "frame 4" or "frames 4 to 9, 12"."""
    ordered = sorted(frames)
    runs = [[frame for _, frame in run] for _, run in groupby(enumerate(ordered), lambda pair: pair[1] - pair[0])]
    listed = some_of([f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs])
    return f"frame {listed}" if len(ordered) == 1 else f"frames {listed}"
