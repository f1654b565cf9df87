"""Things too thin for the working size, such as a wire in a 4K frame, are carried at the source's own size."""

import math

import cv2
import numpy as np

from ...features.topk import borders
from ...labels.arrays import Array
from ...labels.result import FrameResult
from ...motion import Footage
from ...motion.tracks import OFFSET_STEPS, Track, places_of
from ...runtime.jit import kernel
from ..protocol import Anchor

_WORST_MISMATCH = 110  # of the track's error
_WORST_COLOUR = 60  # summed over red, green and blue
_COST_A_PIXEL = 5  # of straying from the track, in the same unit
_SUREST, _LEAST_SURE = 230, 140


class ThinStructures:
    """The thin parts of one keyframe."""

    def __init__(self, footage: Footage, anchor: Anchor) -> None:
        self._footage = footage
        self._labels = anchor.labels
        self._picture = footage.source[anchor.index]
        self._reach = math.ceil(footage.source.size[1] / footage.size[1] / 2)
        window = 4 * self._reach - 1
        solid = cv2.dilate((~borders(anchor.labels, window)).view(np.uint8), np.ones((window, window), np.uint8))
        self._thin = solid == 0
        covered = cv2.resize(self._thin.view(np.uint8) * 255, footage.size[::-1], interpolation=cv2.INTER_AREA)
        self._zone = cv2.dilate(covered, np.ones((3, 3), np.uint8))

    def restore(self, result: FrameResult, track: Track) -> None:
        """Write them into a full-size result wherever the frame shows them too."""
        size = self._footage.size
        near = cv2.remap(self._zone, places_of(track.offsets), None, cv2.INTER_NEAREST)
        error = cv2.resize(track.error("mismatch"), size[::-1])
        cells = np.flatnonzero((near > 0) & (error < _WORST_MISMATCH))
        frame = self._footage.source[result.index]
        _restore(
            cells, track.offsets, frame, self._picture, self._labels, self._thin, self._reach, result.ids, result.levels
        )


@kernel
def _restore(
    cells: Array,
    offsets: Array,
    frame: Array,
    key: Array,
    labels: Array,
    thin: Array,
    reach: int,
    ids: Array,
    levels: Array,
) -> None:
    height, width = labels.shape
    tall, wide = height / offsets.shape[0], width / offsets.shape[1]
    for cell in cells:
        y, x = divmod(cell, offsets.shape[1])
        down, right = round(offsets[y, x, 1] * tall / OFFSET_STEPS), round(offsets[y, x, 0] * wide / OFFSET_STEPS)
        for row in range(int(y * tall + 0.5), int((y + 1) * tall + 0.5)):
            for column in range(int(x * wide + 0.5), int((x + 1) * wide + 0.5)):
                current = match = ids[0, row, column]
                best, match_is_thin, current_is_near, current_is_thin = _WORST_COLOUR, False, False, False
                for key_row in range(max(row + down - reach, 0), min(row + down + reach + 1, height)):
                    for key_column in range(max(column + right - reach, 0), min(column + right + reach + 1, width)):
                        if labels[key_row, key_column] == current:
                            current_is_near = True
                            current_is_thin |= thin[key_row, key_column]
                        cost = _COST_A_PIXEL * (abs(key_row - row - down) + abs(key_column - column - right))
                        for channel in range(3):
                            cost += abs(
                                np.int64(frame[row, column, channel]) - np.int64(key[key_row, key_column, channel])
                            )
                        if cost < best:
                            best, match, match_is_thin = cost, labels[key_row, key_column], thin[key_row, key_column]
                # Either a thin structure was lost here, or one came out too wide.
                if match != current and current_is_near and (match_is_thin or current_is_thin):
                    level = _SUREST - (_SUREST - _LEAST_SURE) * best // _WORST_COLOUR
                    ids[0, row, column], ids[1, row, column] = match, current
                    levels[0, row, column], levels[1, row, column], levels[2, row, column] = level, 250 - level, 0
