"""Linking regions through time, across the levels of their hierarchies."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...labels.arrays import Array, Flow
from ...motion.flow import pixel_grid, sample

LEAST_SIMILARITY = 0.3  # of a possible 0.5


class Overlaps(NamedTuple):
    """The pairs of regions, in one frame and the next, that a track may join."""

    earlier: Array
    later: Array
    similarity: Array
    counts: Array  # of the regions in the two frames

    def reversed(self) -> "Overlaps":
        return Overlaps(self.later, self.earlier, self.similarity, self.counts[::-1])


def overlaps(earlier: Array, later: Array, back: Flow) -> Overlaps:
    """Equation 15 for all levels of two hierarchies. `back` is the flow from the later frame to the earlier."""
    predicted = sample(earlier[0].astype(np.float32), pixel_grid(back.shape[:2]) + back, nearest=True)
    members = _members(earlier), _members(later)
    pixels = np.ones(predicted.size, np.float32), (predicted.astype(np.int32).ravel(), later[0].ravel())
    finest = sparse.csr_array(pixels, shape=(members[0].shape[1], members[1].shape[1]))
    shared = (members[0] @ finest @ members[1].T).tocoo()
    areas = (members[0] @ finest.sum(1))[shared.row] + (members[1] @ finest.sum(0))[shared.col]
    similarity = shared.data / areas
    kept = similarity >= LEAST_SIMILARITY
    return Overlaps(shared.row[kept], shared.col[kept], similarity[kept], np.array(shared.shape))


def _members(hierarchy: Array) -> sparse.csr_array:
    """1 where the row's region contains the column's finest region."""
    one_pixel = np.empty(hierarchy[0].max() + 1, np.intp)
    one_pixel[hierarchy[0].ravel()] = np.arange(hierarchy[0].size)
    containers = hierarchy.reshape(len(hierarchy), -1)[:, one_pixel]
    finest = np.tile(containers[0], len(hierarchy))
    return sparse.csr_array((np.ones(containers.size, np.float32), (containers.ravel(), finest)))


def best_predecessors(steps: Iterable[Overlaps]) -> Iterator[Array]:
    """One direction of the dynamic programme. A track may start anywhere, and scores the sum of its similarities.

    Yields, for each region of each step's later frame, the region before it on the best track that ends there, or -1.
    """
    scores = None
    for step in steps:
        totals = step.similarity + (0 if scores is None else scores[step.earlier])
        order = np.lexsort((-totals, step.later))
        reached, first = np.unique(step.later[order], return_index=True)
        scores, predecessors = np.zeros(step.counts[1]), np.full(step.counts[1], -1)
        scores[reached], predecessors[reached] = totals[order[first]], step.earlier[order[first]]
        yield predecessors


def mutual(choices: Array, answers: Array) -> Array:
    """Keep a region's choice only if that region chose it too, so that each has one past and one future."""
    return np.where((choices >= 0) & (answers[choices] == np.arange(len(choices))), choices, -1)
