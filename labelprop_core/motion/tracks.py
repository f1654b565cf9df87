"""Following every pixel back to a keyframe, frame after frame, and measuring how far to trust that."""

from collections.abc import Generator
from typing import Any, NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import Array, BytePlane, Flow, Size
from ..runtime.jit import helper, kernel
from .descriptors import Descriptors, describe, distances
from .differences import from_differences, to_differences
from .flow import (
    ALIGNED,
    better_of,
    dis_flow,
    follow,
    in_steps,
    length,
    lifted_grey,
    mismatch,
    pixel_grid,
    resize_flow,
    sample,
    warped,
)
from .lighting import SteadiedFrames

OFFSET_STEPS = 16  # offsets are kept in this many steps a pixel

# The signs that a track has gone wrong, in the order of their channels. Each is stored from 0 to 255.
TRACK_ERRORS = (
    "round_trip",  # forward-backward error of the last step
    "round_trip_so_far",
    "step_mismatch_so_far",  # colour change from frame to frame
    "worst_step",  # the greatest such change since the track last matched the keyframe
    "mismatch",  # colour difference between the track's ends
    "wide_mismatch",
    "magnification",
    "shear",
    "texture",
)

Offsets: TypeAlias = NDArray[np.int16]  # (height, width, 2): x and y in OFFSET_STEPS
TrackErrors: TypeAlias = NDArray[np.uint8]  # (height, width, len(TRACK_ERRORS))

_NEIGHBOUR_DISTANCES = np.array([[2, 12], [5, 35]])  # pixels away, on even and odd frames
_SMALL_STEP = 7  # pixels at the coarse size, on average
_DROPPED_BITS = 2  # of offsets and errors, which are mostly noise and would take a third of the cache
_FURTHEST = 2047  # pixels that an offset can hold
_GOOD_ENOUGH = 100  # descriptor distance


class Track(NamedTuple):
    """How one frame relates to a keyframe."""

    offsets: Offsets  # to the keyframe, at the working size
    coarse_offsets: Offsets
    errors: TrackErrors  # at the coarse size

    def error(self, name: str) -> BytePlane:
        """One of `TRACK_ERRORS`, at the coarse size."""
        return self.errors[..., TRACK_ERRORS.index(name)]


def places_of(offsets: Offsets) -> Flow:
    """The coordinate map of offsets in OFFSET_STEPS."""
    return cv2.scaleAdd(offsets.astype(np.float32), 1 / OFFSET_STEPS, pixel_grid(offsets.shape[:2]))


def read_along(
    image: NDArray[np.uint16], offsets: Offsets, beyond: NDArray[np.uint16] | None = None
) -> NDArray[np.uint16]:
    """The nearest pixel of `image` at each offset. Outside it, `beyond` stands in, or else the image's edge."""
    out = np.empty_like(image) if beyond is None else beyond.copy()
    _read_along(image, offsets, beyond is None, out)
    return out


@kernel
def _read_along(image: Array, offsets: Offsets, clamped: bool, out: Array) -> None:
    height, width = image.shape
    for y in range(height):
        for x in range(width):
            row = y + (offsets[y, x, 1] + OFFSET_STEPS // 2) // OFFSET_STEPS
            column = x + (offsets[y, x, 0] + OFFSET_STEPS // 2) // OFFSET_STEPS
            if (np.uint64(row) < np.uint64(height)) & (np.uint64(column) < np.uint64(width)):
                out[y, x] = image[np.uint64(row), np.uint64(column)]
            elif clamped:
                out[y, x] = image[min(max(row, 0), height - 1), min(max(column, 0), width - 1)]


def follow_tracks(steadied: SteadiedFrames, frames: range, last: Track | None = None) -> Generator[Track]:
    """The track of each of `frames`, which lead away from the keyframe. They depend on no label, and are cached.

    If the frames do not start beside the keyframe, `last` is the track of the one before them.
    """
    footage, tracker = steadied.footage, _Tracker(steadied)
    fine, coarse = (np.zeros((*size, 2), np.int16) for size in (footage.size, footage.coarse_size))
    track = last or Track(fine, coarse, np.zeros((*footage.coarse_size, len(TRACK_ERRORS)), np.uint8))
    for index in frames:
        track = tracker.cached(track, index)
        yield track


class _Tracker:
    def __init__(self, steadied: SteadiedFrames) -> None:
        self._steadied, self._footage, self._keyframe = steadied, steadied.footage, steadied.keyframe
        self._grey = lifted_grey(steadied.picture(self._keyframe))
        self._descriptors = describe(steadied.colours(self._keyframe))

    def cached(self, last: Track, index: int) -> Track:
        made: list[Track] = []

        def compute() -> list[Array]:
            made.append(track := self.advance(last, index))
            return [to_differences(each, _DROPPED_BITS) for each in (track.offsets, track.errors)]

        stored = self._footage.cached_several(f"track-{self._keyframe}-{index}", compute)
        if made:
            return made[0]
        offsets, errors = (from_differences(each, _DROPPED_BITS) for each in stored)
        return Track(offsets, self._coarse(offsets), errors)

    def _coarse(self, offsets: Offsets) -> Offsets:
        size = self._footage.coarse_size
        shrunk = cv2.resize(offsets, size[::-1], interpolation=cv2.INTER_NEAREST)
        return cv2.transform(shrunk, np.diag(np.divide(size, offsets.shape[:2])[::-1]))

    def advance(self, last: Track, index: int) -> Track:
        footage = self._footage
        previous = index - 1 if index > self._keyframe else index + 1
        step = footage.coarse_flow(index, previous)
        last_offsets = last.offsets * np.float32(1 / OFFSET_STEPS)
        chained = follow(resize_flow(step, footage.size), last_offsets)

        # Small steps drift slowly, so every second one is left for the next to correct.
        can_wait = (index - self._keyframe) % 2 and length(step).mean() < _SMALL_STEP
        corrected = chained if can_wait else self._without_drift(index, chained)
        offsets = corrected.copy()
        _propagate_offsets(
            describe(self._steadied.colours(index)), self._descriptors, corrected, last_offsets, index, offsets
        )
        rounded = in_steps(offsets.clip(-_FURTHEST, _FURTHEST, offsets), OFFSET_STEPS >> _DROPPED_BITS) << _DROPPED_BITS
        coarse = self._coarse(rounded)
        errors = self._errors(last.errors, index, previous, step, coarse * np.float32(1 / OFFSET_STEPS))
        # Each frame rounds at another threshold, so that errors which fade slowly still fade.
        errors = cv2.add(errors.reshape(len(errors), -1), (1, 3, 0, 2)[index % 4]) & (255 << _DROPPED_BITS & 255)
        return Track(rounded, coarse, errors.reshape(last.errors.shape))

    def _without_drift(self, index: int, chained: Flow) -> Flow:
        """Chained flow drifts. The flow to the keyframe as seen along the chain says by how much."""
        grey, seen = lifted_grey(self._steadied.picture(index)), warped(self._grey, chained)
        return better_of(grey, self._grey, chained, follow(dis_flow(grey, seen, ALIGNED), chained), seen=seen)

    def _errors(self, last: TrackErrors, index: int, previous: int, step: Flow, offsets: Flow) -> TrackErrors:
        footage, size = self._footage, self._footage.coarse_size
        picture, came_from = self._steadied.coarse_picture(index), pixel_grid(size) + step

        def so_far(name: str) -> NDArray[np.floating]:
            return (sample(cv2.extractChannel(last, TRACK_ERRORS.index(name)), came_from) / np.float32(16)) ** 2

        round_trip = length(follow(step, footage.coarse_flow(previous, index)))
        step_mismatch = mismatch(picture, self._steadied.coarse_picture(previous), step, 3)
        unlike = mismatch(picture, self._steadied.coarse_picture(self._keyframe), offsets, 3)
        grey, wide = lifted_grey(picture), cv2.blur(unlike, (13, 13))
        measures = {
            "round_trip": 8 * round_trip,
            "round_trip_so_far": 0.95 * so_far("round_trip_so_far") + 4 * round_trip,
            "step_mismatch_so_far": np.maximum(0.9 * so_far("step_mismatch_so_far"), 2 * step_mismatch),
            "worst_step": np.minimum(np.maximum(so_far("worst_step"), 2 * cv2.blur(step_mismatch, (13, 13))), 6 * wide),
            "mismatch": 2 * unlike,
            "wide_mismatch": 2 * wide,
            "magnification": 16 * cv2.blur(_magnification(offsets, size), (3, 3)),
            "shear": 8 * cv2.blur(length(offsets - cv2.blur(offsets, (5, 5))), (3, 3)),
            "texture": 4 * cv2.boxFilter(cv2.absdiff(grey, cv2.blur(grey, (3, 3))), cv2.CV_32F, (5, 5)),
        }
        return cv2.merge([cv2.convertScaleAbs(np.sqrt(np.abs(measures[name])), alpha=16) for name in TRACK_ERRORS])


def _magnification(offsets: Flow, size: Size) -> Array:
    """How many pixels share each pixel's place on the keyframe: many where it is magnified or was hidden."""
    columns, rows = cv2.split(np.rint(pixel_grid(size) + offsets))
    flat = (rows.clip(0, size[0] - 1) * size[1] + columns.clip(0, size[1] - 1)).astype(np.intp)
    return np.bincount(flat.ravel()).astype(np.float32).take(flat)


@helper
def _distance_along(here: Descriptors, key: Descriptors, y: int, x: int, right: Any, down: Any) -> int:
    height, width = here.shape[:2]
    row, column = min(max(int(y + down + 0.5), 0), height - 1), min(max(int(x + right + 0.5), 0), width - 1)
    return distances(here, y * width + x, key, row * width + column)[1]


@helper
def _alternative(offsets: Flow, last: Flow, reaches: Array, y: int, x: int, number: int) -> tuple[Any, Any]:
    """No motion at all, this pixel's offset a frame ago, or that of a neighbour in one of four directions."""
    if number == -2:
        return np.float32(0), np.float32(0)
    if number == -1:
        return last[y, x, 0], last[y, x, 1]
    reach = reaches[number >> 2] * (1 - (number & 2))
    row = np.uint64(min(max(y + reach * (number & 1), 0), offsets.shape[0] - 1))
    column = np.uint64(min(max(x + reach * (1 - (number & 1)), 0), offsets.shape[1] - 1))
    return offsets[row, column, 0], offsets[row, column, 1]


@helper
def _to_beat(here: Descriptors, key: Descriptors, offsets: Flow, y: int, x: int) -> int:
    """Only a clear gain is worth leaving the flow for, above all where that leads out of the picture."""
    right, down = offsets[y, x, 0], offsets[y, x, 1]
    distance = _distance_along(here, key, y, x, right, down)
    inside = -1 < x + right < here.shape[1] and -1 < y + down < here.shape[0]
    return 0 if distance <= _GOOD_ENOUGH else distance * (7 if inside else 3) // 10 - 16


@kernel
def _propagate_offsets(here: Descriptors, key: Descriptors, offsets: Flow, last: Flow, frame: int, out: Flow) -> None:
    """Flow drags the background along with whatever passes it. A neighbour's offset often finds it again.

    One pixel of each 2x2 block searches, a different one on each frame, and offers its find to the other three.
    """
    height, width = offsets.shape[:2]
    for top in range(0, height, 2):
        for left in range(0, width, 2):
            y, x = min(top + (frame >> 1 & 1), height - 1), min(left + (frame + (top >> 1) & 1), width - 1)
            best = needed = _to_beat(here, key, offsets, y, x)
            best_right = best_down = np.float32(0)
            for number in range(-2, 4 * _NEIGHBOUR_DISTANCES.shape[1] if needed > 0 else -2):
                right, down = _alternative(offsets, last, _NEIGHBOUR_DISTANCES[frame & 1], y, x, number)
                distance = _distance_along(here, key, y, x, right, down)
                differs = abs(right - offsets[y, x, 0]) + abs(down - offsets[y, x, 1]) >= 1
                if distance < best and differs and -1 < x + right < width and -1 < y + down < height:
                    best, best_right, best_down = distance, right, down
            if best < needed:
                for y in range(top, min(top + 2, height)):
                    for x in range(left, min(left + 2, width)):
                        if _distance_along(here, key, y, x, best_right, best_down) < _to_beat(here, key, offsets, y, x):
                            out[y, x, 0], out[y, x, 1] = best_right, best_down
