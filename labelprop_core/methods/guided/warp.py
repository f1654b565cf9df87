"""Motion between a frame and its group's reference, and the holes that it leaves."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ...labels.arrays import Flow, Mask
from ...motion import Footage
from ...motion.flow import Effort, better_of, dis_flow, follow, lifted_grey, pixel_grid, warped
from ...runtime.control import Control

_CORRECTING = Effort(stride=6, descents=6, refinements=0, coarsest_level=2)
_WINDOW = 9


def chained_flow(footage: Footage, path: Sequence[int], control: Control) -> Flow:
    """The flow from the first frame of `path` to the last, by way of those between."""
    flow = footage.flow(path[0], path[1])
    for pair in pairwise(path[1:]):
        control.check()
        flow = follow(flow, footage.flow(*pair))
    return flow


def direct_flow(footage: Footage, path: Sequence[int], control: Control) -> Flow:
    """The flow straight from the first frame to the last. The chained flow starts it, as DIS loses long leaps."""
    chained = chained_flow(footage, path, control)
    if len(path) == 2:
        return chained
    picture, other = footage.picture(path[0]), footage.picture(path[-1])
    rest = dis_flow(lifted_grey(picture), warped(lifted_grey(other), chained), _CORRECTING)
    return better_of(picture, other, chained, follow(rest, chained), _WINDOW)


def reached_by(flow: Flow) -> Mask:
    """The pixels on which a forward warp along `flow` puts something. The others are holes."""
    height, width = size = flow.shape[:2]
    columns, rows = np.rint(pixel_grid(size) + flow).astype(np.int32).transpose(2, 0, 1)
    reached = np.zeros((height + 2, width + 2), bool)
    reached[rows.clip(-1, height) + 1, columns.clip(-1, width) + 1] = True
    return reached[1:-1, 1:-1]
