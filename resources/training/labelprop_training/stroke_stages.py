"""Fitting the stroke pass, on rounds of simulated strokes.

Each session is an example that a simulated annotator works on, from blank, drafts or keyframes. In every round
the annotator draws on the worst frame, the networks label the example again, and they are then fitted on all that they
were asked so far.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import cv2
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
from labelprop_core.methods.strokes.completion import COMPLETE, REGULARISE
from labelprop_core.methods.strokes.passes import follow_strokes
from labelprop_core.methods.strokes.task import StrokeTask
from labelprop_core.motion import Footage
from labelprop_core.motion.lighting import ColourChanged
from labelprop_core.runtime.control import Control
from labelprop_core.runtime.parallel import parallel_map

from . import annotator
from .clips import as_keyframe
from .examples import Example, flawed_drafts, regrouped
from .keyframe_stages import fit_network
from .optimising import extended
from .plain_shapes import plain_example
from .samples import Recorder, Samples, guess_by_rank

LAYERS = 64, 32, CANDIDATES + 1
_RATES = {COMPLETE: 8_000, REGULARISE: 8_000, SWEEP: 4_000, MERGE: 6_000, REFINE: 15_000}
_SHARES = {COMPLETE: 0.6, REGULARISE: 0.6, SWEEP: 0.5, MERGE: 0.4, REFINE: 0.3}
_ROUNDS_A_SESSION, _ROUNDS_ON_ONE_FRAME = 6, 3
_NOISE = {COMPLETE: 0.4, REGULARISE: 0.4}  # their traits are many, and would tell the few frames apart
_SHORT = 5  # frames
_REMEMBERED_ROUNDS = {COMPLETE: 8, REGULARISE: 4, SWEEP: 5, MERGE: 3, REFINE: 3}


class Session:
    def __init__(self, number: int, example: Example, by_keyframes: Mapping[str, StageClassifiers]) -> None:
        self._random = random = np.random.default_rng([4, number])
        if example.is_real and random.random() < 0.45:
            example = replace(example, truth=regrouped(random, example.truth, random.random() < 0.6))
        self._example, self._round = example, 0
        self._length = _ROUNDS_A_SESSION if len(example.frames) > 3 else _ROUNDS_ON_ONE_FRAME
        self._first_length = self._length - number // 2 % (self._length - 1)  # so that the sessions are out of step
        self._method = "deep" if random.random() < 0.55 and example.is_real else "fused"
        self._classifiers = by_keyframes[self._method]
        self._frames = range(len(example.frames) - len(example.references))
        self._keyframes: dict[int, Labels] = {}
        # Keyframes that lack some classes or some small things leave strokes more to do.
        by_area = np.argsort(-np.bincount(example.truth[0].ravel()))[: len(ids_in(example.truth[0]))]
        smaller = by_area[by_area != VOID][1:]
        kind = random.choice(3, p=[0.55, 0.15, 0.3] if example.is_real else [0.2, 0.2, 0.6])
        left_out = random.permutation(smaller)[: len(smaller) // 3 + 1 if kind == 2 else 0]
        for index in [[], [0], [], [0], [], [0], [0, self._frames[-1]]][number % 7 * (len(self._frames) > 3)]:
            truth = example.truth[index]
            lacking = np.isin(truth, left_out) | annotator.some_things(truth, random) & (kind == 1)
            self._keyframes[index] = as_keyframe(np.where(lacking & ~lacking.all(), VOID, truth))
        self._inferred = range(0 in self._keyframes, self._frames.stop - (len(self._keyframes) == 2))
        if len(self._frames) <= 3:
            self._inferred = range(1, 2)
        self._base: dict[int, FrameResult] = {}
        if not self._keyframes and random.random() < 0.22:
            self._base = dict(enumerate(flawed_drafts(random, example.truth[: len(self._frames)])))
        self._strokes: dict[int, Strokes] = {}
        self._selections: dict[int, Mask] = {}
        self._labels: dict[int, Labels] = {}

    def play(self, classifiers: StageClassifiers) -> dict[str, list[Samples]]:
        """One round."""
        truth = self._example.truth
        stages = [stage for stage in classifiers if stage != REFINE or len(self._frames) > _SHORT]
        recorders = {
            stage: Recorder(classifiers[stage], truth, _RATES[stage], _NOISE.get(stage, 0.2)) for stage in stages
        }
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
        if not self._labels or (self._round - self._first_length) % self._length == 1:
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
    plain = [plain_example(np.random.default_rng([6, seed])) for seed in range(len(examples) // 6)]
    long = [*filter(_suits, examples), *plain][::2]
    varied = [each for each in examples if each.is_real and len(ids_in(each.truth[0])) > 4]
    # The completion sees few frames in a long session, so it gets many short ones too, and some of a single frame.
    short = [
        _some_frames(each, _SHORT)
        for each in (*examples, *plain, *varied)
        if len(each.frames) - len(each.references) >= _SHORT
    ]
    single = [
        _some_frames(each, 3)
        for each in (*examples[::2], *plain[::2], *varied)
        if len(each.frames) - len(each.references) >= 3
    ]
    sessions = [Session(number, example, classifiers) for number, example in enumerate([*long, *short, *single])]
    networks: dict[str, Network] = {}
    gathered: list[dict[str, list[Samples]]] = []
    # Each round's sessions, and the stages that are fitted after it. The first rounds find rough networks.
    schedule = [
        (sessions[len(long) :: 3], [COMPLETE]),
        (sessions[len(long) :], [COMPLETE, REGULARISE, SWEEP, MERGE]),
        *[(sessions, list(_RATES))] * rounds,
        (sessions[: len(long)], [MERGE, REFINE]),
    ]
    for number, (playing, stages) in enumerate(schedule, 1):
        present = {**_untrained_classifiers(by_keyframes["fused"]), **classifiers_from(networks)}
        played = list(parallel_map(partial(Session.play, classifiers=present), playing))
        gathered.append({stage: [part for samples in played for part in samples.get(stage, ())] for stage in _RATES})
        del played
        for stage, remembered in _REMEMBERED_ROUNDS.items():
            for old in gathered[:-remembered]:
                old[stage].clear()
        for stage in stages:
            parts = [part for each in gathered for part in each[stage]]
            start = networks.get(stage) or by_keyframes["deep"].get(stage)
            networks[stage] = fit_network(parts, LAYERS, steps if number >= len(schedule) - 1 else steps // 3, start)
        print(f"strokes: round {number} of {len(schedule)}", flush=True)
    return networks


def _some_frames(example: Example, count: int) -> Example:
    """From the middle, with steps large enough that the sweeps make errors. Large frames are halved."""
    length = len(example.frames) - len(example.references)
    stride = 1 if count <= 3 else min((length - 1) // (count - 1), 4)
    chosen = np.s_[(length - 1 - stride * (count - 1)) // 2 :: stride]
    frames, truth = example.frames[chosen][:count], example.truth[chosen][:count]
    if truth[0].size > 500_000:
        frames, truth = [cv2.pyrDown(frame) for frame in frames], [labels[::2, ::2].copy() for labels in truth]
    return Example(frames, truth, True, example.is_real)


def _suits(example: Example) -> bool:
    """Short examples have no frames between strokes, and large ones take too long."""
    return 8 <= len(example.frames) <= 45 and len(example.frames) * example.truth[0].size < 5_000_000


def _untrained_classifiers(by_keyframes: Mapping[str, Network]) -> StageClassifiers:
    """The stages of `fused`, blind to strokes, and a completion that takes each pixel's first candidate."""
    networks: dict[str, Network] = {}

    def classify(batch: FeatureBatch) -> Probabilities:
        if batch.stage not in networks:
            networks[batch.stage] = extended(by_keyframes[batch.stage], batch.evidence.names, LAYERS)
        return classifiers_from(networks)[batch.stage](batch)

    return {COMPLETE: guess_by_rank, REGULARISE: guess_by_rank, **dict.fromkeys(by_keyframes, classify)}
