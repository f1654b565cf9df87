"""Running the stages over a span, on threads, in memory that does not grow with its length."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import chain, zip_longest
from threading import Condition

from cachetools import cached

from ...features.patches import PatchFeatures
from ...labels.arrays import Array
from ...labels.enlarge import enlarge
from ...labels.result import FrameResult
from ...motion.lighting import SteadiedFrames
from ...motion.tracks import Track, follow_tracks
from ...runtime.parallel import one_blas_thread, parallel_map, run_ahead
from ...runtime.spool import Spool
from ..protocol import Anchor, Task
from .appearance import Appearance
from .boundary import BoundaryClassifier
from .checkpoints import INTERVAL, Checkpoints
from .cues import Cues
from .deciding import Decider
from .evidence import Context
from .keyframe import Keyframe
from .numbering import Numbering
from .pixel_classifier import Example
from .stage_classifiers import StageClassifiers
from .stages import Stages, SweepResult
from .sweep import Sweep
from .thin_structures import ThinStructures
from .traits import Traits

TRACKS_AHEAD, SWEEPS_AHEAD = 6, 2
_LEAST_REACH, _PAST_THE_MIDDLE = 100, 32  # frames. Further on, the other keyframe's sweep is left to itself.


def fuse(
    task: Task,
    classifiers: StageClassifiers,
    patches: PatchFeatures | None = None,
    checkpoints: Checkpoints | None = None,
) -> Iterator[FrameResult]:
    """The results of the task's wanted frames, at the source's size."""
    with ExitStack() as stack:
        stack.enter_context(one_blas_thread())
        sides = [_Side(task, anchor, checkpoints) for anchor in task.anchors]
        tracks = [stack.enter_context(run_ahead(side.tracks(), TRACKS_AHEAD)) for side in sides]
        span = _Span(task, sides, classifiers, patches, stack.enter_context(Spool()))
        sweeps = [
            stack.enter_context(run_ahead(span.sweep(*each), SWEEPS_AHEAD)) for each in zip(sides, tracks, strict=True)
        ]
        yield from stack.enter_context(closing(parallel_map(span.finish, span.pair_up(sweeps))))


class _Side:
    """The frames that one anchor's sweep must go through, and the state that it starts in."""

    def __init__(self, task: Task, anchor: Anchor, checkpoints: Checkpoints | None) -> None:
        self.index, self.steadied = anchor.index, SteadiedFrames.of(task.footage, anchor.index)
        frames = task.away_from(anchor)
        if len(task.anchors) == 2:
            frames = frames[: max(_LEAST_REACH, len(frames) // 2 + _PAST_THE_MIDDLE)]
        places = [place for place, index in enumerate(frames) if task.wanted is None or index in task.wanted]
        self.wanted = frames[places[0] : places[-1] + 1] if places else frames[:0]
        self._checkpoints = checkpoints if task.wanted not in (None, task.frames) else None
        self.resumed = checkpoints.latest(anchor.index, frames[: places[0]]) if checkpoints and places else None
        self.frames = frames[
            abs(self.resumed[0] - anchor.index) if self.resumed else 0 : places[-1] + 1 if places else 0
        ]

    def tracks(self) -> Generator[Track]:
        return follow_tracks(self.steadied, self.frames, Track(*self.resumed[1][:3]) if self.resumed else None)

    def save(self, index: int, track: Track, sweep: Sweep) -> None:
        if self._checkpoints and (index == self.frames[-1] or (index - self.index) % INTERVAL == 0):
            state: list[Array] = [*track, *sweep.state()]
            self._checkpoints.save(self.index, index, state)


class _Span:
    def __init__(
        self,
        task: Task,
        sides: Sequence[_Side],
        classifiers: StageClassifiers,
        patches: PatchFeatures | None,
        waiting: Spool,
    ) -> None:
        self._task, self._sides = task, sides
        self._waiting = waiting  # frames that one sweep has reached, and the other will
        footage, control = task.footage, task.control
        self._numbering = numbering = Numbering([*(each.labels for each in task.anchors), *task.references.values()])
        self._keyframes = {
            side.index: Keyframe.certain(side.steadied, numbering.of(anchor.labels))
            for side, anchor in zip(sides, task.anchors, strict=True)
        }
        keyframes = list(self._keyframes.values())
        examples = [Example(keyframe.index, keyframe.coarse.labels, 1) for keyframe in keyframes]
        examples += [
            Example.of_paint(index, numbering.of_paint(paint, footage.coarse_size), is_reference=True)
            for index, paint in task.references.items()
        ]
        self._appearance = Appearance(footage, examples, len(numbering), patches, control)
        # Only the last stage needs it, so its first frame trains it while the sweeps go on.
        self._boundary = cached({}, condition=Condition())(
            lambda: BoundaryClassifier(keyframes, len(numbering), control)
        )
        shrunk = footage.size != footage.source.size
        self._thin = {anchor.index: ThinStructures(footage, anchor) for anchor in task.anchors if shrunk}
        self._stages = Stages(
            Decider(classifiers, numbering.ids, control),
            Traits(keyframes, self._appearance.distinctness),
            Context.of_frame(two_keyframes=255 * (len(keyframes) - 1)),
        )

    def sweep(self, side: _Side, tracks: Iterator[Track]) -> Generator[SweepResult]:
        sweep = Sweep(self._stages, self._keyframes[side.index], self._appearance)
        if side.resumed:
            sweep.resume(side.resumed[0], side.resumed[1][3:])
        for index, track in zip(side.frames, tracks, strict=True):
            seen = sweep.advance(index, track, self._cues(index))
            side.save(index, track, sweep)
            yield seen

    def pair_up(self, sweeps: Sequence[Iterator[SweepResult]]) -> Iterator[list[SweepResult]]:
        """Each wanted frame's sweeps, once all are in. Two sweeps cross in the middle, so results begin there."""
        steps = sum(len(side.frames) for side in self._sides)
        for done, seen in enumerate(filter(None, chain.from_iterable(zip_longest(*sweeps)))):
            self._task.control.advance_to(done / steps)
            index, reaching = seen.frame, [side.index for side in self._sides if seen.frame in side.wanted]
            if reaching == [seen.keyframe.index]:
                yield [seen]
            elif seen.keyframe.index not in reaching:
                continue
            elif index in self._waiting:
                other = self._keyframes[sum(reaching) - seen.keyframe.index]
                both = seen, SweepResult.from_arrays(index, other, self._waiting[index])
                yield sorted(both, key=lambda each: _by_nearness(index, each.keyframe.index))
            else:
                self._waiting[index] = seen.arrays()

    def finish(self, sweeps: list[SweepResult]) -> FrameResult:
        topk = self._stages.finish(sweeps, self._boundary)
        result = enlarge(self._numbering.result(sweeps[0].frame, topk), self._task.footage.source.size)
        for seen in sweeps[::-1] if self._thin else ():
            self._thin[seen.keyframe.index].restore(result, seen.track)
        return result

    def _cues(self, index: int) -> Cues:
        """In the nearer keyframe's light, whichever sweep asks."""
        nearer = self._keyframes[min(self._keyframes, key=lambda key: _by_nearness(index, key))]
        if index in self._waiting:
            return SweepResult.from_arrays(index, nearer, self._waiting[index]).cues
        return self._appearance.cues(index, nearer.steadied.coarse_colours(index))


def _by_nearness(index: int, keyframe: int) -> tuple[int, int]:
    return abs(index - keyframe), keyframe
