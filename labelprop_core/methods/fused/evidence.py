"""Turning what witnesses say into the numbers from which a pixel's class is decided.

Pixels are heard a tile at a time. Scratch arrays are flat, with one row of `_TILE` values for each thing that is known,
so that all the arithmetic runs along rows of a fixed length and vectorises. Only the reading of pictures does not.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...labels.arrays import Array
from ...motion.descriptors import colour_likeness, distances, patch_likeness
from ...motion.tracks import OFFSET_STEPS
from ...runtime.jit import helper, lean_kernel, step
from .votes import KEPT, WHOLE
from .witness import COMPARISON, NOBODY, RING, SAMPLES, STUDY, Witness

CANDIDATES = 3
_TILE = 64
_MOST_WITNESSES, _MOST_PLANES = 8, 6
_SAY_OF_A_SAMPLE = 0.4  # in choosing the candidates, against that of the place itself
_FAR = np.uint32(0xFFFFFFFF)
_BYTE_AS_FRACTION = np.linspace(0, 1, 256, dtype=np.float32)
_NO_PLANE = np.zeros((0, 0, 0), np.uint8)

# A witness's features: what it says about each candidate, and then facts about itself. Their numbers go by its depth.
_AT_PLACE, _NEARBY, _AROUND, _SAME_COLOUR, _SAME_PATCH, _BEST_COLOUR, _BEST_PATCH = range(0, 7 * _TILE, _TILE)
_PLACE_COLOUR, _PLACE_PATCH, _OUTSIDE, _ANY_COLOUR, _ANY_PATCH = range(0, 5 * _TILE, _TILE)
_SAID, _ABOUT = (1, 1, 7), (0, 2, 5)

# Rows of whole numbers about one witness: where it has the pixel, the votes at four corners there, and its samples.
_Y, _X, _OWN, _OTHER, _GLIMPSES = range(0, 5 * _TILE, _TILE)
_FIRST, _SECOND, _GAPS, _SUPPORT, _HEARD = (_GLIMPSES + (4 * KEPT + rows * SAMPLES) * _TILE for rows in range(5))
# Rows of fractions about it: the place again, and the weights of the corners and of the samples, with their totals.
_EXACT_Y, _EXACT_X, _COLOUR_TOTAL, _PATCH_TOTAL, _CORNER_WEIGHT = range(0, 5 * _TILE, _TILE)
_COLOUR, _PATCH, _WEIGHED = (_CORNER_WEIGHT + (4 + rows * SAMPLES) * _TILE for rows in range(3))


class _Scratch(NamedTuple):
    rows: Array
    columns: Array
    chosen: Array  # the candidates
    spare: Array
    heard: Array
    weighed: Array
    features: Array


class Evidence:
    """All that is known about one frame. `traits` has a column a class; `context` holds uint8 maps of any size."""

    def __init__(
        self, descriptors: Array, witnesses: Sequence[Witness], traits: Array, context: Sequence[Array]
    ) -> None:
        starts = np.cumsum([0, *(CANDIDATES * _SAID[each.depth] + _ABOUT[each.depth] for each in witnesses)])
        whole_frame = [plane.shape[:2] == (1, 1) for plane in context for _ in range(plane.shape[2])]
        # The features that describe a class or a frame, and not a pixel.
        self.general = np.array([False] * starts[-1] + [True] * (CANDIDATES * len(traits)) + whole_frame)
        scratch = _Scratch(
            rows=np.empty(_TILE, np.int32),
            columns=np.empty(_TILE, np.int32),
            chosen=np.empty((CANDIDATES, _TILE), np.int32),
            spare=np.empty(2 * _TILE, np.uint32),
            heard=np.empty((len(witnesses), _HEARD), np.uint32),
            weighed=np.empty((len(witnesses), _WEIGHED), np.float32),
            features=np.empty(len(self.general) * _TILE, np.float32),
        )
        # Tuples of one length make one compiled kernel serve every stage.
        all_witnesses = *witnesses, *[NOBODY] * (_MOST_WITNESSES - len(witnesses))
        all_planes = *context, *[_NO_PLANE] * (_MOST_PLANES - len(context))
        traits = np.hstack([np.zeros((len(traits), 1), np.float32), traits])  # the first is for no candidate
        self._hear = partial(_hear, descriptors, all_witnesses, starts, traits, all_planes, scratch)

    def on(self, pixels: Array) -> tuple[Array, Array]:
        """The candidate classes (-1 for none) and the features of `pixels`, with one column for each."""
        candidates = np.empty((CANDIDATES, len(pixels)), np.int32)
        features = np.empty((len(self.general), len(pixels)), np.float32)
        self._hear(pixels, candidates, features)
        return candidates, features


@lean_kernel
def _hear(
    here: Array,
    witnesses: tuple[Witness, ...],
    starts: Array,
    traits: Array,
    context: tuple[Array, ...],
    scratch: _Scratch,
    pixels: Array,
    candidates: Array,
    features: Array,
) -> None:
    height, width = here.shape[:2]
    count, called = len(pixels), len(starts) - 1
    rows, columns, chosen, best, heard, weighed, tile = scratch
    for first in range(0, count, _TILE):
        for place in range(_TILE):
            rows[place], columns[place] = divmod(np.uint32(pixels[min(first + place, count - 1)]), np.uint32(width))
            chosen[0, place] = chosen[1, place] = -1
        for place in range(starts[-1] * _TILE):
            tile[place] = 0
        for number in range(called):
            each = witnesses[number]
            if len(each.votes):
                about = tile[(starts[number] + CANDIDATES * _SAID[each.depth]) * _TILE :]
                _question(each, here, rows, columns, heard[number], weighed[number], about)
                if each.depth == STUDY:
                    _study(each, here, heard[number], weighed[number], about)
        for rank in range(CANDIDATES):
            for place in range(_TILE):
                best[place] = 0
            for number in range(called):
                each = witnesses[number]
                if len(each.votes):
                    _nominate(each, _corners(each, height, width), heard[number], weighed[number], chosen, best)
            for place in range(_TILE):
                chosen[rank, place] = best[place] & WHOLE if best[place] > WHOLE else -1
            for number in range(called):
                each = witnesses[number]
                if len(each.votes):
                    said = tile[(starts[number] + rank * _SAID[each.depth]) * _TILE :]
                    _tally(
                        each, _corners(each, height, width), heard[number], weighed[number], chosen[rank], said, best
                    )
        _add_background(traits, chosen, context, height, width, rows, columns, best, tile[starts[-1] * _TILE :])
        for row in range(len(features)):
            source, target = tile[row * _TILE :], features[row, first : first + _TILE]
            for place in range(len(target)):
                target[place] = source[place]
        for rank in range(CANDIDATES):
            for place in range(min(_TILE, count - first)):
                candidates[rank, first + place] = chosen[rank, place]


@helper
def _clamp(value: Any, stop: int) -> Any:
    return np.uint32(min(max(np.int32(value), np.int32(0)), np.int32(stop - 1)))


@helper
def _corners(witness: Witness, height: int, width: int) -> int:
    """Votes are interpolated, unless they lie on the frame's own pixels."""
    return 4 if len(witness.offsets) or witness.votes.shape[:2] != (height, width) else 1


@helper
def _share(vote: Any, candidate: Any) -> Any:
    return np.float32(np.int32(vote >> 16)) * np.float32(np.int32(vote & WHOLE) == candidate)


@step
def _question(
    witness: Witness, here: Array, rows: Array, columns: Array, heard: Array, weighed: Array, about: Array
) -> None:
    height, width = here.shape[:2]
    offsets, there, votes, flat = witness.offsets, witness.descriptors, witness.votes, witness.votes.flat
    for place in range(_TILE):
        weighed[_EXACT_Y + place], weighed[_EXACT_X + place] = rows[place], columns[place]
    for place in range(_TILE if len(offsets) else 0):
        row, column = np.uint32(rows[place]), np.uint32(columns[place])
        weighed[_EXACT_Y + place] += offsets[row, column, 1] * np.float32(1 / OFFSET_STEPS)
        weighed[_EXACT_X + place] += offsets[row, column, 0] * np.float32(1 / OFFSET_STEPS)

    tall, wide, half = np.float32(len(votes) / height), np.float32(votes.shape[1] / width), np.float32(0.5)
    for corner in range(_corners(witness, height, width)):
        down, right = np.float32(corner >> 1), np.float32(corner & 1)
        weights, glimpses = weighed[_CORNER_WEIGHT + corner * _TILE :], heard[_GLIMPSES + corner * KEPT * _TILE :]
        for place in range(_TILE):
            y, x = (weighed[_EXACT_Y + place] + half) * tall - half, (weighed[_EXACT_X + place] + half) * wide - half
            row, column = np.floor(y) + down, np.floor(x) + right
            weights[place] = (np.float32(1) - abs(row - y)) * (np.float32(1) - abs(column - x))
            heard[_OTHER + place] = _clamp(row, len(votes)) * np.uint32(votes.shape[1]) + _clamp(column, votes.shape[1])
        for place in range(_TILE):
            for rank in range(KEPT):
                glimpses[rank * _TILE + place] = flat[heard[_OTHER + place] * KEPT + rank]
    if witness.depth < COMPARISON:
        return

    for place in range(_TILE):
        heard[_Y + place] = _clamp(weighed[_EXACT_Y + place] + half, height)
        heard[_X + place] = _clamp(weighed[_EXACT_X + place] + half, width)
        heard[_OWN + place] = rows[place] * width + columns[place]
    for place in range(_TILE):
        other = heard[_Y + place] * width + heard[_X + place]
        about[_PLACE_COLOUR + place], about[_PLACE_PATCH + place] = distances(here, heard[_OWN + place], there, other)
    for place in range(_TILE):
        about[_PLACE_COLOUR + place] = colour_likeness(about[_PLACE_COLOUR + place])
        about[_PLACE_PATCH + place] = patch_likeness(about[_PLACE_PATCH + place])


@step
def _study(witness: Witness, here: Array, heard: Array, weighed: Array, about: Array) -> None:
    """Compare each pixel with those around its place, and weigh them by their likeness."""
    height, width = here.shape[:2]
    there, votes, say = witness.descriptors, witness.votes_by_pixel.flat, np.float32(_SAY_OF_A_SAMPLE * witness.weight)
    for place in range(_TILE):
        beyond_y = abs(weighed[_EXACT_Y + place] - np.float32(np.int32(heard[_Y + place])))
        beyond_x = abs(weighed[_EXACT_X + place] - np.float32(np.int32(heard[_X + place])))
        outside = np.floor(beyond_y + np.float32(0.4)) + np.floor(beyond_x + np.float32(0.4))
        about[_OUTSIDE + place] = outside / (outside + np.float32(2))
    for sample in range(SAMPLES):
        down, right, found = witness.pattern[sample, 0], witness.pattern[sample, 1], heard[sample * _TILE :]
        for place in range(_TILE):
            row, column = _clamp(heard[_Y + place] + down, height), _clamp(heard[_X + place] + right, width)
            heard[_OTHER + place] = row * np.uint32(width) + column
        for place in range(_TILE):
            other = heard[_OTHER + place]
            colour, patch = distances(here, heard[_OWN + place], there, other)
            found[_FIRST + place], found[_SECOND + place] = votes[other * KEPT], votes[other * KEPT + 1]
            found[_GAPS + place] = colour << 16 | patch
    for place in range(SAMPLES * _TILE):
        colour, patch = colour_likeness(heard[_GAPS + place] >> 16), patch_likeness(heard[_GAPS + place] & WHOLE)
        colour, patch = colour * colour, patch * patch
        weighed[_COLOUR + place], weighed[_PATCH + place] = colour * colour, patch * patch * patch
        heard[_SUPPORT + place] = _scaled(heard[_FIRST + place], say * patch)
    for place in range(_TILE):
        colour_total = patch_total = np.float32(1e-20)
        least_colour = least_patch = _FAR
        for row in range(0, SAMPLES * _TILE, _TILE):
            colour_total += weighed[_COLOUR + row + place]
            patch_total += weighed[_PATCH + row + place]
            gaps = heard[_GAPS + row + place]
            least_colour, least_patch = min(least_colour, gaps), min(least_patch, np.uint32(gaps << 16))
        weighed[_COLOUR_TOTAL + place], weighed[_PATCH_TOTAL + place] = colour_total, patch_total
        about[_ANY_COLOUR + place] = colour_likeness(least_colour >> 16)
        about[_ANY_PATCH + place] = patch_likeness(least_patch >> 16)


@helper
def _scaled(vote: Any, weight: Any) -> Any:
    return np.uint32(np.int32(np.float32(np.int32(vote >> 16)) * weight) << 16 | vote & WHOLE)


@helper
def _unless_chosen(vote: Any, first: Any, second: Any) -> Any:
    number = np.int32(vote & WHOLE)
    return np.uint32(0) if (number == first) | (number == second) else vote


@step
def _nominate(witness: Witness, corners: int, heard: Array, weighed: Array, chosen: Array, best: Array) -> None:
    """Keep in `best` the strongest vote for a class that is not yet chosen."""
    weight, first, second = np.float32(witness.weight), chosen[0], chosen[1]
    for corner in range(corners):
        weights, glimpses = weighed[_CORNER_WEIGHT + corner * _TILE :], heard[_GLIMPSES + corner * KEPT * _TILE :]
        for place in range(_TILE):
            strongest = np.uint32(0)
            for rank in range(KEPT):
                strongest = max(strongest, _unless_chosen(glimpses[rank * _TILE + place], first[place], second[place]))
            best[place] = max(best[place], _scaled(strongest, weight * np.sqrt(weights[place])))
    for ring in range(0, SAMPLES if witness.depth == STUDY else 0, RING):
        support = heard[_SUPPORT + ring * _TILE :]
        for place in range(_TILE):
            strongest = best[place]
            for sample in range(RING):
                strongest = max(strongest, _unless_chosen(support[sample * _TILE + place], first[place], second[place]))
            best[place] = strongest


@step
def _tally(
    witness: Witness, corners: int, heard: Array, weighed: Array, classes: Array, said: Array, least: Array
) -> None:
    """Add up what the witness says for one class of each pixel. `least` is scratch."""
    for corner in range(corners):
        weights, glimpses = weighed[_CORNER_WEIGHT + corner * _TILE :], heard[_GLIMPSES + corner * KEPT * _TILE :]
        for place in range(_TILE):
            share = np.float32(0)
            for rank in range(KEPT):
                share += _share(glimpses[rank * _TILE + place], classes[place])
            said[_AT_PLACE + place] += weights[place] * share
    for place in range(_TILE):
        # The fourth root tells a faint chance from none, as a logarithm would.
        said[_AT_PLACE + place] = np.sqrt(np.sqrt(said[_AT_PLACE + place] * np.float32(1 / WHOLE)))
    if witness.depth < STUDY:
        return
    for place in range(2 * _TILE):
        least[place] = _FAR
    for ring in range(0, SAMPLES, RING):
        found, weights = heard[ring * _TILE :], weighed[ring * _TILE :]
        near, around = np.float32((ring == 0) / (WHOLE * RING)), np.float32((ring > 0) / (WHOLE * (SAMPLES - RING)))
        for place in range(_TILE):
            plain = by_colour = by_patch = np.float32(0)
            for sample in range(RING):
                at = sample * _TILE + place
                part = _share(found[_FIRST + at], classes[place]) + _share(found[_SECOND + at], classes[place])
                plain += part
                by_colour += part * weights[_COLOUR + at]
                by_patch += part * weights[_PATCH + at]
            said[_NEARBY + place] += near * plain
            said[_AROUND + place] += around * plain
            said[_SAME_COLOUR + place] += by_colour
            said[_SAME_PATCH + place] += by_patch
        for place in range(_TILE):
            least_colour, least_patch = least[place], least[_TILE + place]
            for sample in range(RING):
                at = sample * _TILE + place
                gaps = np.uint32(found[_GAPS + at] | -np.int32(np.int32(found[_FIRST + at] & WHOLE) != classes[place]))
                least_colour, least_patch = min(least_colour, gaps), min(least_patch, np.uint32(gaps << 16))
            least[place], least[_TILE + place] = least_colour, least_patch
    for place in range(_TILE):
        said[_SAME_COLOUR + place] /= np.float32(WHOLE) * weighed[_COLOUR_TOTAL + place]
        said[_SAME_PATCH + place] /= np.float32(WHOLE) * weighed[_PATCH_TOTAL + place]
        said[_BEST_COLOUR + place] = colour_likeness(least[place] >> 16)
        said[_BEST_PATCH + place] = patch_likeness(least[_TILE + place] >> 16)


@step
def _add_background(
    traits: Array,
    chosen: Array,
    context: tuple[Array, ...],
    height: int,
    width: int,
    rows: Array,
    columns: Array,
    where: Array,
    out: Array,
) -> None:
    """The candidates' traits, and then the context. `where` is scratch."""
    start = 0
    for rank in range(CANDIDATES):
        for trait in traits:
            target = out[start:]
            for place in range(_TILE):
                target[place] = trait[np.uint32(chosen[rank, place] + 1)]
            start += _TILE
    for plane in context:
        tall, wide, half = np.float32(len(plane) / height), np.float32(plane.shape[1] / width), np.float32(0.5)
        for place in range(_TILE):
            row, column = (np.float32(rows[place]) + half) * tall, (np.float32(columns[place]) + half) * wide
            where[place] = (np.int32(row) * plane.shape[1] + np.int32(column)) * plane.shape[2]
        for channel in range(plane.shape[2]):
            target, source = out[start:], plane.flat
            for place in range(_TILE):
                target[place] = _BYTE_AS_FRACTION[source[where[place] + channel]]
            start += _TILE
