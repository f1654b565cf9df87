"""Work that the project hands to workers, and the results that come back."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..labels.objects import object_areas
from ..labels.result import FrameResult
from . import codec, object_codec
from .document import Document
from .history import Step
from .records import Basis, Key, ObjectLayer, Result
from .snapshot import Snapshot


@dataclass(eq=False)
class Delivery:
    """One frame's result, compressed and summarised, on its way to `Project.deliver`."""

    edit: "BackgroundEdit"
    index: int
    result: Result
    replaces: Result | None
    stays_reviewed: bool = False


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
        """What to store of a delivery, given what has happened since the work began."""
        raise NotImplementedError

    def last_changes(self, now: Snapshot) -> dict[Key, Any]:
        """What to store when the work is finished."""
        return {}

    def _record(self, result: FrameResult, basis: Basis, revised: float = 0) -> Result:
        from ..review import expected_error_by_class

        return Result(
            self._document.store.new_blob(codec.pack_result(result)),
            basis,
            revised,
            len(self.snapshot.contents.class_list.merges),
            result.expected_error,
            np.array(list(expected_error_by_class(result).items()), codec.CLASS_ERROR).tobytes(),
            self._object_layer(result),
        )

    def _object_layer(self, result: FrameResult) -> ObjectLayer | None:
        if result.objects is None or result.identity_levels is None:
            return None
        entries = object_codec.new_entries(object_areas(result.labels, result.objects))
        return ObjectLayer(
            self._document.store.new_blob(object_codec.pack(result.objects, codec.rounded(result.identity_levels))),
            object_codec.with_errors(entries, result).tobytes(),
            len(self.snapshot.contents.class_list.merges),
        )
