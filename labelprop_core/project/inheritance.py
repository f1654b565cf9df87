"""A method takes its anchors for certain. A group that goes on from a propagated frame must keep that frame's doubt."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from ..labels.arrays import Array
from ..labels.result import CERTAIN, FrameResult
from ..labels.spans import Span
from ..motion import Footage
from ..motion.flow import pixel_grid, sample
from ..runtime.control import Control
from ..runtime.spool import Spool


def with_inherited_doubt(
    results: Iterable[FrameResult], footage: Footage, span: Span, start: int, levels: Array, control: Control
) -> Iterator[FrameResult]:
    """No pixel comes out surer than the pixel of frame `start`, with confidence `levels`, that it descends from."""
    frames = span.frames if start == span.before else span.frames[::-1]
    doubt = cv2.resize(CERTAIN - levels, footage.coarse_size[::-1], interpolation=cv2.INTER_AREA)
    origin = grid = pixel_grid(footage.coarse_size)
    with Spool() as doubts:
        for steps, index in enumerate(frames, 1):
            control.check()
            origin = sample(origin, grid + footage.coarse_flow(index, index - frames.step))
            # Towards a keyframe at the other end, the labels owe less and less to the start.
            share = 1 - steps / (len(frames) + 1) if len(span.anchors) == 2 else 1
            doubts[index] = [cv2.convertScaleAbs(sample(doubt, origin), alpha=share)]
        for result in results:
            limit = CERTAIN - cv2.resize(doubts[result.index][0], result.labels.shape[::-1])
            scale = np.minimum(limit / np.maximum(result.levels[0], 1, dtype=np.float32), 1)
            lowered = np.rint(result.levels * scale).astype(np.uint8)
            lowered[0] = np.maximum(lowered[0], 1)
            yield FrameResult(result.index, result.ids, lowered)
