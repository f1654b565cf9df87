"""Running the stages over a span, on threads, in memory that does not grow with its length."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from threading import Condition
from typing import Protocol

from cachetools import cached

from ...features.topk import result_from_topk
from ...labels.arrays import Array
from ...labels.result import FrameResult
from ...motion.tracks import Track, follow_tracks
from ...runtime.parallel import one_blas_thread, parallel_map, run_ahead
from ...runtime.spool import Spool
from ...motion.lighting import SteadiedFrames
from ..enlarge import enlarge
from ..protocol import Task
from .appearance import Appearance
from .boundary import BoundaryClassifier
from .keyframe import Keyframe, Traits, prepare_keyframes
from .stage_classifiers import StageClassifiers
from .stages import Stages, SweepResult
from .thin_structures import ThinStructures

_TRACKS_AHEAD, _SWEEPS_AHEAD = 6, 2


class FeatureProvider(Protocol):
    """A further source of evidence, which `deep` brings."""

    def provide(self, index: int) -> tuple[Array, Array]:
        """More inputs for the appearance model, as (height, width, n) at the coarse size, and topk of any size."""


def fuse(
    task: Task,
    classifiers: StageClassifiers,
    make_provider: Callable[[Sequence[Keyframe]], FeatureProvider] | None = None,
) -> Iterator[FrameResult]:
    with ExitStack() as stack:
        stack.enter_context(one_blas_thread())
        lights = [SteadiedFrames(task.footage, a.index) for a in task.anchors]
        tracks = [
            stack.enter_context(
                run_ahead(follow_tracks(light, task.away_from(anchor)), _TRACKS_AHEAD)
            )
            for anchor, light in zip(task.anchors, lights)
        ]
        span = _Span(task, lights, classifiers, make_provider, stack.enter_context(Spool()))
        sweeps = [
            stack.enter_context(run_ahead(span.sweep(side, tracks[side]), _SWEEPS_AHEAD)) for side in range(len(tracks))
        ]
        yield from stack.enter_context(closing(parallel_map(span.finish, span.pair_up(sweeps))))


class _Span:
    def __init__(
        self,
        task: Task, lights,
        classifiers: StageClassifiers,
        make_provider: Callable[[Sequence[Keyframe]], FeatureProvider] | None,
        waiting: Spool,
    ) -> None:
        self._task = task
        self._waiting = waiting  # sweeps of frames that only one sweep has reached
        ids, self._keyframes = prepare_keyframes(task, lights)
        self._provider = make_provider(self._keyframes) if make_provider else None
        self._appearance = Appearance(
            [keyframe.steadied.coarse_colours(keyframe.index) for keyframe in self._keyframes],
            [self._provider.provide(keyframe.index)[0] if self._provider else None for keyframe in self._keyframes],
            [keyframe.coarse.labels for keyframe in self._keyframes],
            len(ids),
            task.control,
        )
        # Only the last stages need it, so the first of them trains it while the sweeps go on.
        self._boundary = cached({}, condition=Condition())(
            lambda: BoundaryClassifier(task.footage, self._keyframes, len(ids), task.control)
        )
        shrunk = task.footage.size != task.footage.source.size
        self._thin = {anchor.index: ThinStructures(task.footage, anchor) for anchor in task.anchors if shrunk}
        self._stages = Stages(task, classifiers, ids, Traits(self._keyframes, self._appearance.reliability))

    def sweep(self, side: int, tracks: Iterator[Track]) -> Generator[SweepResult]:
        keyframe, frames = self._keyframes[side], self._task.away_from(self._task.anchors[side])
        footage, last, poses = self._task.footage, keyframe.coarse, keyframe.components.start
        for index, track in zip(frames, tracks, strict=True):
            by_appearance = self._by_appearance(index, keyframe)
            poses = keyframe.components.follow(
                poses, keyframe.steadied.colours(index), footage.coarse_flow(index - frames.step, index)
            )
            last = self._stages.sweep(index, keyframe, track, poses, by_appearance, last)
            yield SweepResult(index, keyframe, track, poses, by_appearance, last.topk)

    def pair_up(self, sweeps: Sequence[Iterator[SweepResult]]) -> Iterator[list[SweepResult]]:
        """Each frame's sweeps, once all are in. Two sweeps cross in the middle, so that is where results begin."""
        for done, abreast in enumerate(zip(*sweeps, strict=True)):
            self._task.control.advance_to(done / len(self._task.frames))
            for side, seen in enumerate(abreast):
                if len(abreast) == 1:
                    yield [seen]
                elif seen.index in self._waiting:
                    yield [
                        SweepResult.from_arrays(seen.index, self._keyframes[1 - side], self._waiting[seen.index]),
                        seen,
                    ]
                else:
                    self._waiting[seen.index] = seen.arrays()

    def finish(self, sweeps: list[SweepResult]) -> FrameResult:
        topk = self._stages.finish(sweeps, self._boundary)
        result = enlarge(result_from_topk(sweeps[0].index, topk, self._stages.ids), self._task.footage.source.size)
        for seen in sweeps[::-1] if self._thin else ():
            self._thin[seen.keyframe.index].restore(result, seen.track)
        return result

    def _by_appearance(self, index: int, keyframe: Keyframe) -> Sequence[Array]:
        if index in self._waiting:
            return SweepResult.from_arrays(index, keyframe, self._waiting[index]).by_appearance
        colours = min(self._keyframes,key=lambda k:abs(k.index-index)).steadied.coarse_colours(index)
        if self._provider is None:
            return [self._appearance.topk(colours, None)]
        features, topk = self._provider.provide(index)
        return [self._appearance.topk(colours, features), topk]
