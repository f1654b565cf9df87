"""Fitting in rounds of use and training.

Each stage reads the answers of those before it, so it is fitted once they are final: stages that are fitted together
each correct the same bias, and overshoot. The sweep reads its own answers, so it takes several rounds.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from labelprop_core.features.perceptron import Perceptron
from labelprop_core.labels.arrays import VOID, Array
from labelprop_core.labels.result import FrameResult
from labelprop_core.methods.fused.evidence import CANDIDATES
from labelprop_core.methods.fused.stage_classifiers import MERGE, REFINE, STAGES, SWEEP, FeatureBatch, StageClassifiers, classifiers_from
from labelprop_core.methods.protocol import Task
from labelprop_core.runtime.parallel import parallel_map

from .examples import Example

Pipeline: TypeAlias = Callable[[Task, StageClassifiers], Iterator[FrameResult]]

_HIDDEN = 48, 24
_BATCH, _EPOCHS = 512, 20
_SAMPLES_A_FRAME = {SWEEP: 10_000, MERGE: 20_000, REFINE: 60_000}  # if every pixel were integers
_FAIR_SHARE = 20_000  # of samples from one example. Beyond it, their number grows only as the square root
_NOISE = 0.2
_SMALL_CLASS_FAVOUR = 0.3


@dataclass(frozen=True, eq=False)
class Samples:
    features: Array  # one row a pixel
    answers: Array  # the true candidate, or CANDIDATES for none of them


def _guess_by_rank(batch: FeatureBatch) -> Array:
    """Stands in for a network that is not fitted yet."""
    return np.tile(np.array([0.985, 0.01, 0.003, 0.002], np.float32), (len(batch.pixels), 1)).T.copy()


def collect(example: Example, pipeline: Pipeline, classifiers: StageClassifiers, stage: str) -> Samples | None:
    """Propagate the example as far as one stage, and keep a sample of what that stage was asked."""
    task = example.task()
    area = sum(np.bincount(anchor.labels.ravel(), minlength=VOID + 1) / anchor.labels.size for anchor in task.anchors)
    favour = np.maximum(area, 3e-4) ** -_SMALL_CLASS_FAVOUR
    kept: dict[tuple[int, ...], Samples] = {}

    def recording_classifier(batch: FeatureBatch) -> Array:
        name = batch.index, int(batch.pixels[0]), int(batch.pixels.sum())
        random = np.random.default_rng(name)
        ids = np.where(batch.candidates < 0, -1, batch.ids[batch.candidates].astype(int)).T
        # Favouring pixels by their candidates, and not by their truth, leaves the probabilities honest.
        chance = np.where(ids < 0, 1, favour[ids])[:, :2].max(1) * _SAMPLES_A_FRAME[stage] / np.prod(batch.size) / 2
        drawn = np.flatnonzero(random.random(len(ids)) < chance)
        truth = example.truth[batch.index]
        # Any of the fine pixels under a coarse one may be its truth, so that mixed pixels learn mixed answers.
        places = np.stack(np.divmod(batch.pixels[drawn], batch.size[1])) + random.uniform(
            0.01, 0.99, (2, len(drawn))
        )
        rows, columns = (places * np.divide(truth.shape, batch.size)[:, None]).astype(int)
        true_ids = truth[rows, columns]
        drawn, true_ids = drawn[true_ids != VOID], true_ids[true_ids != VOID]
        right = ids[drawn] == true_ids[:, None]
        answers = np.where(right.any(1), right.argmax(1), CANDIDATES)
        # There are few clips, and exact facts about classes and frames would let a network recognise them.
        blur = _NOISE * batch.general * random.standard_normal((len(drawn), len(batch.general)), np.float32)
        kept[name] = Samples((batch.features[:, drawn].T + blur).astype(np.float16), answers)
        return classifiers.get(stage, _guess_by_rank)(batch)

    earlier = {name: classifiers[name] for name in STAGES[: STAGES.index(stage)]}
    for _ in pipeline(task, earlier | {stage: recording_classifier}):
        pass
    return _thinned(join([kept[name] for name in sorted(kept)])) if kept else None


def _thinned(samples: Samples) -> Samples:
    """A crowded street has a hundred times the borders of a lone walker, and would drown that clip out."""
    count = len(samples.answers)
    kept = np.random.default_rng(count).permutation(count)[: int((count * _FAIR_SHARE) ** 0.5)]
    return Samples(samples.features[kept], samples.answers[kept])


def join(parts: Sequence[Samples]) -> Samples:
    return Samples(np.concatenate([part.features for part in parts]), np.concatenate([part.answers for part in parts]))


def train(samples: Samples, steps: int, start: Perceptron | None = None) -> Perceptron:
    random = np.random.default_rng(0)
    order = random.permutation(len(samples.answers))
    features, answers = samples.features[order].astype(np.float32), samples.answers[order]
    mean, spread = features[:100_000].mean(0), features[:100_000].std(0) + 0.05
    features -= mean
    features /= spread
    network = Perceptron.untrained((features.shape[1], *_HIDDEN, CANDIDATES + 1), random)
    if start:
        network.parameters[:] = start.parameters
        network.absorb_scaling(-mean / spread, 1 / spread)

    def batch() -> tuple[Array, Array]:
        first = random.integers(max(1, len(answers) - _BATCH))
        return features[first : first + _BATCH].T, answers[first : first + _BATCH]

    network.train(batch, steps, rate=0.003, decay=0.08)
    network.layers[0][0][~samples.features.any(0)] = 0  # an absent adviser's inputs, which `deep` starts from
    network.absorb_scaling(mean, spread)
    return network


def fit(
    examples: Sequence[Example],
    pipeline: Pipeline,
    steps: int,
    report: Callable[[str], None],
    start: Mapping[str, Perceptron] | None = None,
) -> Mapping[str, Perceptron]:
    """Fit every stage, from nothing or on from the networks of `start`."""
    networks = dict(start or {})
    first_rounds = [(SWEEP, np.s_[0::8]), (SWEEP, np.s_[1::5])]
    rounds = [(SWEEP, np.s_[0::2]), (SWEEP, np.s_[1::2]), (MERGE, np.s_[:]), (REFINE, np.s_[:])]
    gathered: dict[str, list[Samples]] = {stage: [] for stage in STAGES}
    for stage, part in rounds if start else first_rounds + rounds:
        if stage == MERGE and stage not in networks:
            # Its answers decide which pixels it is asked about, so it needs a rough fit first.
            rough = _gather(examples[::8], pipeline, networks, stage)
            networks[stage] = train(join(rough), steps // 10)
        gathered[stage] += _gather(examples[part], pipeline, networks, stage)
        samples = join(gathered[stage])
        enough = _EPOCHS * len(samples.answers) // _BATCH
        networks[stage] = train(samples, min(steps, enough), networks.get(stage))
        report(f"{stage}: fitted on {len(samples.answers):,} pixels")
    return networks


def _gather(
    examples: Sequence[Example], pipeline: Pipeline, networks: Mapping[str, Perceptron], stage: str
) -> list[Samples]:
    work = partial(collect, pipeline=pipeline, classifiers=classifiers_from(networks), stage=stage)
    return [samples for samples in parallel_map(work, examples) if samples]
