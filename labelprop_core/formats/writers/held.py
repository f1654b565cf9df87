"""Labels that wait until every frame has arrived."""

import numpy as np

from ...labels.arrays import Labels, Size, runs_of
from ...runtime.spool import Spool


class HeldLabels:
    """Labels by frame number, kept as runs in a spool. Any thread may use it."""

    def __init__(self, spool: Spool, size: Size) -> None:
        self._spool, self._size = spool, size

    def __setitem__(self, index: int, labels: Labels) -> None:
        ids, lengths = runs_of(labels.ravel())
        self._spool[index] = [ids, lengths.astype(np.int32)]

    def __getitem__(self, index: int) -> Labels:
        ids, lengths = self._spool[index]
        return np.repeat(ids, lengths).reshape(self._size)
