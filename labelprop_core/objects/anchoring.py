"""Where each pixel was on the keyframe, by the tracks that `fused` caches. Unlike chained flow, they do not drift."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import Pixels
from ..motion import Footage
from ..motion.lighting import ColourChanged, SteadiedFrames
from ..motion.tracks import OFFSET_STEPS, follow_tracks
from .view import View, resized

# The track errors, as they are stored, that each halve the trust in a track.
_HALVING = {"mismatch": 70, "round_trip_so_far": 70, "magnification": 200}


class Link(NamedTuple):
    """One entry for each of a frame's `View.pixels`."""

    pixels: Pixels  # on the keyframe
    reliability: NDArray[np.float32]  # from 0 to 1


class Anchoring:
    def __init__(self, footage: Footage, keyframe: int, frames: range) -> None:
        """`frames` lead away from the keyframe, and begin with it."""
        self._keyframe = keyframe
        self._tracks = follow_tracks(SteadiedFrames.of(footage, keyframe), frames[1:])

    def next(self, view: View) -> Link | None:
        """Call it for each of the frames in turn. None once the camera has switched to or from grey."""
        try:
            track = None if view.index == self._keyframe else next(self._tracks, None)
        except ColourChanged:
            return None
        if track is None:
            return None
        height, width = view.size
        rows, columns = np.divmod(view.pixels, width)
        right, down = track.offsets.reshape(-1, 2)[view.pixels].T / np.float32(OFFSET_STEPS)
        rows, columns = np.rint(rows + down).astype(np.intp), np.rint(columns + right).astype(np.intp)
        inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
        errors = [resized(track.error(name), view.size).ravel()[view.pixels] / half for name, half in _HALVING.items()]
        reliability = inside / (1 + np.square(np.square(errors, dtype=np.float32)).sum(0))
        return Link((rows * width + columns) * inside, reliability)
