"""Dividing a source into spans, the units of work."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise


@dataclass(frozen=True)
class Span:
    """Consecutive frames to infer, and the labelled frames just outside them.

    `before` is `frames.start - 1` or None. `after` is `frames.stop` or None. A span with neither is a shot
    without a keyframe, and stays unlabelled.
    """

    frames: range
    before: int | None
    after: int | None

    @property
    def anchors(self) -> list[int]:
        return [index for index in (self.before, self.after) if index is not None]


def common_frames(frames: range, others: range) -> range:
    """The frames that two consecutive ranges share."""
    return range(max(frames.start, others.start), min(frames.stop, others.stop))


def plan_spans(frames: range, keyframes: Iterable[int], cuts: Iterable[int] = ()) -> list[Span]:
    """The spans that cover `frames`, apart from keyframes. A cut is the first frame of a new shot."""
    keys, shot_starts = set(keyframes), set(cuts)
    inner = {edge for edge in (*keys, *(key + 1 for key in keys), *shot_starts) if edge in frames}
    return [
        Span(
            range(start, stop),
            start - 1 if start - 1 in keys and start not in shot_starts else None,
            stop if stop in keys and stop not in shot_starts else None,
        )
        for start, stop in pairwise(sorted({frames.start, frames.stop, *inner}))
        if start not in keys
    ]
