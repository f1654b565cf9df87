"""A span's touch-ups, applied to the results of any method."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import zstandard

from ...labels.arrays import UNTOUCHED, Array, Strokes, ids_in
from ...labels.result import FrameResult
from ...motion import Footage
from ...paint.touchup import touch_up
from ...runtime.control import Control
from ...runtime.spool import Spool
from .spreading import REACH, spread


def with_touch_ups(
    footage: Footage,
    frames: range,
    results: Iterable[FrameResult],
    strokes: Mapping[int, Strokes],
    known: set[int],
    control: Control,
) -> Iterator[FrameResult]:
    """Yield each of the span's results once, corrected. `known` holds the classes of the span's keyframes."""
    painted = sorted(index for index in strokes if index in frames)
    with_new_class = [index for index in painted if set(ids_in(strokes[index]).tolist()) - known - {UNTOUCHED}]
    in_reach = {near for index in painted for near in range(index - REACH, index + REACH + 1)}
    with Spool() as spool:
        held, waiting = _Held(spool, footage), []
        for result in results:
            if with_new_class or result.index in in_reach:
                held.put(result)
                waiting.append(result.index)
            else:
                yield result

        overwritten: set[int] = set()
        # New objects come first, as the other strokes may be corrections to their tracks.
        for done, index in enumerate(dict.fromkeys(with_new_class + painted)):
            part = control.part(done / len(painted), (done + 1) / len(painted))
            before = held.get(index)
            after = touch_up(footage.source[index], before, strokes[index])
            held.put(after)
            overwritten.discard(index)
            for result in spread(footage, before, after, frames, held.get, known=known, control=part):
                held.put(result)
                overwritten.add(result.index)

        for index in sorted(waiting):
            control.check()
            result = held.get(index)
            if index in overwritten and index in painted:  # a frame's own strokes have the last word
                result = touch_up(footage.source[index], result, strokes[index])
            yield result


class _Held:
    """Results at the source's size, packed so that a long span fills neither memory nor the disk."""

    def __init__(self, spool: Spool, footage: Footage) -> None:
        self._spool, self._size = spool, footage.source.size

    def put(self, result: FrameResult) -> None:
        packed = (zstandard.compress(planes.tobytes(), 1) for planes in (result.ids, result.levels))
        self._spool[result.index] = [np.frombuffer(each, np.uint8) for each in packed]

    def get(self, index: int) -> FrameResult:
        ids, levels = self._spool[index]
        return FrameResult(index, self._unpack(ids, np.uint16), self._unpack(levels, np.uint8))

    def _unpack(self, packed: Array, kind: type) -> Array:
        return np.frombuffer(bytearray(zstandard.decompress(packed.data)), kind).reshape(-1, *self._size)
