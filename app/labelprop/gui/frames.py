"""Reading the frame to show, and its neighbours before they are asked for."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QObject, Signal

from labelprop_core.labels.arrays import UNTOUCHED, Labels, Picture
from labelprop_core.labels.objects import ObjectMap
from labelprop_core.labels.result import CERTAIN, FrameResult
from labelprop_core.paint import Point
from labelprop_core.project import Change, Project, Snapshot
from labelprop_core.runtime.control import Control
from labelprop_core.runtime.errors import LabelPropError

from .jobs import Jobs

_AHEAD = 3


@dataclass(frozen=True, eq=False)
class Frame:
    index: int
    picture: Picture
    result: FrameResult
    has_probabilities: bool  # without them, only the result's labels and objects mean anything
    problem: LabelPropError | None = None  # why the picture is blank

    @property
    def labels(self) -> Labels:
        return self.result.labels

    @property
    def objects(self) -> ObjectMap | None:
        return self.result.objects

    def like(self, point: Point) -> Labels:
        """The labels, with UNTOUCHED on every object but the one at this point, so that a fill stops there."""
        if self.objects is None:
            return self.labels
        return np.where(self.objects == self.objects[int(point[0]), int(point[1])], self.labels, np.uint16(UNTOUCHED))


def _read(snapshot: Snapshot, index: int, with_probabilities: bool, earlier: Frame | None) -> Frame:
    if with_probabilities:
        result = snapshot.result(index)
    else:
        labels = snapshot.labels(index)[None]
        levels, objects = np.broadcast_to(np.uint8(CERTAIN), labels.shape), snapshot.objects(index)
        result = FrameResult(index, labels, levels, objects, None if objects is None else levels[0])
    if earlier:
        return Frame(index, earlier.picture, result, with_probabilities, earlier.problem)
    try:
        return Frame(index, snapshot.source[index], result, with_probabilities)
    except LabelPropError as error:
        return Frame(index, np.full((*snapshot.source.size, 3), 64, np.uint8), result, with_probabilities, error)


class FrameReader(QObject):
    """Reads one frame at a time on a worker, always the one that is now most wanted."""

    shown_changed = Signal()

    def __init__(self, project: Project, jobs: Jobs, index: int) -> None:
        super().__init__(jobs)
        self.shown: Frame | None = None  # lags behind `index` while that is being read
        self.index = index
        self._project, self._jobs = project, jobs
        self._held: dict[int, Frame] = {}
        self._direction = 1
        self._with_probabilities = False
        self._playing = False
        self._reading: int | None = None
        self._reading_is_outdated = False

    def ask_for(self, index: int, with_probabilities: bool, playing: bool) -> None:
        if index != self.index:
            self._direction = 1 if index > self.index else -1
        self.index, self._with_probabilities, self._playing = index, with_probabilities, playing
        wanted = self._wanted()
        self._held = {index: frame for index, frame in self._held.items() if index in wanted}
        if self.has(index):
            self._show(self._held[index])
        self._read_next()

    def has(self, index: int) -> bool:
        return index in self._held and self._held[index].has_probabilities >= self._with_probabilities

    def now(self) -> Frame:
        """The frame at `index`, waiting for it if need be, so that paint never lands on another."""
        if not self.has(self.index):
            self._read_here()
        return self._held[self.index]

    def notice(self, change: Change) -> None:
        """Forget what an edit has changed."""

        def changed(index: int | None) -> bool:
            return change.everything or index in change.frames

        self._reading_is_outdated |= changed(self._reading)
        self._held = {index: frame for index, frame in self._held.items() if not changed(index)}
        if changed(self.index) and self.shown and self.shown.index == self.index:
            self._read_here()
        self._read_next()

    def _wanted(self) -> list[int]:
        steps = (0, 1, -1, *range(2, _AHEAD + 1))
        indices = (self.index + step * self._direction for step in steps)
        return [index for index in indices if 0 <= index < len(self._project.source)]

    def _read_here(self) -> None:
        earlier = self.shown if self.shown and self.shown.index == self.index else self._held.get(self.index)
        frame = _read(self._project.snapshot(), self.index, self._with_probabilities, earlier)
        self._held[self.index] = frame
        self._show(frame)

    def _read_next(self) -> None:
        if self._reading is not None:
            return
        needs = [(index, self._with_probabilities) for index in self._wanted() if not self.has(index)]
        if not needs and not self._playing and not self._held[self.index].has_probabilities:
            needs = [(self.index, True)]  # for the chart of the pixel under the cursor
        if needs:
            (index, with_probabilities), snapshot = needs[0], self._project.snapshot()
            earlier, was_asked_for = self._held.get(index), index == self.index
            self._reading, self._reading_is_outdated = index, False
            identify = self._project.identify_frame if earlier and was_asked_for and not self._playing else None

            def work(_: Control) -> Frame:
                if identify:  # the annotator has stopped here, and a first stroke should not wait for this
                    with suppress(LabelPropError):
                        identify(index)
                return _read(snapshot, index, with_probabilities, earlier)

            self._jobs.start(
                "frames", work, lambda frame: self._arrived(frame, was_asked_for), ended=self._reading_ended
            )

    def _reading_ended(self) -> None:
        self._reading = None

    def _arrived(self, frame: Frame, was_asked_for: bool) -> None:
        if not self._reading_is_outdated and frame.has_probabilities >= self._with_probabilities:
            # While scrubbing, a frame that was passed a moment ago is better than a frozen picture.
            if frame.index == self.index or (was_asked_for and not self.has(self.index)):
                self._show(frame)
            self._held[frame.index] = frame
        self._read_next()

    def _show(self, frame: Frame) -> None:
        if frame is not self.shown:
            self.shown = frame
            self.shown_changed.emit()
