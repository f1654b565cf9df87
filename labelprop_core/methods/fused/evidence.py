"""Turning labelled pictures into the numbers from which a pixel's class is decided.

A witness is a labelled picture, with the place in it where each pixel of the frame is thought to be. It is asked
which classes lie at and around that place, and which of those pixels look like ours.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import Array
from ...jit import helper, kernel, lean_kernel
from ...motion.descriptors import distances
from ...motion.tracks import OFFSET_STEPS
from .votes import CLASS, KEPT, SHARE, WHOLE, resize_votes

CANDIDATES = 3
_SLOTS = 7  # classes heard at one pixel, of which the candidates are the best

# What a witness says about one class.
_AT_PLACE, _NEARBY, _AROUND, _SAME_COLOUR, _SAME_PATCH, _BEST_COLOUR, _BEST_PATCH = range(7)
_SAID = 7
_GLANCE, _STUDY = 2, _SAID + 1  # a candidate's columns for a witness without and with a picture
_ABOUT_WITNESS = 4
_FAINTEST = WHOLE // 1000
_NEAR_SAMPLES, _SAMPLES = 8, 24
_FAR = 1 << 20  # a distance beyond any real one

# Where `_study` keeps each of its lists.
_COLOUR, _PATCH, _LEADER, _LEAD, _SECOND, _SECOND_SHARE, _SCRATCH = range(0, 7 * _SAMPLES, _SAMPLES)
_COLOUR_WEIGHT, _PATCH_WEIGHT = 0, _SAMPLES

_NO_OFFSETS = np.zeros((0, 0, 2), np.int16)


def sample_pattern(near: float, middle: float, far: float) -> Array:
    """The (row, column) offsets of eight places on each of three circles."""
    angles = (np.arange(8) + np.array([[0], [0.5], [0]])) * np.pi / 4
    offsets = np.array([[near], [middle], [far]]) * np.stack([np.sin(angles), np.cos(angles)])
    return np.ascontiguousarray(np.rint(offsets).astype(np.int64).reshape(2, _SAMPLES).T)


@dataclass(frozen=True, eq=False)
class Witness:
    votes: Array | None  # of any size; None for the missing side of a span with one keyframe
    weight: float  # its say in choosing the candidates
    descriptors: Array | None = None  # at the frame's size
    pattern: Array | None = None  # without one, only the place itself is read
    offsets: Array | None = None  # from the frame to the picture, in OFFSET_STEPS at the frame's size

    @cached_property
    def votes_by_pixel(self) -> Array:
        assert self.votes is not None and self.descriptors is not None
        return resize_votes(self.votes, self.descriptors.shape[:2]).reshape(-1, 2 * KEPT)


class Evidence:
    """All that is known about one frame.

    Witnesses with a pattern come first. `traits` has a row of numbers a class; `context` holds uint8 maps of any size.
    """

    def __init__(
        self, descriptors: Array, witnesses: Sequence[Witness], traits: Array, context: Sequence[Array]
    ) -> None:
        self._descriptors, self._witnesses, self._traits, self._context = descriptors, witnesses, traits, context
        self._weights = np.array([witness.weight for witness in witnesses], np.float32)
        self._widths = np.array([_GLANCE if witness.pattern is None else _STUDY for witness in witnesses])
        # A row holds the candidates, then facts about the witnesses, then the context.
        self._about_start = CANDIDATES * (int(self._widths.sum()) + traits.shape[1])
        self._context_start = self._about_start + _ABOUT_WITNESS * np.count_nonzero(self._widths == _STUDY)
        self._row_length = self._context_start + sum(plane.shape[2] for plane in context)
        a_candidate = [False] * int(self._widths.sum()) + [True] * traits.shape[1]
        whole_frame = [plane.shape[:2] == (1, 1) for plane in context for _ in range(plane.shape[2])]
        # The columns that describe a class or a frame, and not a pixel.
        self.general = np.array(
            a_candidate * CANDIDATES + [False] * (self._context_start - self._about_start) + whole_frame
        )
        self._scratch = np.empty(_SCRATCH, np.int32), np.empty(2 * _SAMPLES, np.float32)

    def on(self, pixels: Array) -> tuple[Array, Array]:
        """The candidate classes of `pixels` (-1 for none), and one row of features for each pixel."""
        count, (height, width) = len(pixels), self._descriptors.shape[:2]
        rows = pixels // width
        columns = pixels - rows * width
        slots = np.full((count, _SLOTS), -1, np.int32)
        said = np.empty((_SLOTS, count, len(self._witnesses), _SAID), np.float32)
        features = np.zeros((count, self._row_length), np.float32)
        for number, witness in enumerate(self._witnesses):
            if witness.votes is None:
                continue
            offsets = _NO_OFFSETS if witness.offsets is None else witness.offsets
            _glance(height, width, rows, columns, witness.votes, offsets, slots, said, number)
            if witness.descriptors is not None and witness.pattern is not None:
                picture = witness.votes_by_pixel, witness.descriptors, offsets, witness.pattern
                about = features, self._about_start + _ABOUT_WITNESS * number
                _study(self._descriptors, rows, columns, *picture, slots, said, number, *about, *self._scratch)
        start = self._context_start
        for plane in self._context:
            _read_context(plane, rows, columns, plane.shape[0] / height, plane.shape[1] / width, features, start)
            start += plane.shape[2]
        candidates = np.full((count, CANDIDATES), -1)
        _shortlist(slots, said, self._weights, self._widths, self._traits, candidates, features)
        return candidates, features


@helper
def _slot_of(slots: Array, said: Array, pixel: int, number: int) -> int:
    for slot in range(_SLOTS):
        if slots[pixel, slot] == number:
            return slot
        if slots[pixel, slot] < 0:
            slots[pixel, slot] = number
            for witness in range(said.shape[2]):
                for fact in range(_SAID):
                    said[slot, pixel, witness, fact] = 0
            return slot
    return -1


@helper
def _clamp(value: int, stop: int) -> Any:
    return np.uint64(min(max(value, 0), stop - 1))  # unsigned, so numba adds no wrap-around


@helper
def _place(offsets: Array, y: int, x: int, height: int, width: int) -> tuple[Any, Any, Any]:
    """Where the witness has this pixel, kept inside its picture, and how far outside that really is."""
    at_y, at_x, zero = np.float32(y), np.float32(x), np.float32(0)
    if len(offsets):
        at_y += offsets[np.uint64(y), np.uint64(x), 1] * np.float32(1 / OFFSET_STEPS)
        at_x += offsets[np.uint64(y), np.uint64(x), 0] * np.float32(1 / OFFSET_STEPS)
    inside_y, inside_x = min(max(at_y, zero), np.float32(height - 1)), min(max(at_x, zero), np.float32(width - 1))
    return inside_y, inside_x, max(abs(at_y - inside_y), abs(at_x - inside_x))


@lean_kernel
def _glance(
    height: int,
    width: int,
    rows: Array,
    columns: Array,
    votes: Array,
    offsets: Array,
    slots: Array,
    said: Array,
    witness: int,
) -> None:
    """Interpolate the witness's votes at each pixel's place."""
    vote_height, vote_width = votes.shape[:2]
    tall, wide, half = np.float32(vote_height / height), np.float32(vote_width / width), np.float32(0.5)
    corners = 4 if len(offsets) or tall != 1 or wide != 1 else 1
    for pixel in range(len(rows)):
        at_y, at_x, _ = _place(offsets, rows[pixel], columns[pixel], height, width)
        at_y, at_x = (at_y + half) * tall + half, (at_x + half) * wide + half
        below, beyond = int(at_y), int(at_x)
        for corner in range(corners):
            down, right = corner >> 1, corner & 1
            weight = abs(np.float32(below + 1 - down) - at_y) * abs(np.float32(beyond + 1 - right) - at_x)
            if weight > 1e-4:
                row, column = _clamp(below - 1 + down, vote_height), _clamp(beyond - 1 + right, vote_width)
                for rank in range(KEPT):
                    share = votes[row, column, SHARE, rank]
                    if share <= _FAINTEST:
                        break
                    slot = _slot_of(slots, said, pixel, votes[row, column, CLASS, rank])
                    if slot >= 0:
                        said[slot, pixel, witness, _AT_PLACE] += weight * share * np.float32(1 / WHOLE)


@lean_kernel
def _study(
    here: Array,
    rows: Array,
    columns: Array,
    flat: Array,
    there: Array,
    offsets: Array,
    pattern: Array,
    slots: Array,
    said: Array,
    witness: int,
    features: Array,
    about: int,
    scratch: Array,
    likeness: Array,
) -> None:
    """Compare each pixel with those around its place. Loops have a fixed length and no branches, so they vectorise."""
    height, width = here.shape[:2]
    reach = abs(pattern[-1, 0]) + abs(pattern[-1, 1]) + 1
    for pixel in range(len(rows)):
        at_y, at_x, outside = _place(offsets, rows[pixel], columns[pixel], height, width)
        own, y, x = rows[pixel] * width + columns[pixel], int(at_y + 0.5), int(at_x + 0.5)
        clear_of_edges = reach <= y < height - reach and reach <= x < width - reach
        known = -1
        for place in range(_SAMPLES):
            if clear_of_edges:
                other = np.uint64((y + pattern[place, 0]) * width + x + pattern[place, 1])
            else:
                other = _clamp(y + pattern[place, 0], height) * np.uint64(width) + _clamp(x + pattern[place, 1], width)
            scratch[_COLOUR + place], scratch[_PATCH + place] = distances(here, own, there, other)
            scratch[_LEADER + place], scratch[_LEAD + place] = flat[other, 0], flat[other, KEPT]
            scratch[_SECOND + place], scratch[_SECOND_SHARE + place] = flat[other, 1], flat[other, KEPT + 1]
            if flat[other, 0] != known:
                known = flat[other, 0]
                _slot_of(slots, said, pixel, known)
        colour_total = patch_total = np.float32(1e-20)
        least_colour = least_patch = np.int32(_FAR)
        for place in range(_SAMPLES):
            least_colour, least_patch = (
                min(least_colour, scratch[_COLOUR + place]),
                min(least_patch, scratch[_PATCH + place]),
            )
        for place in range(_SAMPLES):
            colour, patch = _colour_likeness(scratch[_COLOUR + place]), _patch_likeness(scratch[_PATCH + place])
            colour, patch = colour * colour, patch * patch * patch
            likeness[_COLOUR_WEIGHT + place], likeness[_PATCH_WEIGHT + place] = colour * colour, patch * patch
            colour_total += colour * colour
            patch_total += patch * patch
        features[pixel, about] = _patch_likeness(distances(here, own, there, y * width + x)[1])
        features[pixel, about + 1], features[pixel, about + 2] = (
            _colour_likeness(least_colour),
            _patch_likeness(least_patch),
        )
        features[pixel, about + 3] = outside / (outside + 2)

        for slot in range(_SLOTS):
            number = np.int32(slots[pixel, slot])
            if number < 0:
                break
            nearby = everywhere = by_colour = by_patch = np.float32(0)
            least_colour = least_patch = np.int32(_FAR)
            for place in range(_SAMPLES):
                leads = scratch[_LEADER + place] == number
                lead, second = np.float32(scratch[_LEAD + place]), np.float32(scratch[_SECOND_SHARE + place])
                part = lead * np.float32(leads) + second * np.float32(scratch[_SECOND + place] == number)
                everywhere += part
                nearby += part * np.float32(place < _NEAR_SAMPLES)
                by_colour += part * likeness[_COLOUR_WEIGHT + place]
                by_patch += part * likeness[_PATCH_WEIGHT + place]
                handicap = np.int32(0 if leads else _FAR)
                least_colour = min(least_colour, np.int32(scratch[_COLOUR + place] | handicap))
                least_patch = min(least_patch, np.int32(scratch[_PATCH + place] | handicap))
            said[slot, pixel, witness, _NEARBY] = nearby * np.float32(1 / (WHOLE * _NEAR_SAMPLES))
            said[slot, pixel, witness, _AROUND] = (everywhere - nearby) * np.float32(
                1 / (WHOLE * (_SAMPLES - _NEAR_SAMPLES))
            )
            said[slot, pixel, witness, _SAME_COLOUR] = by_colour / (colour_total * np.float32(WHOLE))
            said[slot, pixel, witness, _SAME_PATCH] = by_patch / (patch_total * np.float32(WHOLE))
            said[slot, pixel, witness, _BEST_COLOUR] = _colour_likeness(least_colour)
            said[slot, pixel, witness, _BEST_PATCH] = _patch_likeness(least_patch)


@helper
def _colour_likeness(distance: Any) -> Any:
    return np.float32(48) / (np.float32(48) + np.float32(distance))


@helper
def _patch_likeness(distance: Any) -> Any:
    return np.float32(160) / (np.float32(160) + np.float32(distance))


@kernel
def _read_context(
    plane: Array, rows: Array, columns: Array, tall: float, wide: float, features: Array, start: int
) -> None:
    for pixel in range(len(rows)):
        row, column = np.uint32((rows[pixel] + 0.5) * tall), np.uint32((columns[pixel] + 0.5) * wide)
        for channel in range(plane.shape[2]):
            features[pixel, np.uint64(start + channel)] = plane[row, column, channel] * np.float32(1 / 255)


@kernel
def _shortlist(
    slots: Array, said: Array, weights: Array, widths: Array, traits: Array, candidates: Array, features: Array
) -> None:
    """Keep the classes with the most support, and lay out what was said about each."""
    support = np.empty(_SLOTS, np.float32)
    for pixel in range(len(slots)):
        heard = 0
        while heard < _SLOTS and slots[pixel, heard] >= 0:
            support[heard] = 0
            for witness in range(len(weights)):
                near = said[heard, pixel, witness, _AT_PLACE] + said[heard, pixel, witness, _SAME_PATCH]
                support[heard] += weights[witness] * near
            heard += 1
        column = 0
        for rank in range(min(heard, CANDIDATES)):
            best = 0
            for slot in range(heard):
                if support[slot] > support[best]:
                    best = slot
            support[best] = -1
            number = candidates[pixel, rank] = slots[pixel, best]
            for witness in range(len(weights)):
                # The fourth root tells a faint chance from none, as a logarithm would.
                features[pixel, column] = np.sqrt(np.sqrt(said[best, pixel, witness, _AT_PLACE]))
                for fact in range(widths[witness] - 1):
                    features[pixel, np.uint64(column + 1 + fact)] = said[best, pixel, witness, fact]
                column += widths[witness]
            for trait in range(traits.shape[1]):
                features[pixel, column] = traits[number, trait]
                column += 1
