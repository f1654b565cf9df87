"""What all edits share: one undo step, saved at once, and announced."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..media import Source
from ..runtime.errors import LabelPropError
from .activity import ActivityCounter
from .history import History, Step
from .layout import Layout
from .records import BY_FRAME, FrameRecord, Key, Role, frames_of
from .snapshot import Snapshot
from .store import Store
from .team.journal import journalled
from .team.lineage import with_lineage

_OUTSIDE_LAYOUT = ("results", "reviews", "proposals", "objects", "comments", "activity", "journal")
_EVIDENCE = ("paint", "drafts", "labeller")


@dataclass(frozen=True)
class Change:
    """The frames whose pixels an edit changed. Any frame's state may have changed too."""

    frames: frozenset[int]
    everything: bool  # the classes, the cuts or the set of keyframes changed, so any frame may look different
    of_paint: bool  # the paint, the drafts or the cuts changed, so results may have gone stale


class Document:
    """A project's records, with their history. One thread edits it, and others read its snapshots."""

    def __init__(self, store: Store, source: Source, read_only: bool) -> None:
        self.source = source
        self.history = History()
        self.listeners: list[Callable[[Change], None]] = []
        self.store, self.contents, self.read_only = store, store.contents, read_only
        self.author = self.why_read_only = ""
        self._activity = ActivityCounter()
        self._frame_records = self.contents.frames.copy()
        contents = self.contents.copy()
        self.snapshot = Snapshot(source, store, contents, Layout(contents))

    def undo(self) -> int | None:
        """Undo the last step, if there is one, and return the frame to show."""
        return self._restore(*self.history.undo(self.contents)) if self.history.done else None

    def redo(self) -> int | None:
        return self._restore(*self.history.redo(self.contents)) if self.history.redoable else None

    def _restore(self, step: Step, values: Mapping[Key, Any]) -> int | None:
        self._count_action()
        self.apply(values, outdates_results=step.outdates_results)
        frames = frames_of(values)
        return min(frames) if frames and step.frame not in frames else step.frame

    def _count_action(self) -> None:
        """It is saved with the action, and is no part of its undo step."""
        key, record = self._activity.count(self.author, self.contents)
        self.contents[key] = self.store.unsaved[key] = record

    def checked_frame(self, index: int) -> int:
        if not 0 <= index < len(self.source):
            raise LabelPropError(f"There is no frame {index}: the source has frames 0 to {len(self.source) - 1}")
        return int(index)

    def identify_frame(self, index: int) -> FrameRecord:
        """Which picture a frame shows. Any thread may ask, so that a later edit need not decode and hash it."""
        if index not in self._frame_records:
            self._frame_records[index] = FrameRecord.of(self.source, index)
        return self._frame_records[index]

    def check_writable(self) -> None:
        if self.read_only:
            reason = f": {self.why_read_only}" if self.why_read_only else ""
            raise LabelPropError(f"{self.store.path} is not open for editing{reason}")

    def edit(self, name: str, frame: int | None, values: Mapping[Key, Any], keeps_reviews: bool = False) -> None:
        """Make one undo step, unless nothing would change. A frame whose paint changes is no longer reviewed."""
        self.check_writable()
        if changed := {key: value for key, value in values.items() if value != self.contents[key]}:
            painted = [index for field, index in changed if field == "paint" and index in self.contents.reviews]
            kept: dict[Key, Any] = {("reviews", i): self.contents["reviews", i] for i in painted if keeps_reviews}
            self.extend(Step(name, frame), kept | changed)

    def _with_reviews(self, values: Mapping[Key, Any]) -> Mapping[Key, Any]:
        """Paint reopens a frame, unless the step says what becomes of its review or is a merge.

        A step that changes a review also takes in the frame's result, so that undo and redo bring them back together.
        """
        contents, new = self.contents, dict(values)
        is_merge = any(name == "journal" for name, _ in values)
        for name, index in values:
            if name == "paint" and index in contents.reviews and not is_merge:
                new.setdefault(("reviews", index), None)
        for index in [index for name, index in new if name == "reviews"]:
            if new["reviews", index] != contents["reviews", index]:
                new.setdefault(("results", index), contents["results", index])
                new.setdefault(("proposals", index), None)
        return new

    def extend(self, step: Step, values: Mapping[Key, Any], in_batch: bool = False) -> None:
        """Make changes that are undone with `step`, which may be an earlier one."""
        self.check_writable()
        values = with_lineage(self.contents, self._with_reviews(values))
        labelled = {frame for (name, frame), value in values.items() if value and name in BY_FRAME}
        outdates_results = step.outdates_results and not step.begun
        if not step.begun:
            self._count_action()
        for frame in {step.frame, *labelled}:
            if frame is not None and frame not in self.contents.frames:
                self.contents.frames[frame] = self.store.unsaved["frames", frame] = self.identify_frame(frame)
        self.history.remember(step, values, self.contents)
        self.apply(values, in_batch, outdates_results)

    def _reviews_sparse_paint(self, keys: Iterable[Key]) -> bool:
        """A review settles whether such paint is a keyframe."""
        painted = (self.contents["paint", index] for name, index in keys if name == "reviews")
        return any(paint and paint.role is Role.SPARSE for paint in painted)

    def apply(self, values: Mapping[Key, Any], in_batch: bool = False, outdates_results: bool = False) -> None:
        """Change records outside of history, save them and tell the listeners. With `in_batch`, saving may wait."""
        self.check_writable()
        values = journalled(self.snapshot, values)
        self.contents.update(values)
        self.store.unsaved.update(values)
        contents, old_layout = self.contents.copy(), self.snapshot.layout
        same_layout = all(name in _OUTSIDE_LAYOUT for name, _ in values) and not self._reviews_sparse_paint(values)
        layout = old_layout if same_layout else Layout(contents, old_layout)
        self.snapshot = Snapshot(self.source, self.store, contents, layout)
        other_objects = layout.object_classes != old_layout.object_classes
        change = Change(
            frozenset(frames_of(key for key in values if key[0] != "reviews")),
            any(frame is None for _, frame in values) or layout.keyframes != old_layout.keyframes or other_objects,
            any(name in _EVIDENCE for name, _ in values)
            or layout.cuts != old_layout.cuts
            or other_objects
            or outdates_results
            or layout.keyframes != old_layout.keyframes,
        )
        try:
            if in_batch:
                self.store.save_full_batch()
            else:
                self.store.save()
        finally:
            for listener in self.listeners:
                listener(change)
