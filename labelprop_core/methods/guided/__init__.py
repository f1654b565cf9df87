"""Image-guided propagation: warp the labels, then let graph cuts fit them to the picture's edges."""

from collections.abc import Iterator
from functools import partial

from ...control import Control
from ...graphcut.expansion import minimise
from ...motion import Footage
from ...motion.flow import mismatch, pixel_grid, sample
from ...parallel import parallel_map
from ...result import FrameResult
from ..hmm.votes import as_result
from ..protocol import Task
from .energy import guided_energy, local_probabilities
from .warp import chained_flow, direct_flow, reached_by

GROUP = 5
_REACH, _SWEEPS = 4, 2
_EVEN_ODDS_MISMATCH = 90  # the colour difference along the flow at which a warped label is as likely wrong as right


def propagate_span(task: Task) -> Iterator[FrameResult]:
    """Each frame is reached from its nearest anchor. A group's last result is the next group's reference."""
    footage, done = task.footage, 0
    for anchor in task.anchors:
        frames = [i for i in task.away_from(anchor) if anchor is min(task.anchors, key=lambda a: abs(a.index - i))]
        result = FrameResult.certain(anchor.index, footage.labels_at_working_size(anchor.labels))
        for first in range(0, len(frames), GROUP):
            label = partial(_label_frame, footage, result, task.control)
            for result in parallel_map(label, frames[first : first + GROUP]):
                done += 1
                task.control.advance_to(done / len(task.frames))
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
    trust = sample(reference.confidence, origins) / (1 + strain**2)
    return as_result(index, ids, probabilities * trust[..., None])
