"""Work that the project hands to workers, and the results that come back."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..labels.objects import object_areas
from ..labels.result import FrameResult
from . import codec, object_codec
from .disputes import Dispute, find_dispute
from .document import Document
from .history import Step
from .records import Basis, Key, ObjectLayer, Result
from .snapshot import Snapshot
from .store import Store


@dataclass(eq=False)
class Delivery:
    """One frame's result, compressed and summarised, on its way to `Project.deliver`."""

    edit: "BackgroundEdit"
    index: int
    result: Result
    replaces: Result | None
    dispute: Dispute | None = None  # if the frame is reviewed


class BackgroundEdit:
    """Results that a worker computes from a snapshot. All that it delivers joins one undo step."""

    def __init__(self, document: Document, step: Step) -> None:
        self.snapshot, self.step = document.snapshot, step
        self.finished = False
        self._document, self._times_undone = document, step.times_undone

    @property
    def active(self) -> bool:
        """False once undone or finished. Its deliveries are then dropped, so the worker may as well stop."""
        return not self.finished and self.step.times_undone == self._times_undone

    def admit(self, delivery: Delivery, now: Snapshot) -> Result | None:
        """What to store of a delivery, given what has happened since the work began. `now` is unfrozen."""
        raise NotImplementedError

    def refuse(self, delivery: Delivery) -> None:
        """Note that a delivery is dropped, since its frame's review has changed."""

    def last_changes(self, now: Snapshot) -> dict[Key, Any]:
        """What to store when the work is finished."""
        return {}

    def _record(self, result: FrameResult, basis: Basis, revised: float = 0) -> Result:
        contents = self.snapshot.contents
        record = result_record(self._document.store, result, basis, len(contents.class_list.merges), revised)
        return replace(record, clean_up=old.clean_up) if (old := contents.results.get(result.index)) else record

    def _delivery(self, index: int, record: Result, replaces: Result | None) -> Delivery:
        return Delivery(self, index, record, replaces, find_dispute(self._document, index, record))


def result_record(store: Store, result: FrameResult, basis: Basis, merges_seen: int, revised: float = 0) -> Result:
    from ..review import expected_error_by_class

    objects = None
    if result.objects is not None and result.identity_levels is not None:
        entries = object_codec.new_entries(object_areas(result.labels, result.objects))
        objects = ObjectLayer(
            store.new_blob(object_codec.pack(result.objects, codec.rounded(result.identity_levels))),
            object_codec.with_errors(entries, result).tobytes(),
            merges_seen,
        )
    class_errors = np.array(list(expected_error_by_class(result).items()), codec.CLASS_ERROR).tobytes()
    pixels = store.new_blob(codec.pack_result(result))
    return Result(pixels, basis, revised, merges_seen, result.expected_error, class_errors, objects)
