"""The two sweeps over a stretch of frames, and what they leave behind."""

from collections import Counter

import numpy as np

from ..labels.arrays import UNTOUCHED, Labels
from ..labels.objects import object_areas
from ..labels.result import CERTAIN, FrameResult
from ..runtime.control import Control
from ..runtime.spool import Spool
from .anchoring import Anchoring
from .claims import Marks
from .linking import Overlaps, count_pairs
from .models import FREE
from .sweep import Evidence, Sweep
from .task import IdentityTask, Start
from .tracks import Origin, Track
from .view import STUFF, View, resized, things_of


class Sweeps:
    """Each frame's evidence waits in `spool`, so memory does not grow with the frames."""

    def __init__(self, task: IdentityTask, spool: Spool, control: Control) -> None:
        self._task, self._spool, self._control = task, spool, control
        self.size = task.footage.size
        self.tracks: list[Track] = []
        self.overlaps: Overlaps = Counter()  # of the first sweep's tracks with the second's

    def view_of(self, index: int, labels: Labels) -> View:
        return View(self._task.footage, index, things_of(resized(labels, self.size), self._task.object_classes))

    def view(self, index: int) -> View:
        if ("things", index) not in self._spool:
            self._spool["things", index] = [self.view_of(index, self._result(index).labels).things]
        return View(self._task.footage, index, self._spool["things", index][0])

    def _result(self, index: int) -> FrameResult:
        starts = [start.result for start in (self._task.before, self._task.after) if start]
        return next((result for result in starts if result.index == index), None) or self._task.classes(index)

    def evidence(self, index: int) -> list[Evidence]:
        return [Evidence(*self._spool[sweep, index]) for sweep in (0, 1) if (sweep, index) in self._spool]

    def run(self, which: int, start: Start | None, frames: range) -> None:
        """Make sweep 0 or 1 over `frames`, in their order. `start` is their first."""
        sweep = Sweep(self.tracks)
        links = Anchoring(self._task.footage, start.result.index, frames) if start and not start.distance else None
        for index in frames:
            view = self.view(index)
            marks, link = self._marks(view), links.next(view) if links else None
            if index != frames[0]:
                evidence = sweep.advance(view, marks, link)
            elif not start:
                evidence = self._begin_within(sweep, view, marks)
            else:
                evidence = self._begin_at(sweep, view, start)
            for other in self.evidence(index):
                self.overlaps += count_pairs(other.tracks[0], evidence.tracks[0])
            self._spool[which, index] = evidence
            self._control.advance_to((which + (frames.index(index) + 1) / len(frames)) / 2)

    def _begin_at(self, sweep: Sweep, view: View, start: Start) -> Evidence:
        result = start.result
        objects = np.zeros(self.size, np.uint16) if result.objects is None else resized(result.objects, self.size)
        painted = self._task.numbers.painted
        known = {
            number: Track(
                class_id, Origin.FOUND if start.distance and number not in painted else Origin.PAINTED, number
            )
            for number, class_id in object_areas(view.things, objects)
        }
        owners = np.where(view.things == STUFF, 0, objects).astype(np.int32)
        crowds = np.ones(self.size, bool)
        if start.distance and result.identity_levels is not None:  # a doubtful 0 is a thing that was too small so far
            crowds = resized(result.identity_levels, self.size) > CERTAIN // 3
        return sweep.begin(view, owners, known, crowds, np.full(self.size, start.distance, np.float32), None)

    def _begin_within(self, sweep: Sweep, view: View, marks: Marks | None) -> Evidence:
        """From what the other sweep made of this frame, or else from nothing."""
        owners, doubts, known = np.zeros(self.size, np.int32), np.zeros(self.size, np.float32), {}
        for other in self.evidence(view.index):
            owners.ravel()[view.pixels], doubts.ravel()[view.pixels] = other.tracks[0] + 1, other.doubts
            for place in np.unique(other.tracks[0][other.tracks[0] != FREE]).tolist():
                track = self.tracks[place]
                known[place + 1] = Track(track.class_id, track.origin, track.number)
        return sweep.begin(view, owners, known, np.zeros(self.size, bool), doubts, marks)

    def _marks(self, view: View) -> Marks | None:
        """Every painted pixel is moved to its place, since thin strokes would not survive resizing."""
        if view.index not in self._task.strokes:
            return None
        strokes, objects = self._task.strokes[view.index]
        rows, columns = np.nonzero((strokes != UNTOUCHED) & (objects > 0))
        small = rows * self.size[0] // strokes.shape[0], columns * self.size[1] // strokes.shape[1]
        kept = (view.things[small] == strokes[rows, columns]) & (view.things[small] != STUFF)
        marks = Marks(np.zeros(self.size, np.int32), np.zeros(self.size, bool))
        marks.numbers[small[0][kept], small[1][kept]] = objects[rows, columns][kept]
        if view.index in self._task.selections:
            marks.selected[small] = self._task.selections[view.index][rows, columns]
        return marks if kept.any() else None
