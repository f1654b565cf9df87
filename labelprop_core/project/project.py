"""Opening and closing a project, and the one object through which it is edited."""

import os
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Self

from ..media import Source
from ..runtime.control import Control
from . import linking, location
from .class_edits import ClassEdits
from .clean_up import CleanUpRun
from .comment_edits import CommentEdits
from .cut_edits import CutEditing
from .document import Change, Document
from .draft_edits import DraftEdits
from .errors import NotSaved, ProjectInUse
from .import_edits import ImportEdits
from .paint_edits import PaintEdits
from .records import IDENTITY, LABELLER, SOURCE, Identity, Key, SourceRecord, recorded_paths
from .region_objects import RegionObjects
from .result_edits import ResultEdits
from .review_edits import ReviewEdits
from .snapshot import Snapshot
from .store import Store, create_file
from .track_edits import TrackEdits


def _open_store(path: Path, read_only: bool, or_view: bool) -> tuple[Store, str]:
    """The store, and the reason if it is read-only although that was not asked for."""
    if read_only or not or_view:
        return Store(path, read_only), ""
    if not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)):
        return Store(path, True), "the file or its folder is read-only"
    try:
        return Store(path, False), ""
    except ProjectInUse:
        return Store(path, True), "it is open in another LabelProp window"


class Project:
    """A labelled source in a file. Each edit is one undo step, and is saved before it returns.

    The edits are the methods of several parts, which share a `Document` and know nothing of each other.
    """

    def __init__(self, document: Document) -> None:
        self._document = document
        self.source, self.history, self.listeners = document.source, document.history, document.listeners
        self.undo, self.redo = document.undo, document.redo
        self.identify_frame = document.identify_frame
        self.notices: list[str] = []  # sentences for the annotator about what opening found

        classes = ClassEdits(document)
        self.add_class = classes.add_class
        self.add_classes = classes.add_classes
        self.rename_class = classes.rename_class
        self.recolour_class = classes.recolour_class
        self.set_class_has_objects = classes.set_class_has_objects
        self.lock_class = classes.lock_class
        self.lock_class_list = classes.lock_class_list
        self.hide_class = classes.hide_class
        self.merge_class = classes.merge_class
        self.delete_class = classes.delete_class

        paint = PaintEdits(document)
        self.takes_touch_ups = paint.takes_touch_ups
        self.paint = paint.paint
        self.paint_labels = paint.paint_labels
        self.replace_object = paint.replace_object
        self.take_back = paint.take_back
        self.scribble = paint.scribble
        self.fill = paint.fill
        self.set_keyframe = paint.set_keyframe
        self.accept = paint.accept
        self.delete_keyframe = paint.delete_keyframe
        self.copy_keyframe = paint.copy_keyframe
        self.make_touch_up = paint.make_touch_up
        self.make_keyframe = paint.make_keyframe
        self.has_paint_for_changed_pictures = paint.has_paint_for_changed_pictures
        self.keep_paint_on_changed_pictures = paint.keep_paint_on_changed_pictures

        imports = ImportEdits(document)
        self.prepare_keyframes = imports.prepare_keyframes
        self.import_keyframes = imports.import_keyframes
        self.prepare_import = imports.prepare_import
        self.import_work = imports.import_work

        regions = RegionObjects(document)
        self.prepare_objects = regions.prepare_objects
        self.make_objects = regions.make_objects

        tracks = TrackEdits(document)
        self.new_object_number = tracks.new_object_number
        self.name_object = tracks.name_object
        self.hide_object = tracks.hide_object
        self.lock_object = tracks.lock_object
        self.confirm_objects = tracks.confirm_objects
        self.change_object_class = tracks.change_object_class
        self.delete_object = tracks.delete_object
        self.merge_objects = tracks.merge_objects
        self.split_object = tracks.split_object
        self.swap_objects = tracks.swap_objects

        results = ResultEdits(document)
        self.fill_between = results.fill_between
        self.advance = results.advance
        self.propagate = results.propagate
        self.refresh_stale = results.refresh_stale
        self.update = results.update
        self.clean_up = partial(CleanUpRun, document)
        self.deliver = results.deliver
        self.finish = results.finish

        cuts = CutEditing(document)
        self.set_found_cuts = cuts.set_found_cuts
        self.add_cut = cuts.add_cut
        self.remove_cut = cuts.remove_cut

        reviews = ReviewEdits(document)
        self.set_reviewed = reviews.set_reviewed
        self.send_back = reviews.send_back
        self.prepare_proposals = reviews.prepare_proposals
        self.take_proposals = reviews.take_proposals
        self.leave_proposals = reviews.leave_proposals

        drafts = DraftEdits(document)
        self.prepare_drafts = drafts.prepare_drafts
        self.add_drafts = drafts.add_drafts
        self.clear_drafts = drafts.clear_drafts
        self.set_labeller = drafts.set_labeller
        self.remove_labeller = drafts.remove_labeller

        comments = CommentEdits(document)
        self.add_comment = comments.add_comment
        self.reply = comments.reply
        self.resolve_comment = comments.resolve_comment
        self.delete_comment = comments.delete_comment

    @classmethod
    def for_source(
        cls, source: Source, fresh: bool = False, control: Control | None = None, or_view: bool = False
    ) -> Self:
        """The source's earlier project, or a new one in the user's data folder.

        Raises `ProjectMissing` if the earlier one is gone. With `fresh`, it is always a new one, and the
        earlier one stays as it is.
        """
        path = None if fresh else location.find_project(source)
        if path:
            return cls.open(path, source, or_view=or_view, control=control)
        return cls.create(location.unused_path(source), source)

    @classmethod
    def create(cls, path: str | PathLike[str], source: Source) -> Self:
        path = Path(path).resolve()
        create_file(path, {SOURCE: SourceRecord.of(source, path), IDENTITY: Identity()})
        return cls.open(path, source)

    @classmethod
    def open(
        cls,
        path: str | PathLike[str],
        source: Source | None = None,
        *,
        accept_change: bool = False,
        read_only: bool = False,
        or_view: bool = False,
        control: Control | None = None,
    ) -> Self:
        """Open a project, relinking it if `source` is given. Once open, it owns the source and closes it.

        Labels follow their pictures when frames were added, deleted, renamed or reordered. `accept_change` also keeps
        them where a picture has changed in place; results there are then stale.
        `read_only` changes nothing on disk, and works while a window has the project open. With `or_view`, a
        project that is open elsewhere or cannot be written is opened so, and a notice says why.
        """
        path, control = Path(path).resolve(), control or Control()
        with ExitStack() as on_failure:
            store, why_read_only = _open_store(path, read_only, or_view)
            read_only |= bool(why_read_only)
            on_failure.callback(store.close, tidy=False)
            old = store.contents
            if source is None:
                source = on_failure.enter_context(linking.open_recorded_source(old.source, path, control))
            store.contents = linking.linked(store, source, accept_change, control)
            if not read_only:
                linking.record_frames(store.contents, source, control)
                store.unsaved.update(old.changes_to(store.contents))
                with suppress(NotSaved):  # the first edit says so
                    store.save()
            project = cls(Document(store, source, read_only))
            if why_read_only:
                project._document.why_read_only = why_read_only
                project.notices.append(f"{path.name} is open for viewing only: {why_read_only}.")
            project.notices += linking.describe_changes(old, store.contents)
            project._compare_with_last_used()
            for sentence in project.notices:
                control.notice(sentence)
            on_failure.pop_all()
        return project

    def _compare_with_last_used(self) -> None:
        """A look at an earlier copy must not make it the one that the source opens. Editing it does."""
        if later := location.later_copy(self.source, self.path, self._document.contents.identity):
            if location.are_for_the_same_part(later, self.path):
                self.notices.append(f"You last worked on another copy of this project: {later}")
            edited = False

            def remember_once_edited(_: Change) -> None:
                nonlocal edited
                if self.history.done and not edited:
                    edited = True
                    self._remember()

            self.listeners.append(remember_once_edited)
        elif not self._document.read_only:
            self._remember()

    def _remember(self) -> None:
        location.remember(self.source, self.path, self._document.contents.identity)

    @property
    def document(self) -> Document:
        """For splitting and merging, which work on the records themselves."""
        return self._document

    @property
    def path(self) -> Path:
        return self._document.store.path

    @property
    def author(self) -> str:
        """The name under which paint, reviews and comments are recorded from now on. It is not saved."""
        return self._document.author

    @author.setter
    def author(self, name: str) -> None:
        self._document.author = " ".join(name.encode(errors="replace").decode().split())

    @property
    def read_only(self) -> bool:
        return self._document.read_only

    @property
    def unsaved(self) -> bool:
        """Whether there is work that the disk refused."""
        return self._document.store.refused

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
        path, identity = Path(path).resolve(), Identity(self._document.contents.identity.project)
        records: dict[Key, Any] = {SOURCE: SourceRecord.of(self.source, path), IDENTITY: identity}
        if (labeller := self._document.contents.labeller) and (places := labeller.places(self.path)):
            whole, relative = recorded_paths(places[0], path)
            records[LABELLER] = replace(labeller, path=whole, relative_path=relative)
        self._document.store.move_to(path, records)
        self._remember()

    def close(self) -> None:
        """Close the file and the source. Work that is `unsaved` gets a last try, and is otherwise lost."""
        if (self.unsaved or self._document.store.unsaved) and not self._document.read_only:
            with suppress(NotSaved):
                self.save()
        self._document.read_only = True
        self._document.store.close()
        self.source.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
