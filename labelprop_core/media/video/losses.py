"""Counting the frames that damage has taken, so that the frames after them keep their numbers."""

import numpy as np
from numpy.typing import NDArray

from .packets import NO_TIME, PacketNumbers, PacketTable

_REORDERING = 16  # packets are stored at most this far from where they are shown
_LONGEST_LOSS = 30  # seconds; a longer gap is a break in the recording


def frames_lost_between(table: PacketTable, clock: str, order: PacketNumbers, tick: float) -> NDArray[np.int64]:
    """How many frames are missing after each of the packets in `order` but the last, by the clock `pts` or `dts`.

    A gap in the clock counts only next to damage, and only if the clock is otherwise even.
    """
    steps = np.diff(table[clock][order])
    if not table["loss"].any() or not (steps > 0).any() or NO_TIME in table[clock][order]:
        return np.zeros(len(steps), int)
    losses_before = np.append(0, np.cumsum(table["loss"]))
    near = losses_before[(order + _REORDERING).clip(max=len(table))] > losses_before[(order - _REORDERING).clip(0)]
    usual = np.quantile(steps[steps > 0], 0.5, method="lower")
    even, suspect = abs(steps - usual) < usual / 4, near[:-1] | near[1:]
    if (~even & ~suspect).mean() > 0.01 or even.mean() < 0.8:
        return np.zeros(len(steps), int)
    missing = np.rint(steps / steps[even].mean()).astype(int) - 1
    return np.where(suspect & (steps * tick < _LONGEST_LOSS), missing, 0).clip(0)
