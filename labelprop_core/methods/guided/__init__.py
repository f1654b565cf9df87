"""Image-guided propagation: warp the labels, then let graph cuts fit them to the picture's edges."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ...graphcut.expansion import minimise
from ...labels.arrays import Array
from ...labels.result import CERTAIN, FrameResult
from ...motion import Footage
from ...motion.flow import mismatch, pixel_grid, sample
from ...runtime.control import Control
from ...runtime.parallel import parallel_map
from ...runtime.spool import Spool
from ..hmm.flows import leaves_frame
from ..hmm.votes import as_result, largest_sums
from ..protocol import Anchor, Task
from .energy import guided_energy, local_probabilities
from .warp import chained_flow, direct_flow, reached_by

GROUP = 5
_REACH, _SWEEPS = 4, 2
_TINY = 1e-6
_TRUST_FROM_OUTSIDE = 0.9
_EVEN_ODDS_MISMATCH = 90  # the colour difference along the flow at which a warped label is as likely wrong as right


def propagate_span(task: Task) -> Iterator[FrameResult]:
    """Two anchors give a frame two answers, which are averaged with more weight on the nearer and the more trusted."""
    if len(task.anchors) == 1:
        yield from _sweep(task, task.anchors[0], task.control)
        return
    before, after = task.anchors
    with Spool() as forward:
        for result in _sweep(task, before, task.control.part(0, 0.5)):
            forward[result.index] = result.ids, result.levels
        for result in _sweep(task, after, task.control.part(0.5, 1)):
            share = (result.index - before.index) / (after.index - before.index)
            yield _blend(FrameResult(result.index, *forward[result.index]), result, share)


def _blend(first: FrameResult, second: FrameResult, share: float) -> FrameResult:
    """`share` is the second's weight where both are trusted alike."""
    one, other = (part * (_trust(result) ** 4 + _TINY) for part, result in ((1 - share, first), (share, second)))
    votes = np.dstack([*first.levels * one, *second.levels * other]) / (CERTAIN * (one + other))[..., None]
    votes[..., 0] += _TINY  # a label that has lost all trust is still the best guess
    return as_result(first.index, *largest_sums(np.dstack([*first.ids, *second.ids]), votes))


def _trust(result: FrameResult) -> Array:
    """The chance that the truth is among a pixel's classes. Doubt between them is settled afresh by each cut."""
    return result.levels.sum(0, dtype=np.float32) / CERTAIN


def _sweep(task: Task, anchor: Anchor, control: Control) -> Iterator[FrameResult]:
    """A group's last result is the next group's reference."""
    frames = task.away_from(anchor)
    result = FrameResult.certain(anchor.index, task.footage.labels_at_working_size(anchor.labels))
    for first in range(0, len(frames), GROUP):
        label = partial(_label_frame, task.footage, result, control)
        for done, result in enumerate(parallel_map(label, frames[first : first + GROUP]), first + 1):
            control.advance_to(done / len(frames))
            yield result


def _label_frame(footage: Footage, reference: FrameResult, control: Control, index: int) -> FrameResult:
    step = 1 if index > reference.index else -1
    path = range(reference.index, index + step, step)
    picture, back = footage.picture(index), direct_flow(footage, path[::-1], control)
    control.check()
    origins = pixel_grid(footage.size) + back
    warped = sample(reference.labels, origins, nearest=True)
    energy = guided_energy(picture, warped, reached_by(chained_flow(footage, path, control)))
    labels = minimise(energy, warped, reach=_REACH, sweeps=_SWEEPS, control=control)
    ids, probabilities = local_probabilities(energy, labels)
    strain = mismatch(picture, footage.picture(reference.index), back) / _EVEN_ODDS_MISMATCH
    trust = sample(_trust(reference), origins) / (1 + strain**2)
    trust[leaves_frame(back)] *= _TRUST_FROM_OUTSIDE
    return as_result(index, ids, probabilities * trust[..., None])
