"""Running the stages over a span, on threads, in memory that does not grow with its length."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from threading import Condition
from typing import Protocol

from cachetools import cached

from ...labels.arrays import Array
from ...labels.result import FrameResult
from ...motion.tracks import Track, follow_tracks
from ...runtime.parallel import one_blas_thread, parallel_map, run_ahead
from ...runtime.spool import Spool
from ..enlarge import enlarge
from ..protocol import Task
from .appearance import Appearance
from .closeup import Closeup
from .judges import Judges
from .keyframe import Keyframe, Traits, prepare_keyframes
from .slivers import Slivers
from .stages import Sighting, Stages
from .votes import result_from_votes

_TRACKS_AHEAD, _SIGHTINGS_AHEAD = 6, 2


class Adviser(Protocol):
    """A further source of evidence, which `deep` brings."""

    def advise(self, index: int) -> tuple[Array, Array]:
        """More inputs for the appearance model, as (height, width, n) at the coarse size, and votes of any size."""


def fuse(
    task: Task, judges: Judges, hire: Callable[[Sequence[Keyframe]], Adviser] | None = None
) -> Iterator[FrameResult]:
    with ExitStack() as stack:
        stack.enter_context(one_blas_thread())
        tracks = [
            stack.enter_context(
                run_ahead(follow_tracks(task.footage, anchor.index, task.away_from(anchor)), _TRACKS_AHEAD)
            )
            for anchor in task.anchors
        ]
        span = _Span(task, judges, hire, stack.enter_context(Spool()))
        sweeps = [
            stack.enter_context(run_ahead(span.sweep(side, tracks[side]), _SIGHTINGS_AHEAD))
            for side in range(len(tracks))
        ]
        yield from stack.enter_context(closing(parallel_map(span.finish, span.pair_up(sweeps))))


class _Span:
    def __init__(
        self, task: Task, judges: Judges, hire: Callable[[Sequence[Keyframe]], Adviser] | None, waiting: Spool
    ) -> None:
        self._task = task
        self._waiting = waiting  # sightings of frames that only one sweep has reached
        ids, self._keyframes = prepare_keyframes(task)
        self._adviser = hire(self._keyframes) if hire else None
        self._appearance = Appearance(
            [task.footage.coarse_colours(keyframe.index) for keyframe in self._keyframes],
            [self._adviser.advise(keyframe.index)[0] if self._adviser else None for keyframe in self._keyframes],
            [keyframe.coarse.leaders for keyframe in self._keyframes],
            len(ids),
            task.control,
        )
        # Only the last stages need it, so the first of them trains it while the sweeps go on.
        self._closeup = cached({}, condition=Condition())(
            lambda: Closeup(task.footage, self._keyframes, len(ids), task.control)
        )
        shrunk = task.footage.size != task.footage.source.size
        self._slivers = {anchor.index: Slivers(task.footage, anchor) for anchor in task.anchors if shrunk}
        self._stages = Stages(task, judges, ids, Traits(self._keyframes, self._appearance.reliability))

    def sweep(self, side: int, tracks: Iterator[Track]) -> Generator[Sighting]:
        keyframe, frames = self._keyframes[side], self._task.away_from(self._task.anchors[side])
        footage, last, poses = self._task.footage, keyframe.coarse, keyframe.pieces.start
        for index, track in zip(frames, tracks, strict=True):
            opinions = self._opinions(index, keyframe)
            poses = keyframe.pieces.follow(
                poses, footage.colours(index), footage.coarse_flow(index - frames.step, index)
            )
            last = self._stages.sweep(index, keyframe, track, poses, opinions, last)
            yield Sighting(index, keyframe, track, poses, opinions, last.votes)

    def pair_up(self, sweeps: Sequence[Iterator[Sighting]]) -> Iterator[list[Sighting]]:
        """Each frame's sightings, once all are in. Two sweeps cross in the middle, so that is where results begin."""
        for done, abreast in enumerate(zip(*sweeps, strict=True)):
            self._task.control.advance_to(done / len(self._task.frames))
            for side, seen in enumerate(abreast):
                if len(abreast) == 1:
                    yield [seen]
                elif seen.index in self._waiting:
                    yield [Sighting.from_arrays(seen.index, self._keyframes[1 - side], self._waiting[seen.index]), seen]
                else:
                    self._waiting[seen.index] = seen.arrays()

    def finish(self, sightings: list[Sighting]) -> FrameResult:
        votes = self._stages.finish(sightings, self._closeup)
        result = enlarge(result_from_votes(sightings[0].index, votes, self._stages.ids), self._task.footage.source.size)
        for seen in sightings[::-1] if self._slivers else ():
            self._slivers[seen.keyframe.index].restore(result, seen.track)
        return result

    def _opinions(self, index: int, keyframe: Keyframe) -> Sequence[Array]:
        if index in self._waiting:
            return Sighting.from_arrays(index, keyframe, self._waiting[index]).opinions
        colours = self._task.footage.coarse_colours(index)
        if self._adviser is None:
            return [self._appearance.votes(colours, None)]
        features, votes = self._adviser.advise(index)
        return [self._appearance.votes(colours, features), votes]
