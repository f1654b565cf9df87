"""The identity pass over one stretch of frames: a sweep each way, then linking their tracks, then fusing them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import find_objects

from ..labels.arrays import Labels
from ..labels.objects import ObjectMap, object_areas
from ..labels.result import CERTAIN, FrameResult
from ..runtime.parallel import parallel_map
from ..runtime.spool import Spool
from .appearance import histograms
from .fusion import at_full_size, fuse
from .linking import Identities, Overlaps, count_pairs
from .sweeps import Sweeps
from .task import LEAST_FRAMES, IdentityTask
from .tracks import Origin, Sighting, Track
from .view import STUFF, resized, things_of

_UNCONFIRMED = 0.7  # the most confidence that a found object gets
_UNCHECKED = 0.25  # the miss that is assumed of a track that reaches no other keyframe
_SHARE_FOR_SWEEPS = 0.75  # of the progress


def find_identities(task: IdentityTask) -> Iterator[FrameResult]:
    """Yield the wanted frames in order, with their classes as they were and with objects."""
    with Spool(16 << 20) as spool:
        yield from _Pass(task, spool).run()


class _Pass:
    def __init__(self, task: IdentityTask, spool: Spool) -> None:
        self._task, self._sweeps = task, Sweeps(task, spool, task.control.part(0, _SHARE_FOR_SWEEPS))
        self._tracks, self._size = self._sweeps.tracks, self._sweeps.size

    def run(self) -> Iterator[FrameResult]:
        task = self._task
        # The first sweep starts from what is known best. The second comes back from the paint furthest along.
        starts = task.before, task.after
        frames = range(task.frames.start - bool(task.before), task.frames.stop + bool(task.after))
        if task.after and not task.before:
            starts, frames = starts[::-1], frames[::-1]
        self._sweeps.run(0, starts[0], frames)
        self._first_sweep = len(self._tracks)
        if starts[1]:
            self._sweeps.run(1, starts[1], frames[::-1])
        elif task.strokes:
            self._sweeps.run(1, None, frames[max(map(frames.index, task.strokes)) :: -1])
        if any(track.origin == Origin.FOUND for track in self._tracks):
            for index, (labels, objects) in task.references.items():
                self._add_references(index, labels, objects)
        identities = Identities(self._tracks)
        identities.join_overlapping(self._sweeps.overlaps)
        identities.join_parts()
        identities.join_returning()
        self._number(identities)
        self._misses = self._checked_against_ends()
        rest = task.control.part(_SHARE_FOR_SWEEPS, 1)
        for done, result in enumerate(parallel_map(self._result, task.wanted), 1):
            yield result
            rest.advance_to(done / len(task.wanted))

    def _add_references(self, index: int, labels: Labels, objects: ObjectMap) -> None:
        view, objects = self._sweeps.view_of(index, labels), resized(objects, self._size)
        numbers, places = np.unique(objects.ravel()[view.pixels], return_inverse=True)
        colours = histograms(view.bins.ravel()[view.pixels], places, len(numbers))
        boxes = find_objects(objects)
        for number, class_id in object_areas(view.things, objects):
            track = Track(class_id, Origin.PAINTED, number, colours[np.searchsorted(numbers, number)])
            rows, columns = boxes[number - 1]
            centre = (columns.start + columns.stop) / 2, (rows.start + rows.stop) / 2
            track.add(Sighting(index, *centre, rows.stop - rows.start, 0))
            self._tracks.append(track)

    def _number(self, identities: Identities) -> None:
        """Settle each track's group, and each group's number and greatest confidence. Group 0 is no object."""
        groups = [
            (places, whole)
            for places, whole in identities.groups()
            if whole.origin or whole.number or whole.frames_seen >= min(LEAST_FRAMES, len(self._task.frames))
        ]
        self._groups: NDArray[np.int32] = np.zeros(len(self._tracks) + 1, np.int32)
        for group, (places, _) in enumerate(groups, 1):
            self._groups[places] = group
        numbers = [0, *(whole.number for _, whole in groups)]
        unnumbered = {
            group: whole for group, (_, whole) in enumerate(groups, 1) if not whole.origin and not whole.number
        }
        self._task.numbers.reserve(numbers)
        if unnumbered:
            self._keep_previous(numbers, set(unnumbered))
        for group, whole in unnumbered.items():
            assert whole.first
            numbers[group] = numbers[group] or self._task.numbers.take(whole.first.frame)
        self._numbers = np.array(numbers, np.uint16)
        self._ceilings = np.array([1, *(1 if whole.origin else _UNCONFIRMED for _, whole in groups)], np.float32)

    def _keep_previous(self, numbers: list[int], unnumbered: set[int]) -> None:
        """Give found objects the numbers that an earlier run had on most of their pixels."""
        overlaps: Overlaps = Counter()
        for index in self._task.frames:
            if self._task.previous and (objects := self._task.previous(index)) is not None:
                old = resized(objects, self._size).ravel()[self._sweeps.view(index).pixels]
                for evidence in self._sweeps.evidence(index):
                    overlaps += count_pairs(self._groups[evidence.tracks[0]], old)
        areas: Counter[int] = Counter()
        for (group, _), pixels in overlaps.items():
            areas[group] += pixels
        for (group, number), pixels in overlaps.most_common():
            is_free = number not in numbers and number not in self._task.numbers.painted
            if group in unnumbered and not numbers[group] and is_free and 3 * pixels > areas[group]:
                numbers[group] = number
        self._task.numbers.reserve(number for _, number in overlaps)

    def _checked_against_ends(self) -> NDArray[np.float32]:
        """By how much each track missed its object on the frame that the other sweep began on, from 0 to 1."""
        misses = np.full(len(self._tracks) + 1, _UNCHECKED, np.float32)
        ends = self._task.after, self._task.before
        for which, end in enumerate(ends if all(ends) else ()):
            assert end
            evidence = self._sweeps.evidence(end.result.index)
            arrived, true = (self._groups[evidence[each].tracks[0]] for each in (which, 1 - which))
            count = len(self._numbers)
            both, *areas = (np.bincount(each, minlength=count) for each in (arrived[arrived == true], arrived, true))
            missed = np.where(sum(areas) > 0, 1 - 2 * both / np.maximum(sum(areas), 1), _UNCHECKED)
            own = np.s_[: self._first_sweep] if which == 0 else np.s_[self._first_sweep : -1]
            misses[own] = missed[self._groups[own]]
        return misses

    def _result(self, index: int) -> FrameResult:
        task, view, result = self._task, self._sweeps.view(index), self._task.classes(index)
        owners, confidence = fuse(view, self._sweeps.evidence(index), self._groups, self._misses)
        things = things_of(result.labels, task.object_classes)
        objects, levels = at_full_size(view, self._numbers[owners], confidence * self._ceilings[owners], things)
        if index in task.strokes:
            strokes, numbers = task.strokes[index]
            painted = (strokes == things) & (things != STUFF) & (numbers > 0)
            objects[painted], levels[painted] = numbers[painted], CERTAIN
        return replace(result, objects=objects, identity_levels=levels)
