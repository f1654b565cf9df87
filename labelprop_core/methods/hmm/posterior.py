"""The expectation step."""

from functools import partial

import numpy as np

from ...labels.arrays import Array, Labels
from ...runtime.control import Control
from ...runtime.jit import kernel
from .votes import CLASSES_KEPT, Links, in_bands

NEGLIGIBLE = 7  # a mapping this many nats behind the best is dropped, which spares the sums most of their terms


def mapping_posterior(
    prior: Links,
    variance: float,
    latent: Array,
    labels: Labels | None,
    neighbour: tuple[Array, Array, Array],
    control: Control,
) -> Links:
    """Equation 7: q(T), given a frame's `latent` colours and its `labels`, which are None until they are known.

    `neighbour` is the other frame as `gather` takes it: class ids, their log-probabilities above the floor, and
    planes that start with its colours. Every mapping that the prior allows must lie inside that frame.
    """
    weights = np.zeros_like(prior.weights)
    in_bands(len(weights), partial(_weigh_rows, prior, variance, latent, labels, neighbour, weights), control)
    return prior._replace(weights=weights)


@kernel
def _weigh_rows(
    prior: Links,
    variance: float,
    latent: Array,
    labels: Labels | None,
    neighbour: tuple[Array, Array, Array],
    weights: Array,
    first: int,
    last: int,
) -> None:
    ids, support, colours = neighbour
    scores = np.empty(weights.shape[2])
    for i in range(first, last):
        for j, left in enumerate(prior.lefts):
            best = -1e30
            for mapping in range(len(scores)):
                scores[mapping] = -1e30
                if prior.weights[i, j, mapping] == 0:
                    continue
                down, right = prior.offsets[i, j, mapping, 0], prior.offsets[i, j, mapping, 1]
                squares = agreement = np.float32(0)
                for row in range(prior.tops[i], prior.tops[i] + prior.height):
                    for column in range(left, left + prior.width):
                        r, c, y, x = np.uint32(row), np.uint32(column), np.uint32(row + down), np.uint32(column + right)
                        red = latent[r, c, 0] - colours[y, x, 0]
                        green = latent[r, c, 1] - colours[y, x, 1]
                        blue = latent[r, c, 2] - colours[y, x, 2]
                        squares += red * red + green * green + blue * blue
                        if labels is not None:
                            for rank in range(CLASSES_KEPT):
                                if ids[y, x, rank] == labels[r, c]:
                                    agreement += support[y, x, rank]
                                    break
                scores[mapping] = agreement - squares / (2 * variance)
                best = max(best, scores[mapping])
            total = 0.0
            for mapping in range(len(scores)):
                if scores[mapping] > best - NEGLIGIBLE:
                    weights[i, j, mapping] = prior.weights[i, j, mapping] * np.exp(scores[mapping] - best)
                    total += weights[i, j, mapping]
            for mapping in range(len(scores)):
                weights[i, j, mapping] /= total
