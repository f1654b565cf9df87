"""Following every pixel back to a keyframe, frame after frame, and measuring how far to trust that."""

from collections.abc import Generator
from dataclasses import dataclass
from functools import partial
from typing import Any

import cv2
import numpy as np

from ..arrays import Array, Flow, Size
from ..jit import helper, lean_kernel
from .descriptors import describe, distances
from .flow import better_of, dis_flow, follow, length, lifted_grey, mismatch, pixel_grid, resize_flow, sample
from .footage import Footage

OFFSET_STEPS = 16  # offsets are kept in this many steps a pixel

# The signs that a track has gone wrong. Each is stored from 0 to 255.
DOUBTS = SLIP, SLIP_SO_FAR, FLICKER_SO_FAR, MISMATCH, WIDE_MISMATCH, CROWDING, SHEAR, EDGES = range(8)

_BORROW_FROM = np.array([[2, 12], [5, 35]])  # pixels away, on even and odd frames
_GOOD_ENOUGH = 100  # descriptor distance


@dataclass(frozen=True, eq=False)
class Track:
    """How one frame relates to a keyframe."""

    offsets: Array  # int16 (x, y) to the keyframe in OFFSET_STEPS, at the working size
    doubts: Array  # uint8, one channel for each of DOUBTS, at the coarse size


def places_of(offsets: Array) -> Flow:
    """The coordinate map of offsets in OFFSET_STEPS."""
    return cv2.scaleAdd(offsets.astype(np.float32), 1 / OFFSET_STEPS, pixel_grid(offsets.shape[:2]))


def follow_tracks(footage: Footage, keyframe: int, frames: range) -> Generator[Track]:
    """The track of each of `frames`, which lead away from `keyframe`. They depend on no label, and are cached."""
    tracker = _Tracker(footage, keyframe)
    track = Track(np.zeros((*footage.size, 2), np.int16), np.zeros((*footage.coarse_size, len(DOUBTS)), np.uint8))
    for index in frames:
        record = footage.cached(f"track2-{keyframe}-{index}", partial(tracker.advance, track, index))
        track = Track(record["offsets"], record["doubts"])
        yield track


class _Tracker:
    def __init__(self, footage: Footage, keyframe: int) -> None:
        self._footage = footage
        self._keyframe = keyframe
        self._picture = footage.picture(keyframe)
        self._grey = lifted_grey(self._picture)
        self._descriptors = describe(self._picture)

    def advance(self, last: Track, index: int) -> Array:
        footage = self._footage
        previous = index - 1 if index > self._keyframe else index + 1
        picture, step = footage.picture(index), footage.coarse_flow(index, previous)
        last_offsets = last.offsets * np.float32(1 / OFFSET_STEPS)
        chained = follow(resize_flow(step, footage.size), last_offsets)

        # Chained flow drifts. The flow to the keyframe as seen along the chain says by how much.
        drift = dis_flow(lifted_grey(picture), sample(self._grey, pixel_grid(footage.size) + chained), aligned=True)
        corrected = better_of(picture, self._picture, chained, follow(drift, chained))
        offsets = np.empty_like(corrected)
        _borrow_better_offsets(
            describe(picture), self._descriptors, corrected, last_offsets, _BORROW_FROM[index % 2], offsets
        )
        doubts = self._doubts(last.doubts, index, previous, step, offsets)
        record = np.empty((), [("offsets", np.int16, offsets.shape), ("doubts", np.uint8, doubts.shape)])
        record["offsets"], record["doubts"] = np.rint(np.clip(offsets * OFFSET_STEPS, -32767, 32767)), doubts
        return record

    def _doubts(self, last: Array, index: int, previous: int, step: Flow, offsets: Flow) -> Array:
        footage, size = self._footage, self._footage.coarse_size
        picture, offsets = footage.coarse_picture(index), resize_flow(offsets, size, nearest=True)
        came_from = pixel_grid(size) + step

        def so_far(doubt: int) -> Array:
            return (sample(np.ascontiguousarray(last[..., doubt]), came_from) / np.float32(16)) ** 2

        slip = length(follow(step, footage.coarse_flow(previous, index)))
        flicker = mismatch(picture, footage.coarse_picture(previous), step, 3)
        unlike = mismatch(picture, footage.coarse_picture(self._keyframe), offsets, 3)
        grey = lifted_grey(picture)
        measures = [
            8 * slip,
            0.95 * so_far(SLIP_SO_FAR) + 4 * slip,
            np.maximum(0.9 * so_far(FLICKER_SO_FAR), 2 * flicker),
            2 * unlike,
            2 * cv2.blur(unlike, (13, 13)),
            16 * cv2.blur(_crowding(offsets, size), (3, 3)),
            8 * cv2.blur(length(offsets - cv2.blur(offsets, (5, 5))), (3, 3)),
            4 * cv2.boxFilter(cv2.absdiff(grey, cv2.blur(grey, (3, 3))), cv2.CV_32F, (5, 5)),
        ]
        return cv2.merge([cv2.convertScaleAbs(np.sqrt(np.abs(measure)), alpha=16) for measure in measures])


def _crowding(offsets: Flow, size: Size) -> Array:
    """How many pixels share each pixel's place on the keyframe: many where it is magnified or was hidden."""
    target = np.clip(np.rint(pixel_grid(size) + offsets), 0, np.array(size[::-1], np.float32) - 1).astype(np.intp)
    flat = target[..., 1] * size[1] + target[..., 0]
    return np.bincount(flat.ravel()).astype(np.float32)[flat]


@helper
def _distance_along(here: Array, key: Array, y: int, x: int, right: Any, down: Any) -> int:
    height, width = here.shape[:2]
    row, column = min(max(int(y + down + 0.5), 0), height - 1), min(max(int(x + right + 0.5), 0), width - 1)
    return distances(here, y * width + x, key, row * width + column)[1]


@lean_kernel
def _borrow_better_offsets(here: Array, key: Array, offsets: Flow, last: Flow, reaches: Array, out: Flow) -> None:
    """Flow drags the background along with whatever passes it. A neighbour's offset often finds it again."""
    height, width = offsets.shape[:2]
    for y in range(height):
        for x in range(width):
            right, down = offsets[y, x, 0], offsets[y, x, 1]
            out[y, x, 0], out[y, x, 1] = right, down
            best = _distance_along(here, key, y, x, right, down)
            if best <= _GOOD_ENOUGH:
                continue
            inside = -1 < x + right < width and -1 < y + down < height
            best = best * (7 if inside else 3) // 10 - 16  # only a clear gain is worth leaving the flow for
            for rival in range(-2, 4 * len(reaches)):
                if rival == -2:
                    other_right = other_down = np.float32(0)
                elif rival == -1:
                    other_right, other_down = last[y, x, 0], last[y, x, 1]
                else:
                    reach = reaches[rival >> 2] * (1 - (rival & 2))
                    row = min(max(y + reach * (rival & 1), 0), height - 1)
                    column = min(max(x + reach * (1 - (rival & 1)), 0), width - 1)
                    other_right, other_down = offsets[row, column, 0], offsets[row, column, 1]
                if abs(other_right - right) + abs(other_down - down) < 1:
                    continue
                distance = _distance_along(here, key, y, x, other_right, other_down)
                if distance < best and -1 < x + other_right < width and -1 < y + other_down < height:
                    best = distance
                    out[y, x, 0], out[y, x, 1] = other_right, other_down
