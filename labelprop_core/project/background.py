"""Work that the project hands to workers, and the results that come back."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast
from weakref import WeakValueDictionary

import numpy as np

from ..labels.arrays import Strokes, ids_in
from ..labels.by_frame import ByFrame
from ..labels.result import FrameResult
from ..methods import DEFAULT_METHOD
from ..paint import Region
from ..runtime.control import Control
from . import codec
from .history import Step
from .planning import PlannedSpan
from .records import NO_LONGER_VALID, Basis, Result, new_id
from .snapshot import Snapshot
from .store import Store

if TYPE_CHECKING:
    from ..motion import Footage


@dataclass(eq=False)
class Delivery:
    """One frame's result, compressed and summarised, on its way to `Project.deliver`."""

    edit: "BackgroundEdit"
    index: int
    result: Result
    replaces: Result | None


class BackgroundEdit:
    """Results that a worker computes from a snapshot. All that it delivers joins one undo step."""

    def __init__(self, store: Store, snapshot: Snapshot, step: Step) -> None:
        self.snapshot, self.step = snapshot, step
        self.strokes = ByFrame(snapshot.touch_ups, lambda index: cast(Strokes, snapshot.strokes(index)))
        self.finished = False
        self._store = store

    @property
    def active(self) -> bool:
        """False once undone or finished. Its deliveries are then dropped, so the worker may as well stop."""
        return not (self.finished or self.step.undone)

    def admit(self, delivery: Delivery, now: Snapshot) -> Result | None:
        """What to store of a delivery, given what has happened since the work began."""
        raise NotImplementedError

    def _record(self, result: FrameResult, basis: Basis, stamp: int | None = None) -> Result:
        from ..review import expected_error_by_class

        return Result(
            self._store.new_blob(codec.pack_result(result)),
            basis,
            stamp or new_id(),
            len(self.snapshot.contents.class_list.merges),
            result.expected_error,
            np.array(list(expected_error_by_class(result).items()), codec.CLASS_ERROR).tobytes(),
        )


class Run(BackgroundEdit):
    """A planned propagation."""

    def __init__(
        self,
        store: Store,
        snapshot: Snapshot,
        step: Step,
        plan: Sequence[PlannedSpan],
        end: int | None,
        identify_frame: Callable[[int], object],
    ) -> None:
        super().__init__(store, snapshot, step)
        self.spans = [planned.span for planned in plan]
        self.anchors = ByFrame([index for span in self.spans for index in span.anchors], snapshot.labels)
        self.end = end
        self._plan, self._identify_frame = plan, identify_frame
        self._bases: dict[int, Basis] = {}
        for planned in plan:
            self._bases.update(dict.fromkeys(planned.wanted, planned.basis))
        self.frames = sorted(self._bases)

    def deliveries(
        self, footage: "Footage", method: str = DEFAULT_METHOD, control: Control | None = None
    ) -> Iterator[Delivery]:
        """Do the work, on any thread. Raises `SourceOverwritten` rather than label pictures that have changed."""
        from ..propagation import propagate_spans
        from .inheritance import with_inherited_doubt

        control = control or Control()
        total, done = sum(len(span.frames) for span in self.spans), 0
        for planned in self._plan:  # one by one, since their spans may overlap
            part = control.part(done / total, (done + len(planned.span.frames)) / total)
            wanted, used = set(planned.wanted), [*planned.span.anchors, planned.span.frames[0], planned.span.frames[-1]]
            self.snapshot.source.check_unchanged(range(min(used), max(used) + 1))  # cached motion reads no picture
            results = propagate_spans(
                footage, [planned.span], self.anchors, strokes=self.strokes, method=method, control=part
            )
            if (link := planned.basis.link) and not self.snapshot.is_reviewed(link.frame):
                levels = self.snapshot.confidence_levels(link.frame)
                results = with_inherited_doubt(results, footage, planned.span, link.frame, levels, part)
            for result in results:
                if not self.active:
                    return
                if result.index in wanted:
                    yield self.pack(result)
            done += len(planned.span.frames)

    def pack(self, result: FrameResult) -> Delivery:
        """Prepare the result of one of `frames`. For a worker thread."""
        index = result.index
        self.snapshot.source.check_unchanged(range(index, index + 1))
        self._identify_frame(index)
        return Delivery(
            self, index, self._record(result, self._bases[index]), self.snapshot.contents.results.get(index)
        )

    def admit(self, delivery: Delivery, now: Snapshot) -> Result | None:
        index = delivery.index
        merges = self.snapshot.contents.class_list.merges
        if now.contents.class_list.merges[: len(merges)] != merges or not now.would_be_fresh(
            index, delivery.result.basis
        ):
            return None
        present = now.contents.results.get(index)
        if present is not delivery.replaces and now.is_fresh(index):
            return None  # a touch-up or a later run got here first
        if now.layout.stamp(index) != self.snapshot.layout.stamp(index):
            # The run knew nothing of the frame's latest strokes.
            return None if present else replace(delivery.result, basis=NO_LONGER_VALID)
        return delivery.result


class Correction(BackgroundEdit):
    """What follows from one touch-up stroke: its effect on the frame, then its spread to the neighbours."""

    def __init__(
        self,
        store: Store,
        snapshot: Snapshot,
        step: Step,
        index: int,
        stroke: Region,
        live_results: Mapping[int, Result],
        under_way: WeakValueDictionary[int, Delivery],
    ) -> None:
        super().__init__(store, snapshot, step)
        self.index = index
        self._stroke, self._live_results, self._under_way = stroke, live_results, under_way
        self._before_and_after: tuple[Result, Result] | None = None

    def _latest(self, index: int) -> Result | None:
        """The frame's result, counting corrections not yet delivered, so that quick strokes build on each other."""
        delivery = self._under_way.get(index)
        latest = delivery.result if delivery and delivery.edit.active else self._live_results.get(index)
        # A result from after a later merge has ids that this correction's snapshot does not know.
        return latest if latest and latest.merges_seen <= len(self.snapshot.contents.class_list.merges) else None

    def _pack(self, result: FrameResult, replaces: Result) -> Delivery:
        lineage = self.snapshot.contents.paint[self.index].lineage
        basis = replaces.basis._replace(touch_ups=replaces.basis.touch_ups | {lineage})
        record = self._record(result, basis, None if result.index == self.index else replaces.stamp)
        delivery = self._under_way[result.index] = Delivery(self, result.index, record, replaces)
        return delivery

    def effect(self) -> Delivery:
        """Re-optimise the frame around the stroke. For a worker thread, in the order of the strokes."""
        from ..paint.touchup import touch_up

        before = self._latest(self.index) or self.snapshot.contents.results[self.index]
        stroke = self._stroke.whole(self.snapshot.source.size)
        picture = self.snapshot.source[self.index]
        after = touch_up(picture, self.snapshot.inferred(self.index, before), self.strokes[self.index], stroke)
        delivery = self._pack(after, before)
        self._before_and_after = before, delivery.result
        return delivery

    def spread(self, footage: "Footage", control: Control | None = None) -> Iterator[Delivery]:
        """Carry the effect to the neighbours. For a worker thread, after `effect`, in the order of the strokes."""
        from ..methods.strokes.spreading import spread

        if not self._before_and_after or not self.active:
            return
        read: dict[int, Result] = {}

        def neighbour(index: int) -> FrameResult | None:
            if not (record := self._latest(index)):
                return None
            read[index] = record
            return self.snapshot.inferred(index, record)

        before, after = (self.snapshot.inferred(self.index, record) for record in self._before_and_after)
        span = self.snapshot.layout.span_around(self.index)
        known = {
            i for labels in (before.labels, *map(self.snapshot.labels, span.anchors)) for i in ids_in(labels).tolist()
        }
        for result in spread(
            footage, before, after, span.frames, neighbour, strokes=self.strokes, known=known, control=control
        ):
            if not self.active:
                return
            yield self._pack(result, read.pop(result.index))

    def admit(self, delivery: Delivery, now: Snapshot) -> Result | None:
        if self._under_way.get(delivery.index) is delivery:
            del self._under_way[delivery.index]
        present = now.contents.results.get(delivery.index)
        if not present or not delivery.replaces or now.is_keyframe(delivery.index):
            return None
        if self.snapshot.contents.paint[self.index].lineage not in now.layout.lineages:
            return None  # the stroke was taken back
        # The frame's own stroke outranks what has spread here meanwhile, which leaves the stamp as it was.
        unchanged = (
            present.stamp == delivery.replaces.stamp if delivery.index == self.index else present is delivery.replaces
        )
        return delivery.result if unchanged else None
