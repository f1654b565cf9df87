"""Fitting the stages of `fused` and `deep`, in rounds of use and training.

Each stage reads the answers of those before it, so it is fitted once they are final: stages that are fitted together
each correct the same bias, and overshoot. The sweep reads its own answers, so it takes several rounds.
"""

from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain

import numpy as np

from labelprop_core.features.network import Network
from labelprop_core.features.patches import PatchFeatures
from labelprop_core.methods.fused.evidence_kernels import CANDIDATES
from labelprop_core.methods.fused.pipeline import fuse
from labelprop_core.methods.fused.stage_classifiers import MERGE, REFINE, STAGES, SWEEP, classifiers_from
from labelprop_core.motion.lighting import ColourChanged
from labelprop_core.runtime.parallel import parallel_map

from .examples import Example
from .optimising import train
from .samples import Recorder, Samples, guess_by_rank, join

LAYERS = 48, 24, CANDIDATES + 1
RATES = {SWEEP: 10_000, MERGE: 20_000, REFINE: 60_000}
_SAMPLES_A_STEP = 50  # which makes about 20 epochs


def fit_stages(
    examples: Sequence[Example], with_patches: bool, steps: int, start: Mapping[str, Network] | None = None
) -> dict[str, Network]:
    """Fit every stage, from nothing or on from the networks of `start`."""
    networks = dict(start or {})
    rounds = [(SWEEP, np.s_[0::2]), (SWEEP, np.s_[1::2]), (MERGE, np.s_[:]), (REFINE, np.s_[:])]
    gathered: dict[str, list[Samples]] = {stage: [] for stage in STAGES}

    def gather(stage: str, part: slice) -> list[Samples]:
        work = partial(_collect, networks=networks, stage=stage, with_patches=with_patches)
        return list(chain.from_iterable(parallel_map(work, examples[part])))

    for stage, part in (
        [(SWEEP, np.s_[1::5]), *rounds] if start else [(SWEEP, np.s_[0::8]), (SWEEP, np.s_[1::5]), *rounds]
    ):
        if stage == MERGE and stage not in networks:
            # Its answers decide which pixels it is asked about, so it needs a rough fit first.
            networks[stage] = fit_network(gather(stage, np.s_[::8]), LAYERS, steps // 10)
        gathered[stage] += gather(stage, part)
        networks[stage] = fit_network(gathered[stage], LAYERS, steps, networks.get(stage))
        print(f"{stage}: fitted on {sum(len(each.answers) for each in gathered[stage]):,} pixels", flush=True)
    return networks


def fit_network(
    parts: Sequence[Samples], layers: tuple[int, ...], most_steps: int, start: Network | None = None
) -> Network:
    samples = join(parts)
    steps = min(most_steps, max(len(samples.answers) // _SAMPLES_A_STEP, 200))
    return train(samples.names, samples.features, samples.answers, layers, steps, start)


def _collect(example: Example, networks: Mapping[str, Network], stage: str, with_patches: bool) -> list[Samples]:
    """Propagate the example as far as one stage, and keep a sample of what that stage was asked."""
    task, classifiers = example.task(), classifiers_from(networks)
    recorder = Recorder(classifiers.get(stage, guess_by_rank), example.truth, RATES[stage])
    earlier = {name: classifiers[name] for name in STAGES[: STAGES.index(stage)]}
    painted = [*(anchor.index for anchor in task.anchors), *task.references]
    patches = PatchFeatures(task.footage, task.control, painted) if with_patches else None
    with suppress(ColourChanged):  # as at a hidden cut to grey footage
        deque(fuse(task, earlier | {stage: recorder}, patches), 0)
    return recorder.samples()
