"""Filling the cache while the annotator paints, so that a propagation has only the labels left to do."""

from collections.abc import Iterable
from contextlib import suppress

from ..labels.spans import plan_spans
from ..runtime.control import Control
from .footage import Footage
from .lighting import ColourChanged, SteadiedFrames
from .tracks import follow_tracks


def work_ahead(footage: Footage, frames: range, keyframes: Iterable[int], control: Control) -> None:
    """Compute the default method's motion among `frames`. It does one thing at a time, to leave room for painting."""
    sweeps = [
        (key, span.frames if key == span.before else span.frames[::-1])
        for span in plan_spans(frames, keyframes)
        for key in span.anchors
    ]
    for index in frames[1:]:
        control.check()
        footage.coarse_flow(index, index - 1)
        footage.coarse_flow(index - 1, index)
    for done, (key, away) in enumerate(sweeps):
        with suppress(ColourChanged):
            for _ in follow_tracks(SteadiedFrames.of(footage, key), away):
                control.advance_to(done / len(sweeps))
