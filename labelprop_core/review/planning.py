"""Which frames to look at and to paint next, from each frame's expected error alone."""

from collections.abc import Iterable, Mapping

import numpy as np

from ..labels.arrays import Array

_VISIT_GAP = 5  # a touch-up repairs about this many frames each way
_LASTING_SHARE = 0.7  # of a span's lowest error: doubt along boundaries, which no keyframe removes


def review_order(errors: Mapping[int, float], reviewed: Iterable[int] = ()) -> list[int]:
    """The frames that are not reviewed, worst first. Those close to an earlier one wait until the end."""
    worst_first = sorted(errors.keys() - set(reviewed), key=lambda index: (-errors[index], index))
    first: list[int] = []
    later: list[int] = []
    covered: set[int] = set()
    for index in worst_first:
        if index in covered:
            later.append(index)
        else:
            first.append(index)
            covered.update(range(index - _VISIT_GAP, index + _VISIT_GAP + 1))
    return first + later


def suggest_keyframe(errors: Mapping[int, float], cuts: Iterable[int] = ()) -> int | None:
    """The frame whose correction should save the most error, or None if every frame is a keyframe.

    `errors` holds the expected error of every frame that is not a keyframe, with 1 for an unlabelled one.
    """
    frames = np.array(sorted(errors), int)
    if not len(frames):
        return None
    starts = np.flatnonzero((np.diff(frames) > 1) | np.isin(frames[1:], list(cuts))) + 1
    choices = [_best_in_span(span, np.array([errors[index] for index in span])) for span in np.split(frames, starts)]
    return max(choices, key=lambda choice: choice[0])[1]


def _best_in_span(frames: Array, errors: Array) -> tuple[float, int]:
    """What a keyframe could save in a span, and the frame that halves it."""
    totals = (errors - _LASTING_SHARE * errors.min()).cumsum()
    return float(totals[-1]), int(frames[np.searchsorted(totals, totals[-1] / 2)])
