"""The loops that compute a label source's features.

Pixels are done a tile at a time. Scratch arrays are flat, with one row of `TILE` values for each quantity, so that all
the arithmetic runs along rows of a fixed length and vectorises. Only the reading of pictures does not.
"""

from typing import Any, NamedTuple

import numpy as np

from ...features.topk import KEPT, WHOLE
from ...labels.arrays import Array
from ...motion.descriptors import Descriptors, colour_likeness, distances, patch_likeness
from ...motion.tracks import OFFSET_STEPS
from ...runtime.jit import helper, kernel, step
from .label_source import MATCH, NEIGHBOURHOOD, POINT, RING, SAMPLES, LabelSource

CANDIDATES = 3
TILE = 64
_SAMPLE_WEIGHT = 0.4  # in choosing the candidates, against that of the place itself
_FAR = np.uint32(0xFFFFFFFF)
_BYTE_AS_FRACTION = np.linspace(0, 1, 256, dtype=np.float32)

# A source's features about each candidate class, and the least depth that has them.
CANDIDATE_FEATURES = {
    "at_place": POINT,  # the class's probability there
    "nearby": NEIGHBOURHOOD,  # its mean probability on the inner ring of samples
    "around": NEIGHBOURHOOD,  # and on the outer rings
    "same_colour": NEIGHBOURHOOD,  # the same, weighted by how alike each sample is
    "same_patch": NEIGHBOURHOOD,
    "best_colour": NEIGHBOURHOOD,  # how alike the best sample of that class is
    "best_patch": NEIGHBOURHOOD,
}
# Its features about the match itself.
MATCH_FEATURES = {
    "place_colour": MATCH,  # how alike the place is
    "place_patch": MATCH,
    "outside": NEIGHBOURHOOD,  # how far it lies outside the picture
    "any_colour": NEIGHBOURHOOD,  # how alike the best sample is
    "any_patch": NEIGHBOURHOOD,
}
CANDIDATE_COUNTS = tuple(sum(least <= depth for least in CANDIDATE_FEATURES.values()) for depth in range(3))

_ROW = {name: row * TILE for names in (CANDIDATE_FEATURES, MATCH_FEATURES) for row, name in enumerate(names)}
_AT_PLACE, _NEARBY, _AROUND = _ROW["at_place"], _ROW["nearby"], _ROW["around"]
_SAME_COLOUR, _SAME_PATCH = _ROW["same_colour"], _ROW["same_patch"]
_BEST_COLOUR, _BEST_PATCH = _ROW["best_colour"], _ROW["best_patch"]
_PLACE_COLOUR, _PLACE_PATCH, _OUTSIDE = _ROW["place_colour"], _ROW["place_patch"], _ROW["outside"]
_ANY_COLOUR, _ANY_PATCH = _ROW["any_colour"], _ROW["any_patch"]

# Scratch rows of integers for one source: where it has the pixel, the entries at four corners there, and its samples.
_Y, _X, _OWN, _OTHER, _CORNER_ENTRIES = range(0, 5 * TILE, TILE)
_FIRST, _SECOND, _GAPS, _SUPPORT, INTEGERS = (_CORNER_ENTRIES + (4 * KEPT + n * SAMPLES) * TILE for n in range(5))
# Scratch rows of fractions: the place again, and the weights of the corners and of the samples, with their totals.
_EXACT_Y, _EXACT_X, _COLOUR_TOTAL, _PATCH_TOTAL, _CORNER_WEIGHT = range(0, 5 * TILE, TILE)
_COLOUR, _PATCH, FRACTIONS = (_CORNER_WEIGHT + (4 + n * SAMPLES) * TILE for n in range(3))


class Scratch(NamedTuple):
    rows: Array
    columns: Array
    chosen: Array  # the candidates
    spare: Array
    integers: Array
    fractions: Array
    features: Array


def scratch_for(sources: int, features: int) -> Scratch:
    return Scratch(
        rows=np.empty(TILE, np.int32),
        columns=np.empty(TILE, np.int32),
        chosen=np.empty((CANDIDATES, TILE), np.int32),
        spare=np.empty(2 * TILE, np.uint32),
        integers=np.empty((sources, INTEGERS), np.uint32),
        fractions=np.empty((sources, FRACTIONS), np.float32),
        features=np.empty(features * TILE, np.float32),
    )


@kernel
def compute_features(
    here: Descriptors,
    sources: tuple[LabelSource, ...],
    starts: Array,
    traits: Array,
    context: tuple[Array, ...],
    scratch: Scratch,
    pixels: Array,
    candidates: Array,
    features: Array,
) -> None:
    height, width = here.shape[:2]
    count, present = len(pixels), len(starts) - 1
    rows, columns, chosen, best, integers, fractions, tile = scratch
    for first in range(0, count, TILE):
        for place in range(TILE):
            rows[place], columns[place] = divmod(np.uint32(pixels[min(first + place, count - 1)]), np.uint32(width))
            chosen[0, place] = chosen[1, place] = -1
        for place in range(starts[-1] * TILE):
            tile[place] = 0
        for number in range(present):
            each = sources[number]
            if len(each.topk):
                about = tile[(starts[number] + CANDIDATES * CANDIDATE_COUNTS[each.depth]) * TILE :]
                _sample_point(each, here, rows, columns, integers[number], fractions[number], about)
                if each.depth == NEIGHBOURHOOD:
                    _sample_neighbourhood(each, here, integers[number], fractions[number], about)
        for rank in range(CANDIDATES):
            for place in range(TILE):
                best[place] = 0
            for number in range(present):
                each = sources[number]
                if len(each.topk):
                    _propose_candidates(
                        each, _corners(each, height, width), integers[number], fractions[number], chosen, best
                    )
            for place in range(TILE):
                chosen[rank, place] = best[place] & WHOLE if best[place] > WHOLE else -1
            for number in range(present):
                each = sources[number]
                if len(each.topk):
                    scores = tile[(starts[number] + rank * CANDIDATE_COUNTS[each.depth]) * TILE :]
                    _score_candidate(
                        each,
                        _corners(each, height, width),
                        integers[number],
                        fractions[number],
                        chosen[rank],
                        scores,
                        best,
                    )
        _add_context(traits, chosen, context, height, width, rows, columns, best, tile[starts[-1] * TILE :])
        for row in range(len(features)):
            row_values, target = tile[row * TILE :], features[row, first : first + TILE]
            for place in range(len(target)):
                target[place] = row_values[place]
        for rank in range(CANDIDATES):
            for place in range(min(TILE, count - first)):
                candidates[rank, first + place] = chosen[rank, place]


@helper
def _clamp(value: Any, stop: int) -> Any:
    return np.uint32(min(max(np.int32(value), np.int32(0)), np.int32(stop - 1)))


@helper
def _corners(source: LabelSource, height: int, width: int) -> int:
    """Probabilities are interpolated, unless they lie on the frame's own pixels."""
    return 4 if len(source.offsets) or source.topk.shape[:2] != (height, width) else 1


@helper
def _share(entry: Any, candidate: Any) -> Any:
    return np.float32(np.int32(entry >> 16)) * np.float32(np.int32(entry & WHOLE) == candidate)


@step
def _sample_point(
    source: LabelSource, here: Descriptors, rows: Array, columns: Array, integers: Array, fractions: Array, about: Array
) -> None:
    height, width = here.shape[:2]
    offsets, there, topk, flat = source.offsets, source.descriptors, source.topk, source.topk.flat
    for place in range(TILE):
        fractions[_EXACT_Y + place], fractions[_EXACT_X + place] = rows[place], columns[place]
    for place in range(TILE if len(offsets) else 0):
        row, column = np.uint32(rows[place]), np.uint32(columns[place])
        fractions[_EXACT_Y + place] += offsets[row, column, 1] * np.float32(1 / OFFSET_STEPS)
        fractions[_EXACT_X + place] += offsets[row, column, 0] * np.float32(1 / OFFSET_STEPS)

    tall, wide, half = np.float32(len(topk) / height), np.float32(topk.shape[1] / width), np.float32(0.5)
    for corner in range(_corners(source, height, width)):
        down, right = np.float32(corner >> 1), np.float32(corner & 1)
        weights, entries = (
            fractions[_CORNER_WEIGHT + corner * TILE :],
            integers[_CORNER_ENTRIES + corner * KEPT * TILE :],
        )
        for place in range(TILE):
            y, x = (
                (fractions[_EXACT_Y + place] + half) * tall - half,
                (fractions[_EXACT_X + place] + half) * wide - half,
            )
            row, column = np.floor(y) + down, np.floor(x) + right
            weights[place] = (np.float32(1) - abs(row - y)) * (np.float32(1) - abs(column - x))
            integers[_OTHER + place] = _clamp(row, len(topk)) * np.uint32(topk.shape[1]) + _clamp(column, topk.shape[1])
        for place in range(TILE):
            for rank in range(KEPT):
                entries[rank * TILE + place] = flat[integers[_OTHER + place] * KEPT + rank]
    if source.depth < MATCH:
        return

    for place in range(TILE):
        integers[_Y + place] = _clamp(fractions[_EXACT_Y + place] + half, height)
        integers[_X + place] = _clamp(fractions[_EXACT_X + place] + half, width)
        integers[_OWN + place] = rows[place] * width + columns[place]
    for place in range(TILE):
        other = integers[_Y + place] * width + integers[_X + place]
        about[_PLACE_COLOUR + place], about[_PLACE_PATCH + place] = distances(
            here, integers[_OWN + place], there, other
        )
    for place in range(TILE):
        about[_PLACE_COLOUR + place] = colour_likeness(about[_PLACE_COLOUR + place])
        about[_PLACE_PATCH + place] = patch_likeness(about[_PLACE_PATCH + place])


@step
def _sample_neighbourhood(
    source: LabelSource, here: Descriptors, integers: Array, fractions: Array, about: Array
) -> None:
    """Compare each pixel with those around its place, and weigh them by their likeness."""
    height, width = here.shape[:2]
    there, topk, weight = source.descriptors, source.topk_by_pixel.flat, np.float32(_SAMPLE_WEIGHT * source.weight)
    for place in range(TILE):
        beyond_y = abs(fractions[_EXACT_Y + place] - np.float32(np.int32(integers[_Y + place])))
        beyond_x = abs(fractions[_EXACT_X + place] - np.float32(np.int32(integers[_X + place])))
        outside = np.floor(beyond_y + np.float32(0.4)) + np.floor(beyond_x + np.float32(0.4))
        about[_OUTSIDE + place] = outside / (outside + np.float32(2))
    for sample in range(SAMPLES):
        down, right, found = source.pattern[sample, 0], source.pattern[sample, 1], integers[sample * TILE :]
        for place in range(TILE):
            row, column = _clamp(integers[_Y + place] + down, height), _clamp(integers[_X + place] + right, width)
            integers[_OTHER + place] = row * np.uint32(width) + column
        for place in range(TILE):
            other = integers[_OTHER + place]
            colour, patch = distances(here, integers[_OWN + place], there, other)
            found[_FIRST + place], found[_SECOND + place] = topk[other * KEPT], topk[other * KEPT + 1]
            found[_GAPS + place] = colour << 16 | patch
    for place in range(SAMPLES * TILE):
        colour, patch = colour_likeness(integers[_GAPS + place] >> 16), patch_likeness(integers[_GAPS + place] & WHOLE)
        colour, patch = colour * colour, patch * patch
        fractions[_COLOUR + place], fractions[_PATCH + place] = colour * colour, patch * patch * patch
        integers[_SUPPORT + place] = _scaled(integers[_FIRST + place], weight * patch)
    for place in range(TILE):
        colour_total = patch_total = np.float32(1e-20)
        least_colour = least_patch = _FAR
        for row in range(0, SAMPLES * TILE, TILE):
            colour_total += fractions[_COLOUR + row + place]
            patch_total += fractions[_PATCH + row + place]
            gaps = integers[_GAPS + row + place]
            least_colour, least_patch = min(least_colour, gaps), min(least_patch, np.uint32(gaps << 16))
        fractions[_COLOUR_TOTAL + place], fractions[_PATCH_TOTAL + place] = colour_total, patch_total
        about[_ANY_COLOUR + place] = colour_likeness(least_colour >> 16)
        about[_ANY_PATCH + place] = patch_likeness(least_patch >> 16)


@helper
def _scaled(entry: Any, weight: Any) -> Any:
    return np.uint32(np.int32(np.float32(np.int32(entry >> 16)) * weight) << 16 | entry & WHOLE)


@helper
def _unless_chosen(entry: Any, first: Any, second: Any) -> Any:
    number = np.int32(entry & WHOLE)
    return np.uint32(0) if (number == first) | (number == second) else entry


@step
def _propose_candidates(
    source: LabelSource, corners: int, integers: Array, fractions: Array, chosen: Array, best: Array
) -> None:
    """Keep in `best` the strongest entry for a class that is not yet chosen."""
    weight, first, second = np.float32(source.weight), chosen[0], chosen[1]
    for corner in range(corners):
        weights, entries = (
            fractions[_CORNER_WEIGHT + corner * TILE :],
            integers[_CORNER_ENTRIES + corner * KEPT * TILE :],
        )
        for place in range(TILE):
            strongest = np.uint32(0)
            for rank in range(KEPT):
                strongest = max(strongest, _unless_chosen(entries[rank * TILE + place], first[place], second[place]))
            best[place] = max(best[place], _scaled(strongest, weight * np.sqrt(weights[place])))
    for ring in range(0, SAMPLES if source.depth == NEIGHBOURHOOD else 0, RING):
        support = integers[_SUPPORT + ring * TILE :]
        for place in range(TILE):
            strongest = best[place]
            for sample in range(RING):
                strongest = max(strongest, _unless_chosen(support[sample * TILE + place], first[place], second[place]))
            best[place] = strongest


@step
def _score_candidate(
    source: LabelSource, corners: int, integers: Array, fractions: Array, classes: Array, scores: Array, least: Array
) -> None:
    """Add up a source's support for one class of each pixel. `least` is scratch."""
    for corner in range(corners):
        weights, entries = (
            fractions[_CORNER_WEIGHT + corner * TILE :],
            integers[_CORNER_ENTRIES + corner * KEPT * TILE :],
        )
        for place in range(TILE):
            share = np.float32(0)
            for rank in range(KEPT):
                share += _share(entries[rank * TILE + place], classes[place])
            scores[_AT_PLACE + place] += weights[place] * share
    for place in range(TILE):
        # The fourth root tells a faint chance from none, as a logarithm would.
        scores[_AT_PLACE + place] = np.sqrt(np.sqrt(scores[_AT_PLACE + place] * np.float32(1 / WHOLE)))
    if source.depth < NEIGHBOURHOOD:
        return
    for place in range(2 * TILE):
        least[place] = _FAR
    for ring in range(0, SAMPLES, RING):
        found, weights = integers[ring * TILE :], fractions[ring * TILE :]
        near, around = np.float32((ring == 0) / (WHOLE * RING)), np.float32((ring > 0) / (WHOLE * (SAMPLES - RING)))
        for place in range(TILE):
            plain = by_colour = by_patch = np.float32(0)
            for sample in range(RING):
                at = sample * TILE + place
                part = _share(found[_FIRST + at], classes[place]) + _share(found[_SECOND + at], classes[place])
                plain += part
                by_colour += part * weights[_COLOUR + at]
                by_patch += part * weights[_PATCH + at]
            scores[_NEARBY + place] += near * plain
            scores[_AROUND + place] += around * plain
            scores[_SAME_COLOUR + place] += by_colour
            scores[_SAME_PATCH + place] += by_patch
        for place in range(TILE):
            least_colour, least_patch = least[place], least[TILE + place]
            for sample in range(RING):
                at = sample * TILE + place
                gaps = np.uint32(found[_GAPS + at] | -np.int32(np.int32(found[_FIRST + at] & WHOLE) != classes[place]))
                least_colour, least_patch = min(least_colour, gaps), min(least_patch, np.uint32(gaps << 16))
            least[place], least[TILE + place] = least_colour, least_patch
    for place in range(TILE):
        scores[_SAME_COLOUR + place] /= np.float32(WHOLE) * fractions[_COLOUR_TOTAL + place]
        scores[_SAME_PATCH + place] /= np.float32(WHOLE) * fractions[_PATCH_TOTAL + place]
        scores[_BEST_COLOUR + place] = colour_likeness(least[place] >> 16)
        scores[_BEST_PATCH + place] = patch_likeness(least[TILE + place] >> 16)


@step
def _add_context(
    traits: Array,
    chosen: Array,
    context: tuple[Array, ...],
    height: int,
    width: int,
    rows: Array,
    columns: Array,
    where: Descriptors,
    out: Array,
) -> None:
    """The candidates' traits, and then the context. `where` is scratch."""
    start = 0
    for rank in range(CANDIDATES):
        for trait in traits:
            target = out[start:]
            for place in range(TILE):
                target[place] = trait[np.uint32(chosen[rank, place] + 1)]
            start += TILE
    for plane in context:
        tall, wide, half = np.float32(len(plane) / height), np.float32(plane.shape[1] / width), np.float32(0.5)
        for place in range(TILE):
            row, column = (np.float32(rows[place]) + half) * tall, (np.float32(columns[place]) + half) * wide
            where[place] = (np.int32(row) * plane.shape[1] + np.int32(column)) * plane.shape[2]
        for channel in range(plane.shape[2]):
            target, values = out[start:], plane.flat
            for place in range(TILE):
                target[place] = _BYTE_AS_FRACTION[values[where[place] + channel]]
            start += TILE
