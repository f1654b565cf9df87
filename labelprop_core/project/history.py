"""Undo and redo, bounded in bytes."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .records import ClassRecord, Contents, Key, blobs_of

LIMIT_BYTES = 256 << 20
_RECORD_BYTES = 4096  # weighs a record in memory against pixels on disk, so that history stays small in both


def _weight(value: Any, replacement: Any) -> int:
    """Pixels that the replacement shares cost nothing to keep."""
    records = 1 + len(value.classes) // 4 if isinstance(value, ClassRecord) else 1
    return records * _RECORD_BYTES + sum(blob.size for blob in set(blobs_of(value)) - set(blobs_of(replacement)))


@dataclass(eq=False)
class Step:
    name: str
    frame: int | None
    others: dict[Key, Any] = field(default_factory=dict)  # swapping these with the project's undoes or redoes the step
    weight: int = 0
    begun: bool = False  # a propagation's step enters history with its first result
    outdates_results: bool = False  # it makes results stale without changing paint, cuts or drafts
    times_undone: int = 0  # undoing ends the step's workers, even if it is redone


class History:
    def __init__(self, limit_bytes: int = LIMIT_BYTES) -> None:
        self.limit_bytes = limit_bytes
        self.done: deque[Step] = deque()
        self.redoable: list[Step] = []
        self.weight = 0

    def remember(self, step: Step, values: Mapping[Key, Any], contents: Contents) -> None:
        """Note the present values of keys that the step is about to change.

        A worker's results join a step that later ones may already cover. If one of those changed the same key, undoing
        it already brings back an older value, and the step needs none.
        """
        if not step.begun:
            step.begun = True
            self.weight -= sum(undone.weight for undone in self.redoable)
            self.redoable.clear()
            self.done.append(step)
        since = []
        for later in reversed(self.done):
            since.append(later)
            if later is step:
                break
        else:
            return  # the step has dropped out of history
        for key, value in values.items():
            if not any(key in later.others for later in since):
                step.others[key] = contents[key]
                self._add_weight(step, _weight(contents[key], value))
        while self.weight > self.limit_bytes and len(self.done) > 1:
            forgotten = self.done.popleft()
            self.weight -= forgotten.weight
            forgotten.others.clear()

    def undo(self, contents: Contents) -> tuple[Step, dict[Key, Any]]:
        """The last step, and the values that undo it."""
        step = self.done.pop()
        step.times_undone += 1
        self.redoable.append(step)
        return step, self._swap(step, contents)

    def redo(self, contents: Contents) -> tuple[Step, dict[Key, Any]]:
        step = self.redoable.pop()
        self.done.append(step)
        return step, self._swap(step, contents)

    def _swap(self, step: Step, contents: Contents) -> dict[Key, Any]:
        values, step.others = step.others, {key: contents[key] for key in step.others}
        self._add_weight(step, sum(map(_weight, step.others.values(), values.values())) - step.weight)
        return values

    def _add_weight(self, step: Step, weight: int) -> None:
        step.weight += weight
        self.weight += weight
