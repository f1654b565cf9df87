"""The forward and the backward pass over a section's stroked frames.

Each pass completes a stroked frame from its strokes and from the sweep that arrives there, and sweeps on from that.
The backward pass also knows what the forward pass found, and merges the two on the frames between.
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain, count, pairwise, zip_longest
from threading import Condition
from typing import TypeAlias

import cv2
import numpy as np
from cachetools import cached

from ...features.patches import PatchFeatures
from ...features.topk import NO_TOPK, TopK, labels_of, likelier_than, resize_topk
from ...labels.arrays import UNTOUCHED, Labels
from ...labels.enlarge import enlarge
from ...labels.result import FrameResult
from ...motion.lighting import SteadiedFrames
from ...motion.tracks import follow_tracks, read_along
from ...runtime.parallel import one_blas_thread, parallel_map, run_ahead
from ...runtime.spool import Spool
from ..fused.appearance import Appearance
from ..fused.boundary import BoundaryClassifier
from ..fused.cues import Cues
from ..fused.deciding import Decider
from ..fused.evidence import Context
from ..fused.keyframe import Keyframe
from ..fused.numbering import UNPAINTED
from ..fused.patch_matching import PatchMatcher
from ..fused.pipeline import SWEEPS_AHEAD
from ..fused.pixel_classifier import Example
from ..fused.stage_classifiers import StageClassifiers
from ..fused.stages import Stages, SweepResult
from ..fused.sweep import Sweep
from ..fused.traits import Traits
from .carried import CarriedPaint
from .changes import accounted_for
from .completion import Completion
from .stroked_frames import Completed, StrokedFrames
from .task import StrokeTask

Finish: TypeAlias = Callable[[], FrameResult]  # the rest of one frame's work, which any thread may do

_SURE_ENOUGH, _INFERRED_WEIGHT = 0.7, 0.4  # for inferred labels to teach appearance
_NEAR_PAINT = 0.5  # the closeness at which carried paint accounts for a change
_PATIENCE, _PATIENCE_IF_SETTLED = 30, 4  # frames without a change, after which the base is left as it is


def follow_strokes(
    task: StrokeTask, classifiers: StageClassifiers, patches: PatchFeatures | None = None
) -> Iterator[FrameResult]:
    """The results of the task's frames. With one stroked frame, they come outwards from it."""
    with ExitStack() as stack:
        stack.enter_context(one_blas_thread())
        passes = _Passes(task, classifiers, patches, stack.enter_context(Spool()))
        work = [stack.enter_context(run_ahead(each, SWEEPS_AHEAD)) for each in passes.run()]
        in_turn = filter(None, chain.from_iterable(zip_longest(*work)))
        yield from stack.enter_context(closing(parallel_map(lambda finish: finish(), in_turn)))


class _Passes:
    def __init__(
        self, task: StrokeTask, classifiers: StageClassifiers, patches: PatchFeatures | None, spool: Spool
    ) -> None:
        self._task, self._patches, self._spool = task, patches, spool
        self._frames = frames = StrokedFrames(task, spool)
        self._stroked, self._numbering, self._base = list(frames.paint), frames.numbering, frames.base
        self._carried = CarriedPaint(task.footage, frames.paint, task.control)
        self._decider = Decider(classifiers, self._numbering.ids, task.control)
        self._boundary = cached({}, condition=Condition())(self._learn_boundaries)
        self._steps, self._all_steps = count(), len(task.frames) + 2 * (self._stroked[-1] - self._stroked[0] + 1)

    def run(self) -> list[Generator[Finish]]:
        """Do the forward pass. What remains is the sweep on from the last stroked frame, and the backward pass."""
        task, size, last = self._task, self._task.footage.coarse_size, self._stroked[-1]
        examples = [
            Example.of_paint(index, self._numbering.of_paint(paint, size), is_reference=masks is task.references)
            for masks in (task.strokes, task.keyframes, task.references)
            for index, paint in masks.items()
        ]
        self._is_backward = False
        # Where drafts stand alone, only they show the classes that have no stroke.
        if task.settled or (self._base and not task.keyframes):
            for index in self._stroked:
                self._keep(index, self._frames.completed(self._frames.result(index, None, [])))
        self._matcher = None
        if self._patches and not (task.settled or self._frames.on_void):
            self._matcher = PatchMatcher(self._patches, [*examples, *self._inferred_examples()], len(self._numbering))
        if not task.settled:
            self._learn_appearance([*examples, *self._inferred_examples()])
            self._forward(examples)
        self._is_backward = True
        self._learn_appearance([*examples, *self._inferred_examples()])
        result, keyframe = self._complete(last, None)
        return [self._backward(result, keyframe), self._outward(keyframe, range(last + 1, task.frames.stop))]

    def _forward(self, examples: Sequence[Example]) -> None:
        for number, (index, following) in enumerate(zip_longest(self._stroked, self._stroked[1:])):
            keyframe = self._complete(index, None)[1]
            # Strokes alone teach appearance too little to sweep by. Later frames add less and less.
            if following and (number < 2 or number % 3 == 0):
                self._learn_appearance([*examples, *self._inferred_examples()])
            with closing(self._sweep(keyframe, range(index + 1, (following or index) + 1))) as sweep:
                for seen in sweep:
                    self._spool["forward", seen.frame] = seen._replace(cues=Cues(NO_TOPK)).arrays()

    def _backward(self, result: FrameResult, keyframe: Keyframe) -> Generator[Finish]:
        wanted = self._task.frames
        for index, before in pairwise([*self._stroked[::-1], None]):
            if index in wanted:
                yield partial(_as_it_is, result)
            if index is None or index <= wanted.start:
                return
            if before is None:
                yield from self._outward(keyframe, range(index - 1, wanted.start - 1, -1))
                return
            earlier = self._kept_keyframe(before)
            stages = self._stages([earlier, keyframe])
            with closing(self._sweep(keyframe, range(index - 1, max(before, wanted.start) - 1, -1))) as sweep:
                for seen in sweep:
                    if seen.frame != before and seen.frame in wanted:
                        forward = SweepResult.from_arrays(seen.frame, earlier, self._spool["forward", seen.frame])
                        both = [forward._replace(cues=seen.cues), seen]
                        yield partial(self._finish, stages, both[:: 1 if 2 * seen.frame <= before + index else -1])
            if before >= wanted.start:
                result, keyframe = self._complete(before, seen)

    def _outward(self, keyframe: Keyframe, frames: range) -> Generator[Finish]:
        """Beyond the outermost stroked frames there is one sweep, which ends once it has long changed nothing."""
        stages, unchanged, done = self._stages([keyframe]), 0, 0
        with closing(self._sweep(keyframe, frames)) as sweep:
            for seen in sweep:
                done += 1
                if seen.frame in self._task.frames:
                    yield partial(self._finish, stages, [seen])
                unchanged = 0 if self._may_change(seen) else unchanged + 1
                if unchanged == (_PATIENCE_IF_SETTLED if self._task.settled else _PATIENCE):
                    break
        if self._base and not self._task.settled:
            yield from (partial(self._base, index) for index in frames[done:] if index in self._task.frames)

    def _may_change(self, seen: SweepResult) -> bool:
        if not self._base:
            return True
        labels = self._numbering.ids[labels_of(seen.topk)]
        changed = labels_of(seen.topk) != labels_of(resize_topk(seen.cues.base, labels.shape))
        changed &= np.isin(labels, self._frames.classes)
        thick = cv2.erode(changed.view(np.uint8), np.ones((5, 5), np.uint8)).any() and not self._task.settled
        return bool(thick or any((changed & (trace == labels)).any() for trace in self._traces([seen])[:1]))

    def _sweep(self, keyframe: Keyframe, frames: range) -> Generator[SweepResult]:
        sweep, steadied = Sweep(self._stages([keyframe]), keyframe, self._appearance), keyframe.steadied
        with (
            run_ahead(follow_tracks(steadied, frames), SWEEPS_AHEAD) as tracks,
            closing(parallel_map(partial(self._cues, steadied), frames)) as all_cues,
        ):
            for index, track, cues in zip(frames, tracks, all_cues, strict=True):
                self._task.control.advance_to(min(next(self._steps) / self._all_steps, 1))
                yield sweep.advance(index, track, cues)

    def _cues(self, steadied: SteadiedFrames, index: int) -> Cues:
        colours, size = steadied.coarse_colours(index), self._task.footage.size
        return self._appearance.cues(index, colours)._replace(
            base=self._numbering.topk(self._base(index), size) if self._base else NO_TOPK,
            carried=self._carried.on(index).closeness(colours),
        )

    def _complete(self, index: int, backward: SweepResult | None) -> tuple[FrameResult, Keyframe]:
        footage, frames, inferred, traces = self._task.footage, self._frames, None, []
        if not (self._task.settled or frames.on_void):  # against void, the graph cut has the last word
            cues, grown = self._cues(SteadiedFrames.of(footage, index), index), frames.grown(index)
            arrived = [backward] if backward else []
            forward: TopK = NO_TOPK
            if before := [each for each in self._stroked if each < index]:
                arrived.append(
                    SweepResult.from_arrays(index, self._kept_keyframe(before[-1]), self._spool["forward", index])
                )
                forward = arrived[-1].topk
            inferred = Completion(
                footage,
                index,
                frames.brush_strokes(index),
                cues,
                grown=self._numbering.topk(grown, footage.size) if grown else NO_TOPK,
                forward=forward,
                backward=backward.topk if backward else NO_TOPK,
                class_traits={**frames.class_traits, "distinctness": self._appearance.distinctness},
                facts=self._facts(),
                matcher=self._matcher,
            ).infer(self._decider)
            traces = self._traces([each._replace(cues=cues) for each in arrived])
        result = frames.result(index, inferred, traces)
        completed = frames.completed(result)
        if not self._is_backward:
            self._keep(index, completed)
        return result, frames.keyframe(index, completed)

    def _finish(self, stages: Stages, sweeps: Sequence[SweepResult]) -> FrameResult:
        index, size = sweeps[0].frame, self._task.footage.source.size
        result = enlarge(self._numbering.result(index, stages.finish(sweeps, self._boundary)), size)
        if not self._base:
            return result
        return accounted_for(
            self._base(index), result, self._frames.classes, self._traces(sweeps), not self._task.settled
        )

    def _traces(self, sweeps: Sequence[SweepResult]) -> list[Labels]:
        """Class ids where each sweep's keyframe was changed by strokes, and then where carried paint lies."""
        ids, traces = np.append(self._numbering.ids, np.uint16(UNTOUCHED)), []
        for seen in sweeps if self._base else ():
            keyframe = seen.keyframe
            changed = np.where(keyframe.overruled[..., 0] > 0, ids[keyframe.coarse.labels], ids[-1])
            traces.append(read_along(changed, seen.track.coarse_offsets, np.full_like(changed, UNTOUCHED)))
        if traces and len(carried := sweeps[0].cues.carried):
            traces.append(np.where(likelier_than(carried[..., 0], _NEAR_PAINT), ids[labels_of(carried)], ids[-1]))
        return traces

    def _stages(self, keyframes: Sequence[Keyframe]) -> Stages:
        return Stages(self._decider, Traits(keyframes, self._appearance.distinctness), self._facts(), with_strokes=True)

    def _facts(self) -> Context:
        has_keyframes = bool(self._task.keyframes or self._task.settled)
        return Context.of_frame(
            backward_pass=255 * self._is_backward,
            has_keyframes=255 * has_keyframes,
            has_drafts_alone=255 * bool(self._task.base and not has_keyframes),
            has_patches=255 * bool(self._patches),
            stroked_frames=255 * (1 - 1 / len(self._stroked)),
        )

    def _learn_appearance(self, examples: Sequence[Example]) -> None:
        task = self._task
        self._appearance = Appearance(task.footage, examples, len(self._numbering), self._patches, task.control)

    def _inferred_examples(self) -> list[Example]:
        completed = {
            index: self._spool["completed", index][0] for index in self._stroked if ("completed", index) in self._spool
        }
        return [
            Example(
                index,
                np.where(likelier_than(topk[..., 0], _SURE_ENOUGH), labels_of(topk), np.uint16(UNPAINTED)),
                _INFERRED_WEIGHT,
                is_inferred=True,
            )
            for index, topk in completed.items()
        ]

    def _learn_boundaries(self) -> BoundaryClassifier:
        some = self._stroked[:: len(self._stroked) // 3 + 1]
        return BoundaryClassifier(list(map(self._kept_keyframe, some)), len(self._numbering), self._task.control)

    def _keep(self, index: int, completed: Completed) -> None:
        self._spool["completed", index] = completed

    def _kept_keyframe(self, index: int) -> Keyframe:
        """A stroked frame as the forward pass completed it."""
        return self._frames.keyframe(index, Completed(*self._spool["completed", index]))


def _as_it_is(result: FrameResult) -> FrameResult:
    return result
