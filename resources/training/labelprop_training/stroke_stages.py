"""Fitting the stroke pass, on rounds of simulated strokes.

Each session is an example that a simulated annotator works on: from blank, or from one keyframe or two. In every round
the annotator draws on the worst frame, the networks label the example again, and they are then fitted on all that they
were asked so far.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from labelprop_core.features.network import Network
from labelprop_core.features.patches import PatchFeatures
from labelprop_core.labels.arrays import UNTOUCHED, VOID, Labels, Mask, Strokes, ids_in
from labelprop_core.labels.result import FrameResult
from labelprop_core.methods.fused.evidence_kernels import CANDIDATES
from labelprop_core.methods.fused.pipeline import fuse
from labelprop_core.methods.fused.stage_classifiers import (
    MERGE,
    REFINE,
    SWEEP,
    FeatureBatch,
    Probabilities,
    StageClassifiers,
    classifiers_from,
)
from labelprop_core.methods.protocol import Anchor, Task
from labelprop_core.methods.strokes.completion import COMPLETE
from labelprop_core.methods.strokes.passes import follow_strokes
from labelprop_core.methods.strokes.task import StrokeTask
from labelprop_core.motion import Footage
from labelprop_core.motion.lighting import ColourChanged
from labelprop_core.runtime.control import Control
from labelprop_core.runtime.parallel import parallel_map

from . import annotator
from .clips import as_keyframe
from .examples import Example
from .keyframe_stages import fit_network
from .optimising import extended
from .plain_shapes import plain_example
from .samples import Recorder, Samples, guess_by_rank

LAYERS = 64, 32, CANDIDATES + 1
_RATES = {COMPLETE: 14_000, SWEEP: 4_000, MERGE: 6_000, REFINE: 15_000}
_SHARES = {COMPLETE: 0.8, SWEEP: 0.5, MERGE: 0.4, REFINE: 0.3}
_ROUNDS_A_SESSION = 5
_REMEMBERED_ROUNDS = 5


class Session:
    def __init__(self, number: int, example: Example, by_keyframes: Mapping[str, StageClassifiers]) -> None:
        self._random = random = np.random.default_rng([4, number])
        self._example, self._round = example, number % _ROUNDS_A_SESSION
        self._method = "deep" if number % 2 and example.is_real else "fused"
        self._classifiers = by_keyframes[self._method]
        self._frames = range(len(example.frames) - len(example.references))
        self._keyframes: dict[int, Labels] = {}
        # Keyframes that lack some classes or some small things leave strokes more to do.
        by_area = np.argsort(-np.bincount(example.truth[0].ravel()))[: len(ids_in(example.truth[0]))]
        _, *smaller = by_area[by_area != VOID]
        kind = random.choice(3, p=[0.5, 0.25, 0.25] if example.is_real else [0.2, 0.2, 0.6])
        left_out = random.permutation(smaller)[: len(smaller) // 3 + 1 if kind == 2 else 0]
        for index in [[], [], [], [0], [0], [0], [0, self._frames[-1]]][number % 7]:
            truth = example.truth[index]
            lacking = np.isin(truth, left_out) | annotator.some_things(truth, random) & (kind == 1)
            self._keyframes[index] = as_keyframe(np.where(lacking & ~lacking.all(), VOID, truth))
        self._inferred = range(0 in self._keyframes, self._frames.stop - (len(self._keyframes) == 2))
        self._base: dict[int, FrameResult] = {}
        self._strokes: dict[int, Strokes] = {}
        self._selections: dict[int, Mask] = {}
        self._labels: dict[int, Labels] = {}

    def play(self, classifiers: StageClassifiers) -> dict[str, list[Samples]]:
        """One round."""
        truth = self._example.truth
        recorders = {stage: Recorder(classifiers[stage], truth, _RATES[stage]) for stage in classifiers}
        with suppress(ColourChanged):
            footage = Footage(self._example.source)
            if self._keyframes and not self._base:
                anchors = [Anchor(*each) for each in self._keyframes.items()]
                results = fuse(
                    Task(footage, self._inferred, anchors, Control()), self._classifiers, self._patches(footage)
                )
                self._base = {result.index: result for result in results}
            self._draw()
            if self._strokes:
                base = self._base.__getitem__ if self._base else None
                task = StrokeTask(
                    footage, self._inferred, self._strokes, Control(), self._selections, self._keyframes, {}, base
                )
                self._labels = {
                    each.index: each.labels for each in follow_strokes(task, recorders, self._patches(footage))
                }
        return {stage: recorder.samples(_SHARES[stage]) for stage, recorder in recorders.items()}

    def _patches(self, footage: Footage) -> PatchFeatures | None:
        return PatchFeatures(footage, Control(), {*self._keyframes, *self._strokes}) if self._method == "deep" else None

    def _draw(self) -> None:
        random, truth = self._random, self._example.truth
        self._round += 1
        if not self._labels or self._round % _ROUNDS_A_SESSION == 0:
            self._strokes, self._selections = {}, {}
            blank = np.full_like(truth[0], VOID)
            self._labels = {index: self._base[index].labels if self._base else blank for index in self._inferred}
        harm = {index: annotator.harm(self._labels[index], truth[index]) for index in self._inferred}
        index = max(harm, key=harm.__getitem__)
        if random.random() < 0.2 or not (self._strokes or self._base):
            index = int(random.choice(self._inferred))
        if not self._base and len(self._strokes) == 1 and random.random() < 0.4:
            (index,) = self._strokes
        count = random.integers(2, 5) if len(np.unique(truth[index])) <= 3 else random.integers(5, 15)
        brushed, selected = annotator.corrections(self._labels[index], truth[index], int(count), random)
        if self._base and selected.any():
            self._selections[index] = selected | self._selections.get(index, False)
            brushed |= selected
        if brushed.any():
            before = self._strokes.get(index, np.uint16(UNTOUCHED))
            self._strokes[index] = np.where(brushed, truth[index], before)


def fit_stroke_stages(
    examples: Sequence[Example], by_keyframes: Mapping[str, Mapping[str, Network]], rounds: int, steps: int
) -> dict[str, Network]:
    """`by_keyframes` has the networks of "fused" and "deep", from which all but the completion start."""
    classifiers = {method: classifiers_from(networks) for method, networks in by_keyframes.items()}
    examples = [*examples, *(plain_example(np.random.default_rng([6, seed])) for seed in range(len(examples) // 5))]
    sessions = [Session(number, example, classifiers) for number, example in enumerate(examples) if _suits(example)]
    networks: dict[str, Network] = {}
    gathered: list[list[dict[str, list[Samples]]]] = []
    for number in range(-1, rounds):
        # The first round is short, and only finds a rough completion. The last fits what reads the sweeps.
        playing = sessions[::4] if number < 0 else sessions
        present = classifiers_from(networks) or untrained_classifiers(by_keyframes["fused"])
        gathered.append(list(parallel_map(partial(Session.play, classifiers=present), playing)))
        for stage in (MERGE, REFINE) if number == rounds - 1 > 0 else _RATES:
            remembered = gathered[-_REMEMBERED_ROUNDS if stage in (COMPLETE, SWEEP) else -3 :]
            parts = [part for played in remembered for samples in played for part in samples[stage]]
            start = networks.get(stage) or by_keyframes["deep"].get(stage)
            networks[stage] = fit_network(parts, LAYERS, steps if number >= rounds - 2 else steps // 3, start)
        print(f"strokes: round {number + 1} of {rounds}", flush=True)
    return networks


def _suits(example: Example) -> bool:
    """Short examples have no frames between strokes, and large ones take too long."""
    return 8 <= len(example.frames) <= 45 and len(example.frames) * example.truth[0].size < 7_000_000


def untrained_classifiers(by_keyframes: Mapping[str, Network]) -> StageClassifiers:
    """The stages of `fused`, blind to strokes, and a completion that takes each pixel's first candidate."""
    networks: dict[str, Network] = {}

    def classify(batch: FeatureBatch) -> Probabilities:
        if batch.stage not in networks:
            networks[batch.stage] = extended(by_keyframes[batch.stage], batch.evidence.names, LAYERS)
        return classifiers_from(networks)[batch.stage](batch)

    return {COMPLETE: guess_by_rank, **dict.fromkeys(by_keyframes, classify)}
