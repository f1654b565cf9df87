"""What all edits share: one undo step, saved at once, and announced."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..media import Source
from ..runtime.errors import LabelPropError
from .history import History, Step
from .layout import Layout
from .records import Key
from .snapshot import Snapshot
from .store import Store


@dataclass(frozen=True)
class Change:
    """States may change on any frame with any edit; this says where pixels did."""

    frames: frozenset[int]
    everything: bool  # the classes, the cuts or the set of keyframes changed, so any frame may look different


class Document:
    """One thread edits it. Others read snapshots."""

    def __init__(self, store: Store, source: Source, read_only: bool) -> None:
        self.source = source
        self.history = History()
        self.listeners: list[Callable[[Change], None]] = []
        self._store, self._contents, self._read_only = store, store.contents, read_only
        contents = self._contents.copy()
        self._snapshot = Snapshot(source, store, contents, Layout(contents))

    @property
    def path(self) -> Path:
        return self._store.path

    @property
    def unsaved(self) -> bool:
        """Whether there is work that the disk refused."""
        return bool(self._store.unsaved)

    def save(self) -> None:
        """Try again after `NotSaved`."""
        self._store.save()

    def snapshot(self) -> Snapshot:
        return self._snapshot

    @property
    def undo_name(self) -> str | None:
        return self.history.done[-1].name if self.history.done else None

    @property
    def redo_name(self) -> str | None:
        return self.history.redoable[-1].name if self.history.redoable else None

    def undo(self) -> int | None:
        """Undo the last step, if there is one, and return the frame to show."""
        return self._restore(*self.history.undo(self._contents)) if self.history.done else None

    def redo(self) -> int | None:
        return self._restore(*self.history.redo(self._contents)) if self.history.redoable else None

    def _restore(self, step: Step, values: Mapping[Key, Any]) -> int | None:
        self._apply(values)
        frames = [frame for _, frame in values if frame is not None]
        return min(frames) if frames and step.frame not in frames else step.frame

    def _frame(self, index: int) -> int:
        if not 0 <= index < len(self.source):
            raise LabelPropError(f"There is no frame {index}: the source has frames 0 to {len(self.source) - 1}")
        return int(index)

    def _check_writable(self) -> None:
        if self._read_only:
            raise LabelPropError(f"{self.path} is not open for editing")

    def _edit(self, name: str, frame: int | None, values: Mapping[Key, Any]) -> None:
        """Make one undo step, unless nothing would change."""
        if changed := {key: value for key, value in values.items() if value != self._contents[key]}:
            self._extend(Step(name, frame), changed)

    def _extend(self, step: Step, values: Mapping[Key, Any], durable: bool = True) -> None:
        self._check_writable()
        self.history.remember(step, values, self._contents)
        self._apply(values, durable)

    def _apply(self, values: Mapping[Key, Any], durable: bool = True) -> None:
        self._check_writable()
        for key, value in values.items():
            self._contents[key] = self._store.unsaved[key] = value
        contents, old_layout = self._contents.copy(), self._snapshot.layout
        layout = old_layout if all(name in ("results", "reviewed") for name, _ in values) else Layout(contents)
        self._snapshot = Snapshot(self.source, self._store, contents, layout)
        change = Change(
            frozenset(frame for name, frame in values if frame is not None and name != "reviewed"),
            any(frame is None for _, frame in values) or layout.keyframes != old_layout.keyframes,
        )
        try:
            self._store.save(durable)
        finally:
            for listener in self.listeners:
                listener(change)
