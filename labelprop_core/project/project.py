"""Opening and closing a project, and the one object through which it is edited."""

from contextlib import ExitStack, suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

from ..media import Source
from ..runtime.control import Control
from . import location
from .class_edits import ClassEdits
from .document import Document
from .errors import NotSaved
from .linking import check_source, open_recorded_source
from .mark_edits import MarkEdits
from .paint_edits import PaintEdits
from .records import FOUND_CUTS, NO_LONGER_VALID, SOURCE, FoundCuts, Key, SourceRecord
from .result_edits import ResultEdits
from .snapshot import Snapshot
from .store import Store, create_file


class Project:
    """A labelled source in a file. Each edit is one undo step, and is saved before it returns.

    The edits are the methods of four parts, which share a `Document` and know nothing of each other.
    """

    def __init__(self, document: Document) -> None:
        self._document = document
        self.source, self.history, self.listeners = document.source, document.history, document.listeners
        self.undo, self.redo = document.undo, document.redo

        classes = ClassEdits(document)
        self.add_class = classes.add_class
        self.add_classes = classes.add_classes
        self.rename_class = classes.rename_class
        self.recolour_class = classes.recolour_class
        self.lock_class = classes.lock_class
        self.hide_class = classes.hide_class
        self.merge_class = classes.merge_class
        self.delete_class = classes.delete_class

        paint = PaintEdits(document)
        self.takes_touch_ups = paint.takes_touch_ups
        self.paint = paint.paint
        self.take_back = paint.take_back
        self.scribble = paint.scribble
        self.fill = paint.fill
        self.set_keyframe = paint.set_keyframe
        self.accept = paint.accept
        self.delete_keyframe = paint.delete_keyframe
        self.copy_keyframe = paint.copy_keyframe
        self.make_touch_up = paint.make_touch_up
        self.make_keyframe = paint.make_keyframe
        self.prepare_keyframes = paint.prepare_keyframes
        self.import_keyframes = paint.import_keyframes

        results = ResultEdits(document)
        self.fill_between = results.fill_between
        self.advance = results.advance
        self.propagate = results.propagate
        self.refresh_stale = results.refresh_stale
        self.deliver = results.deliver
        self.finish = results.finish

        marks = MarkEdits(document)
        self.set_found_cuts = marks.set_found_cuts
        self.add_cut = marks.add_cut
        self.remove_cut = marks.remove_cut
        self.set_reviewed = marks.set_reviewed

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
            project = cls(Document(store, source, read_only))
            if not read_only:
                store.start_writing()
                project._link()
            on_failure.pop_all()
        return project

    def _link(self) -> None:
        old, new = self._document.contents.source, SourceRecord.of(self.source, self.path)
        values: dict[Key, Any] = {SOURCE: new}
        if new.fingerprint != old.fingerprint:
            values[FOUND_CUTS] = FoundCuts()
            for index, result in self._document.contents.results.items():
                values["results", index] = replace(result, basis=NO_LONGER_VALID)
        if new != old:
            with suppress(NotSaved):  # the first edit says so
                self._document.apply(values)
        location.remember(self.source, self.path)

    @property
    def path(self) -> Path:
        return self._document.store.path

    @property
    def unsaved(self) -> bool:
        """Whether there is work that the disk refused."""
        return bool(self._document.store.unsaved)

    @property
    def undo_name(self) -> str | None:
        return self.history.done[-1].name if self.history.done else None

    @property
    def redo_name(self) -> str | None:
        return self.history.redoable[-1].name if self.history.redoable else None

    def snapshot(self) -> Snapshot:
        """The project as it is now. Later edits do not change it, and any thread may read it."""
        return self._document.snapshot

    def save(self) -> None:
        """Try again after `NotSaved`."""
        self._document.store.save()

    def save_as(self, path: str | PathLike[str]) -> None:
        """Go on in a new file, with any work that could not be saved. Undo and running jobs carry on."""
        self._document.check_writable()
        self._document.store.move_to(Path(path).resolve())
        self._link()

    def close(self) -> None:
        """Close the file and the source. Work that is `unsaved` gets a last try, and is otherwise lost."""
        if self.unsaved and not self._document.read_only:
            with suppress(NotSaved):
                self.save()
        self._document.read_only = True
        self._document.store.close()
        self.source.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
