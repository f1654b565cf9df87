"""Variational EM in the coupled HMM of Badrinarayanan, Galasso and Cipolla, for any mapping between frames.

Equation numbers are those of "Label Propagation in Video Sequences". docs/methods.md lists the departures.
"""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...labels.arrays import Array, Labels, Picture
from ...labels.result import FrameResult
from ...runtime.control import Control
from ...runtime.parallel import parallel_map
from ...runtime.spool import Spool
from ..protocol import Anchor, Task
from .posterior import mapping_posterior
from .votes import CLASSES_KEPT, Links, as_result, gather, largest_sums

FLOOR = 0.1  # added to a probability before its logarithm is taken
FORGOTTEN = 0.002  # a class less likely than this is no longer carried
COLOUR_TOLERANCE = 3.0  # a colour error of this many levels adds as much doubt as a frame's passing
EVEN_ODDS_DOUBT = 4000.0  # at this doubt, a carried label is as likely to be unrelated to the pixel as not


@dataclass(frozen=True, eq=False)
class Step:
    """What a mapping knows, from the pictures alone, of the way from a frame to its neighbour."""

    links: Links
    doubt: NDArray[np.floating] | float = 0.0  # the mapping's own distrust of each pixel, in frames


@dataclass(frozen=True)
class Mapping:
    """With a `variance`, a step's links are the prior of a probabilistic mapping. Without, they are final."""

    step: Callable[[int, int], Step]  # from a frame's index and its neighbour's; called on any thread
    variance: float | None = None
    iterations: int = 1


@dataclass(frozen=True, eq=False)
class Belief:
    """Each pixel's likeliest classes, (height, width, CLASSES_KEPT), and the doubt gathered on the way there."""

    ids: NDArray[np.uint16]
    probabilities: NDArray[np.float32]
    doubt: NDArray[np.floating]

    @classmethod
    def given(cls, labels: Labels) -> Self:
        """Equation 12."""
        ids = np.zeros((*labels.shape, CLASSES_KEPT), np.uint16)
        probabilities = np.zeros(ids.shape, np.float32)
        ids[..., 0], probabilities[..., 0] = labels, 1
        return cls(ids, probabilities, np.zeros(labels.shape, np.float32))

    def result(self, index: int) -> FrameResult:
        return as_result(index, self.ids, self.probabilities / (1 + self.doubt / EVEN_ODDS_DOUBT)[..., None])


def infer(task: Task, mapping: Mapping) -> Iterator[FrameResult]:
    """Two passes: one away from each anchor, the second knowing the labels of the first."""
    if len(task.anchors) == 1:
        # Nothing comes back from an open end, so a frame's second visit follows its first at once.
        visits = 1 if mapping.variance is None else 2
        for index, belief in _sweep(task, task.anchors[0], mapping, visits, task.control, lambda _: None):
            yield belief.result(index)
        return
    with Spool() as forward:
        for index, belief in _sweep(task, task.anchors[0], mapping, 1, task.control.part(0, 0.5), lambda _: None):
            forward[index] = belief.ids, belief.probabilities.astype(np.float16), belief.doubt

        def first_labels(index: int) -> Labels:
            return np.ascontiguousarray(forward[index][0][..., 0])

        for index, belief in _sweep(task, task.anchors[1], mapping, 1, task.control.part(0.5, 1), first_labels):
            yield combine(Belief(*forward[index]), belief).result(index)


def _sweep(
    task: Task,
    anchor: Anchor,
    mapping: Mapping,
    visits: int,
    control: Control,
    known_labels: Callable[[int], Labels | None],
) -> Iterator[tuple[int, Belief]]:
    footage, frames = task.footage, task.away_from(anchor)
    belief = Belief.given(footage.labels_at_working_size(anchor.labels))
    with closing(parallel_map(lambda index: mapping.step(index, index - frames.step), frames)) as steps:
        for done, (index, step) in enumerate(zip(frames, steps, strict=True), 1):
            pictures = footage.picture(index), footage.picture(index - frames.step)
            labels = None if mapping.variance is None else known_labels(index)
            belief = advance(belief, *pictures, step, mapping.variance, labels, visits * mapping.iterations, control)
            control.advance_to(done / len(frames))
            yield index, belief


def advance(
    belief: Belief,
    picture: Picture,
    previous: Picture,
    step: Step,
    variance: float | None,
    labels: Labels | None,
    iterations: int,
    control: Control,
) -> Belief:
    """Carry the belief about `previous` to `picture`, alternating expectation and maximisation."""
    support = np.log1p(belief.probabilities * np.float32(1 / FLOOR))
    neighbour = belief.ids, support, np.dstack([previous, belief.doubt])
    latent = colours = picture.astype(np.float32)
    links = step.links
    for remaining in reversed(range(iterations)):
        if variance is not None:
            links = mapping_posterior(step.links, variance, latent, labels, neighbour, control)
        ids, gradient, planes = gather(links, *neighbour, control)
        predicted = planes[..., :3]
        if remaining:
            top, bottom, left, right = links.covering(picture.shape[:2])
            patches = np.outer(bottom - top, right - left).astype(np.float32)[..., None]
            latent = (colours + patches * predicted) / (patches + np.float32(1))  # equation 8
            labels = np.ascontiguousarray(ids[..., 0])  # equation 9
    probabilities = _normalised(np.expm1(gradient))
    probabilities *= probabilities >= FORGOTTEN
    surprise = _sum_of_last_axis(np.square(predicted - colours)) / np.float32(3 * COLOUR_TOLERANCE**2)
    return Belief(ids, probabilities, planes[..., 3] + 1 + surprise + step.doubt)


def combine(forward: Belief, backward: Belief) -> Belief:
    """Equations 10 and 11: a frame's own labels plus the votes from the next, each weighed against its doubt."""
    doubt = 1 / (1 / forward.doubt + 1 / backward.doubt)
    votes = [side.probabilities * (doubt / side.doubt)[..., None] for side in (forward, backward)]
    ids, sums = largest_sums(np.dstack([forward.ids, backward.ids]), np.dstack(votes))
    return Belief(ids, _normalised(sums), doubt)


def _normalised(values: Array) -> Array:
    return values / _sum_of_last_axis(values)[..., None]


def _sum_of_last_axis(values: Array) -> Array:
    return np.einsum("ijk->ij", values)  # several times faster than `sum` over so short an axis
