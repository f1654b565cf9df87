"""Finding where one shot ends and another begins.

A false cut leaves frames void, so a big change is not enough. The frames on the two sides must have nothing in common
that motion or a change of light explains, and the break must stand out from the footage around it.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..media import Source
from ..runtime.cache import ArrayCache
from ..runtime.code_version import code_version
from ..runtime.control import Control
from .dissolves import Dissolves
from .fades import ends_fade
from .likeness import CONTINUOUS, RELATED, RESUMED, SAME_LAYOUT, STANDS_OUT, layout_likeness
from .thumbnails import Pair, Thumbnails

_CHUNK = 64  # frames whose cuts are cached together
_LONGEST_INTERRUPTION = 5  # frames that a flash or a wiper may hide
_OTHER_COLOURS = 0.5


def find_cuts(source: Source, control: Control | None = None, frames: range | None = None) -> list[int]:
    """The first frame of every shot but the first, among `frames` or in the whole source. Answers are cached.

    A dissolve is cut where the new scene comes to outweigh the old, and a fade after its last blank frame.
    """
    control, cache, search = control or Control(), ArrayCache(), _Search(source)
    frames = range(len(source)) if frames is None else frames

    def cuts_from(start: int, part: Control) -> NDArray[np.int64]:
        return np.array(search.cuts_among(range(max(start, 1), min(start + _CHUNK, len(source))), part), np.int64)

    cuts: list[int] = []
    starts = range(frames.start - frames.start % _CHUNK, frames.stop, _CHUNK)
    for done, start in enumerate(starts):
        part = control.part(done / len(starts), (done + 1) / len(starts))
        cuts += cache.get(
            f"{source.fingerprint[:32]}-cuts-{code_version(__name__)}-{start}", partial(cuts_from, start, part)
        ).tolist()
        part.advance_to(1)
    return [cut for cut in cuts if cut in frames]


class _Search:
    def __init__(self, source: Source) -> None:
        self._frames = range(len(source))
        self._thumbnails = Thumbnails(source)
        self._likeness = self._thumbnails.likeness
        self._dissolves = Dissolves(self._thumbnails, source.frame_rate)

    def cuts_among(self, chunk: range, control: Control) -> list[int]:
        reach = self._dissolves.reach + 1
        self._thumbnails.load(self._frames[max(0, chunk.start - reach) : chunk.stop + reach], control.part(0, 0.7))
        found = []
        for done, index in enumerate(chunk):
            control.advance_to(0.7 + 0.3 * done / len(chunk))
            if self.is_cut(index):
                found.append(index)
        return found

    def is_cut(self, index: int) -> bool:
        if self._is_hard_cut(index) or ends_fade(self._thumbnails, index):
            return True
        dissolve = self._dissolves.cut_at(index)
        return dissolve is not None and not any(map(self._is_hard_cut, range(dissolve.before + 1, dissolve.after + 1)))

    def _is_hard_cut(self, index: int) -> bool:
        if layout_likeness(self._thumbnails[index - 1].picture, self._thumbnails[index].picture) > SAME_LAYOUT:
            return False
        # A likeness that cannot be told is NaN, which counts against a cut in every comparison.
        if not self._likeness(index - 1, index) < RELATED:
            return False
        before, after = (
            self._thumbnails.existing([(other - 1, other) for other in side])
            for side in ((index - 1, index - 2), (index + 1, index + 2))
        )
        if not (before and after):
            return False
        gaps = range(_LONGEST_INTERRUPTION + 1)
        across = self._thumbnails.existing(
            [pair for gap in gaps for pair in ((index - 1, index + gap), (index - 1 - gap, index))]
        )
        steady = [all(self._likeness(*pair) > CONTINUOUS for pair in side) for side in (before, after)]
        # Footage of large steps is never steady, so a join with it must show in the colours.
        if not (all(steady) or (any(steady) and self._colours_jump(across, before + after))):
            return False
        return not any(self._likeness(*pair) > RESUMED for pair in across)

    def _colours_jump(self, across: list[Pair], around: list[Pair]) -> bool:
        jumps, usual = ([self._thumbnails.colour_change(*pair) for pair in pairs] for pairs in (across, around))
        return min(jumps) > max(_OTHER_COLOURS, STANDS_OUT * max(usual))
