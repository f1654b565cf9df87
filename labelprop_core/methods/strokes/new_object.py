"""Following an object of a class that no keyframe has."""

from collections.abc import Iterator

import numpy as np

from ...labels.arrays import Array
from ...labels.result import CERTAIN, FrameResult
from ...motion import Footage
from ...runtime.control import Control
from .. import DEFAULT_METHOD, load_method
from ..enlarge import enlarge
from ..protocol import Anchor, Task

# After this many frames the track starts afresh from its last one, so that it keeps up with a changing object.
_LEG = 12


def follow(
    footage: Footage, start: FrameResult, class_ids: list[int], frames: range, control: Control
) -> Iterator[dict[int, Array]]:
    """For frames that lead away from `start`, each class's levels at the source's size, until none is visible.

    The touched-up frame serves as a keyframe for the default method.
    """
    run, anchor = load_method(DEFAULT_METHOD), Anchor(start.index, start.labels)
    for first in range(0, len(frames), _LEG):
        leg = frames[first : first + _LEG]
        task = Task(footage, range(min(leg), max(leg) + 1), [anchor], Control(control.cancel, None, control.on_notice))
        tracked = {result.index: result for result in run(task)}
        for index in leg:
            result = enlarge(tracked.pop(index), footage.source.size)
            yield {class_id: _levels(result, class_id) for class_id in class_ids}
        anchor = Anchor(result.index, result.labels)
        if not np.isin(result.labels, class_ids).any():
            return


def _levels(result: FrameResult, class_id: int) -> Array:
    levels = (result.levels * (result.ids == class_id)).sum(0, dtype=np.uint8)
    half = CERTAIN // 2
    return np.where(result.labels == class_id, np.maximum(levels, half + 1), np.minimum(levels, half) * (levels > 10))
