"""Opening and closing a project, propagating in it, and its marks on the timeline."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

from ..formats.labelling import FrameState
from ..media import Source
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from . import location, planning
from .errors import NotSaved
from .history import Step
from .jobs import Correction, Delivery, Run
from .linking import check_source, open_recorded_source
from .paint_edits import PaintEdits
from .records import CUT_EDITS, FOUND_CUTS, NO_LONGER_VALID, SOURCE, CutEdits, FoundCuts, Key, SourceRecord
from .store import Store, create_file


class Project(PaintEdits):
    """A labelled source in a file. Each edit is one undo step, and is saved before it returns."""

    @classmethod
    def for_source(cls, source: Source, fresh: bool = False) -> Self:
        """The source's earlier project, or a new one in the user's data folder."""
        path = None if fresh else location.find_project(source)
        return cls.open(path, source) if path else cls.create(location.unused_path(source), source)

    @classmethod
    def create(cls, path: str | PathLike[str], source: Source) -> Self:
        path = Path(path).resolve()
        create_file(path, {SOURCE: SourceRecord.of(source, path)})
        return cls.open(path, source)

    @classmethod
    def open(
        cls,
        path: str | PathLike[str],
        source: Source | None = None,
        *,
        accept_change: bool = False,
        read_only: bool = False,
        control: Control | None = None,
    ) -> Self:
        """Open a project, relinking it if `source` is given. Once open, it owns the source and closes it.

        `accept_change` takes other pictures of the same size and number; every result is then stale.
        `read_only` works while a window has the project open.
        """
        path = Path(path).resolve()
        with ExitStack() as on_failure:
            store = Store(path, read_only)
            on_failure.callback(store.close)
            if source is None:
                source = on_failure.enter_context(open_recorded_source(store.contents.source, path, control))
            check_source(store.contents.source, source, path, accept_change and not read_only)
            project = cls(store, source, read_only)
            if not read_only:
                store.start_writing()
                project._link()
            on_failure.pop_all()
        return project

    def _link(self) -> None:
        old, new = self._contents.source, SourceRecord.of(self.source, self.path)
        values: dict[Key, Any] = {SOURCE: new}
        if new.fingerprint != old.fingerprint:
            values[FOUND_CUTS] = FoundCuts()
            for index, result in self._contents.results.items():
                values["results", index] = replace(result, basis=NO_LONGER_VALID)
        if new != old:
            with suppress(NotSaved):  # the first edit says so
                self._apply(values)
        location.remember(self.source, self.path)

    def save_as(self, path: str | PathLike[str]) -> None:
        """Go on in a new file, with any work that could not be saved. Undo and running jobs carry on."""
        self._check_writable()
        self._store.move_to(Path(path).resolve())
        self._link()

    def close(self) -> None:
        """Close the file and the source. Work that is `unsaved` gets a last try, and is otherwise lost."""
        if self.unsaved and not self._read_only:
            with suppress(NotSaved):
                self.save()
        self._read_only = True
        self._store.close()
        self.source.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Propagating

    def fill_between(self, index: int) -> Run:
        """Plan the whole span around a frame, or the spans beside a keyframe."""
        return self._start(planning.plan_between(self._snapshot, self._frame(index)))

    def advance(self, index: int, count: int = 5) -> Run:
        """Plan the group after a frame, or before it if `count` is negative. It stops at a keyframe or a cut."""
        return self._start(*planning.plan_advance(self._snapshot, self._frame(index), count))

    def propagate(self, frames: range | None = None, redo: bool = False) -> Run:
        """Plan a range or the whole video: the frames that are stale or unlabelled, or with `redo` all of them."""
        frames = (
            range(len(self.source))
            if frames is None
            else range(max(frames.start, 0), min(frames.stop, len(self.source)))
        )
        if not self._snapshot.keyframes:
            raise LabelPropError("There is no keyframe to propagate from. Paint one first.")
        return self._start(planning.plan_range(self._snapshot, frames, redo))

    def refresh_stale(self) -> Run:
        stale = planning.frames_in_state(self._snapshot, range(len(self.source)), FrameState.STALE)
        return self._start(planning.plan_frames(self._snapshot, stale, redo=False))

    def _start(self, pieces: Sequence[planning.Piece], end: int | None = None) -> Run:
        work = [piece for piece in pieces if piece.span.anchors and piece.wanted]
        # Frames of a shot without a keyframe go back to being unlabelled.
        orphans = [i for piece in pieces if not piece.span.anchors for i in piece.wanted if i in self._contents.results]
        step = Step("Propagate", None)
        run = Run(self._store, self._snapshot, step, work, end)
        if orphans:
            self._extend(step, {(name, index): None for index in orphans for name in ("results", "reviewed")})
        return run

    def deliver(self, delivery: Delivery) -> bool:
        """Store a worker's result, unless edits have overtaken it. New labels need reviewing again."""
        job, index = delivery.job, delivery.index
        if self._read_only or not job.active or not (result := job.admit(delivery, self._snapshot)):
            return False
        values: dict[Key, Any] = {("results", index): result}
        if index in self._contents.reviewed and not (isinstance(job, Correction) and job.index == index):
            values["reviewed", index] = None
        self._extend(job.step, values, durable=False)
        return True

    def finish(self, run: Run) -> None:
        """End a run, whether it was completed, cancelled or failed. What it delivered stays."""
        run.finished = True

    # Marks on the timeline

    def set_found_cuts(self, cuts: Iterable[int], within: range | None = None) -> None:
        """Store what a search of the whole source found, or of some frames. It is no undo step.

        The annotator's own additions and removals outrank it.
        """
        old, searched = self._contents.found_cuts, range(len(self.source)) if within is None else within
        kept = {cut for cut in old.frames if cut not in searched}
        found = frozenset(map(self._frame, cuts)) - {0}
        self._apply({FOUND_CUTS: FoundCuts(found | kept, old.complete or within is None)})

    def add_cut(self, index: int) -> None:
        """Make this frame the first of a new shot."""
        index, edits = self._frame(index), self._contents.cut_edits
        if index == 0:
            raise LabelPropError("A cut goes before a frame, and nothing comes before the first")
        if index not in self._snapshot.cuts:
            self._edit("Add cut", index, {CUT_EDITS: CutEdits(edits.added | {index}, edits.removed - {index})})

    def remove_cut(self, index: int) -> None:
        index, edits = self._frame(index), self._contents.cut_edits
        if index in self._snapshot.cuts:
            self._edit("Remove cut", index, {CUT_EDITS: CutEdits(edits.added - {index}, edits.removed | {index})})

    def set_reviewed(self, frames: Iterable[int], reviewed: bool = True) -> None:
        values: dict[Key, Any] = {("reviewed", self._frame(index)): reviewed or None for index in frames}
        self._edit("Mark as reviewed" if reviewed else "Unmark as reviewed", None, values)
