"""Each network reads the others' answers, and the sweep its own, so they are fitted in rounds of use and training."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ..arrays import VOID, Array
from ..methods.fused.evidence import CANDIDATES
from ..methods.fused.judges import STAGES, Hearing, Judge, judge_with
from ..methods.fused.perceptron import Perceptron
from ..methods.protocol import Task
from ..result import FrameResult
from .examples import Example

Pipeline: TypeAlias = Callable[[Task, Judge], Iterator[FrameResult]]

_HIDDEN = 48, 24
_BATCH = 512
_LESSONS_A_FRAME = 3000  # if every pixel were heard
_SMALL_CLASS_FAVOUR = 0.3


@dataclass(frozen=True, eq=False)
class Lessons:
    features: Array
    answers: Array  # the true candidate, or CANDIDATES for none of them


def guess_by_rank(hearing: Hearing) -> Array:
    """The judge of the first round."""
    return np.tile(np.array([0.92, 0.06, 0.01, 0.01], np.float32), (len(hearing.pixels), 1))


def collect(example: Example, pipeline: Pipeline, judge: Judge) -> dict[str, Lessons]:
    """Propagate the example, and keep a sample of what each stage was asked."""
    task = example.task()
    area = sum(np.bincount(anchor.labels.ravel(), minlength=VOID + 1) / anchor.labels.size for anchor in task.anchors)
    favour = np.maximum(area, 1e-3) ** -_SMALL_CLASS_FAVOUR
    kept: dict[str, dict[tuple[int, ...], Lessons]] = defaultdict(dict)

    def recording_judge(hearing: Hearing) -> Array:
        name = hearing.index, int(hearing.pixels[0]), int(hearing.pixels.sum())
        random = np.random.default_rng(name)
        ids = np.where(hearing.candidates < 0, -1, hearing.ids[hearing.candidates].astype(int))
        # Favouring pixels by their candidates, and not by their truth, leaves the probabilities honest.
        chance = np.where(ids < 0, 1, favour[ids])[:, :2].max(1) * _LESSONS_A_FRAME / np.prod(hearing.size) / 2
        drawn = np.flatnonzero(random.random(len(ids)) < chance)
        truth = example.truth[hearing.index]
        # Any of the fine pixels under a coarse one may be its truth, so that mixed pixels learn mixed answers.
        places = np.stack(np.divmod(hearing.pixels[drawn], hearing.size[1])) + random.uniform(
            0.01, 0.99, (2, len(drawn))
        )
        rows, columns = (places * np.divide(truth.shape, hearing.size)[:, None]).astype(int)
        true_ids = truth[rows, columns]
        drawn, true_ids = drawn[true_ids != VOID], true_ids[true_ids != VOID]
        right = ids[drawn] == true_ids[:, None]
        answers = np.where(right.any(1), right.argmax(1), CANDIDATES)
        kept[hearing.stage][name] = Lessons(hearing.features[drawn].astype(np.float16), answers)
        return judge(hearing)

    for _ in pipeline(task, recording_judge):
        pass
    return {stage: join([by_name[name] for name in sorted(by_name)]) for stage, by_name in kept.items()}


def join(parts: Sequence[Lessons]) -> Lessons:
    return Lessons(np.concatenate([part.features for part in parts]), np.concatenate([part.answers for part in parts]))


def train(lessons: Lessons, steps: int, start: Perceptron | None = None) -> Perceptron:
    random = np.random.default_rng(0)
    order = random.permutation(len(lessons.answers))
    features, answers = lessons.features[order].astype(np.float32), lessons.answers[order]
    mean, spread = features[:100_000].mean(0), features[:100_000].std(0) + 0.05
    features -= mean
    features /= spread
    network = Perceptron.untrained((features.shape[1], *_HIDDEN, CANDIDATES + 1), random)
    if start:
        network.parameters[:] = start.parameters
        network.absorb_scaling(-mean / spread, 1 / spread)

    def batch() -> tuple[Array, Array]:
        first = random.integers(max(1, len(answers) - _BATCH))
        return features[first : first + _BATCH], answers[first : first + _BATCH]

    network.train(batch, steps, rate=0.003, decay=0.03)
    network.absorb_scaling(mean, spread)
    return network


def fit(
    examples: Sequence[Example], pipeline: Pipeline, steps: int, report: Callable[[str], None]
) -> Mapping[str, Perceptron]:
    """The early rounds only have to bring the networks near, so they take a part of the examples."""
    networks: dict[str, Perceptron] = {}
    earlier: list[dict[str, Lessons]] = []
    for number, part in enumerate((np.s_[0::6], np.s_[1::5], np.s_[::2], np.s_[:])):
        judge = judge_with(networks) if networks else guess_by_rank
        collected = [collect(example, pipeline, judge) for example in examples[part]]
        for stage in STAGES:
            lessons = join([by_stage[stage] for by_stage in collected + earlier if stage in by_stage])
            networks[stage] = train(lessons, steps // (4 - number), networks.get(stage))
            report(f"round {number + 1}: {stage} fitted on {len(lessons.answers):,} pixels")
        earlier = collected if number > 1 else []
    return networks
