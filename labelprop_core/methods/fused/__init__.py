"""The default method."""

from collections.abc import Iterator

import numpy as np

from ...motion.flow import pixel_grid, sample
from ...result import FrameResult
from ..protocol import Task


def propagate_span(task: Task) -> Iterator[FrameResult]:
    footage, done = task.footage, 0
    for anchor in task.anchors:
        labels, previous = footage.labels_at_working_size(anchor.labels), anchor.index
        origin = grid = pixel_grid(footage.size)
        for index in task.away_from(anchor):
            if anchor is not min(task.anchors, key=lambda other: abs(other.index - index)):
                break
            flow = footage.flow(index, previous)
            origin, previous, done = sample(origin, grid + flow), index, done + 1
            ids = np.stack([sample(labels, origin + shift, nearest=True) for shift in (0, 2, -2)])
            levels = np.zeros(ids.shape, np.uint8)
            levels[1], levels[2] = 80 * (ids[1] != ids[0]), 60 * ((ids[2] != ids[0]) & (ids[2] != ids[1]))
            levels[0] = 254 - levels[1] - levels[2]
            task.control.advance_to(done / len(task.frames))
            yield FrameResult(index, ids, levels)
