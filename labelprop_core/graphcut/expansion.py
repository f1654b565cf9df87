"""Multi-label graph cuts: expansion moves on a Potts model with a weight for every edge.

Boykov, Veksler and Zabih, "Fast approximate energy minimization via graph cuts", 2001.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import maxflow
import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import Array, Labels, Mask, Plane, ids_in
from ..runtime.control import Control

STEPS = ((0, 1), (1, 0), (1, 1), (1, -1))

# PyMaxflow holds the GIL, so a move over more pixels than this is made band by band.
MAX_NODES = 16_000


@dataclass(frozen=True, eq=False)
class Energy:
    """What a labelling costs.

    `ids` and `costs`, both (k, height, width), give each pixel's candidate classes. Any other class costs `other`,
    and infinity forbids it. `weights[i, row, column]` is paid when that pixel differs from the one `STEPS[i]` away:
    two planes join 4 neighbours, and four join 8.
    """

    ids: NDArray[np.uint16]
    costs: NDArray[np.floating]
    other: NDArray[np.floating] | float
    weights: NDArray[np.floating]

    def __post_init__(self) -> None:
        # PyMaxflow hangs on NaN, and gives nonsense for negative capacities.
        if not (np.isfinite(self.weights).all() and self.weights.min() >= 0):
            raise ValueError("Weights must be finite and not negative")
        if not (self.costs.min() > -np.inf and np.min(self.other) > -np.inf):
            raise ValueError("Costs must be numbers or positive infinity")

    def cost_of(self, labels: Labels | int) -> Plane:
        """What each pixel pays for its label, or for one class. Where a class is listed twice, the first counts."""
        cost = np.full(self.ids.shape[1:], self.other, np.float32)
        for ids, costs in zip(self.ids[::-1], self.costs[::-1], strict=True):
            np.copyto(cost, costs, where=ids == labels)
        return cost

    def of(self, labels: Labels) -> float:
        total = self.cost_of(labels).sum(dtype=np.float64)
        for weights, (here, there) in zip(self.weights, neighbour_pairs(), strict=False):
            total += weights[here][labels[here] != labels[there]].sum(dtype=np.float64)
        return float(total)


def neighbour_pairs() -> Iterator[tuple[tuple[slice, slice], tuple[slice, slice]]]:
    """For each step, the pixels that have a neighbour that way, and those neighbours."""
    starts = {0: slice(None), 1: slice(None, -1), -1: slice(1, None)}
    for down, right in STEPS:
        yield (starts[down], starts[right]), (starts[-down], starts[-right])


def minimise(
    energy: Energy,
    labels: Labels,
    *,
    fixed: Mask | None = None,
    reach: int | None = None,
    sweeps: int = 3,
    control: Control | None = None,
) -> Labels:
    """Improve `labels`, whose cost must be finite, by letting each class grow in turn. No move raises the energy.

    `fixed` pixels keep their labels. With `reach`, one move grows a class by at most that many pixels.
    """
    grid = _Grid(energy, labels)
    free = np.ones(labels.shape, bool) if fixed is None else ~fixed
    classes = np.union1d(ids_in(labels), ids_in(energy.ids)).tolist()
    moves_without_change = 0
    for sweep in range(sweeps):
        for class_id in classes:
            allowed = free
            if reach is not None:
                square = np.ones((2 * reach + 1,) * 2, np.uint8)
                allowed = free & cv2.dilate((grid.labels == class_id).view(np.uint8), square).view(bool)
            changed = grid.expand(class_id, allowed, sweep % 2 == 1, control or Control())
            moves_without_change = 0 if changed else moves_without_change + 1
            if moves_without_change == len(classes):
                return grid.labels.copy()
    return grid.labels.copy()


class _Grid:
    """A labelling in flat arrays with a weightless margin, in which every neighbour is one constant offset away."""

    def __init__(self, energy: Energy, labels: Labels) -> None:
        self._energy = energy
        padded = np.pad(labels, 1)
        self.labels, self._flat = padded[1:-1, 1:-1], padded.ravel()
        self._positions = np.arange(padded.size).reshape(padded.shape)[1:-1, 1:-1]
        self._node_at = np.full(padded.size, -1, np.int32)
        self._edges: list[tuple[int, Array]] = []
        # No change of neighbours can save a pixel more than the weight of all its edges.
        self._most_saved = np.zeros(labels.shape, np.float32)
        for weights, (down, right), (here, there) in zip(energy.weights, STEPS, neighbour_pairs(), strict=False):
            plane = np.zeros(padded.shape, np.float32)
            plane[1:-1, 1:-1][here] = weights[here]
            self._edges.append((down * padded.shape[1] + right, plane.ravel()))
            self._most_saved[here] += weights[here]
            self._most_saved[there] += weights[here]
        self._paid = energy.cost_of(labels)
        if not np.isfinite(self._paid).all():
            raise ValueError("The starting labels must have a finite cost")

    def expand(self, class_id: int, allowed: Mask, by_columns: bool, control: Control) -> bool:
        """Give the class to the pixels that lower the energy most. Return whether any changed."""
        cost = self._energy.cost_of(class_id)
        extra = cost - self._paid
        movable = allowed & (self.labels != class_id) & (extra < self._most_saved)
        # Bands turn between sweeps, so that no seam stays in one place.
        order = np.transpose if by_columns else np.asarray
        positions, extras = order(self._positions)[order(movable)], order(extra)[order(movable)]
        changed = False
        for start in range(0, len(positions), MAX_NODES):
            control.check()
            band = slice(start, start + MAX_NODES)
            switched = self._cut(class_id, positions[band], extras[band].astype(np.float64))
            self._flat[switched] = class_id
            changed |= len(switched) > 0
        if changed:
            np.copyto(self._paid, cost, where=self.labels == class_id)
        return changed

    def _cut(self, class_id: int, positions: Array, extra: Array) -> Array:
        """The best subset of these pixels to switch, while all others stay. `extra` is each one's cost of switching."""
        graph = maxflow.GraphFloat(len(positions), len(positions) * len(self._edges))
        nodes = graph.add_nodes(len(positions))
        self._node_at[positions] = nodes
        own = self._flat[positions]
        for step, weights in self._edges:
            for forward in (True, False):
                neighbours = positions + step if forward else positions - step
                weight = weights[positions if forward else neighbours]
                theirs, partners = self._flat[neighbours], self._node_at[neighbours]
                paid, joined = weight * (own != theirs), partners >= 0
                # Two nodes that differ now share what they would save by both switching.
                extra += np.where(joined, -paid / 2, weight * (theirs != class_id) - paid)
                if forward and joined.any():
                    capacity = (weight - paid / 2)[joined]
                    graph.add_edges(nodes[joined], partners[joined], capacity, capacity)
        self._node_at[positions] = -1
        graph.add_grid_tedges(nodes, np.maximum(extra, 0), np.maximum(-extra, 0))
        graph.maxflow()
        return positions[graph.get_grid_segments(nodes)]
