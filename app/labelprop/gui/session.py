"""The window's state: the open project, the place in it, and the annotator's choices. It holds no widget."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QRectF, QUrl, Signal
from PySide6.QtGui import QDesktopServices

from labelprop_core.labels.arrays import VOID, ids_in
from labelprop_core.labels.classes import LabelClass
from labelprop_core.media import SourceOverwritten
from labelprop_core.motion import Footage
from labelprop_core.project import Change, NotSaved, Project, Snapshot, Track
from labelprop_core.runtime.errors import LabelPropError

from .choices import Choices, ClassFilter
from .class_keys import ClassKeys
from .frames import Frame, FrameReader
from .jobs import Jobs
from .keymap import Keymap
from .log import log_file
from .notices import Notice, ObjectRequest
from .overlays import VOID_CLASS, Look, Overlay
from .settings import Settings

_RECENT_CLASSES = 8


class Session(QObject):
    opened = Signal()  # another project, or none
    edited = Signal()
    paint_changed = Signal()  # or the cuts, so results may have gone stale
    leaving = Signal()  # the frame is about to change, so unfinished paint must be put down now
    moved = Signal()  # the frame's number, the selection or playback
    shown_changed = Signal()
    chosen = Signal()  # the choices or the look
    told = Signal(Notice)
    not_saved = Signal(str)
    source_overwritten = Signal(str)
    pointed_at = Signal(QRectF)  # a part of the picture that the canvas should zoom to; an empty one is the whole

    footage: Footage
    frames: FrameReader

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.settings = Settings()
        self.keys = Keymap(self.settings, self)
        self.class_keys = ClassKeys(self.keys, self.settings, self)
        self.recent_classes: list[int] = []  # those that were painted, the latest first
        self.jobs = Jobs(self)
        self.jobs.failed.connect(self._on_failed)
        self.choices = Choices()
        self.look = Look()
        self.selection: range | None = None
        self.playing = False
        self.request: ObjectRequest | None = None
        self._project: Project | None = None
        self._has_classes = False
        self._problems_told: set[str] = set()

    @property
    def is_open(self) -> bool:
        return self._project is not None

    @property
    def project(self) -> Project:
        assert self._project is not None
        return self._project

    @property
    def can_edit(self) -> bool:
        """False while no project is open, or one is open for viewing only."""
        return self.is_open and not self.project.read_only

    @property
    def snapshot(self) -> Snapshot:
        return self.project.snapshot()

    @property
    def source_path(self) -> Path:
        """What the project is named after."""
        return self.project.source.path or self.project.path

    @property
    def length(self) -> int:
        return len(self.project.source)

    @property
    def index(self) -> int:
        return self.frames.index

    @property
    def shown(self) -> Frame | None:
        return self.frames.shown if self.is_open else None

    def class_name(self, class_id: int) -> str:
        return self.label_class(class_id).name

    def label_class(self, class_id: int) -> LabelClass:
        return next((each for each in self.snapshot.classes if each.id == class_id), VOID_CLASS)

    def listed_classes(self) -> list[LabelClass]:
        """Those that the class filter lets through, and the current one."""
        classes, chosen = self.snapshot.classes, self.choices.class_filter
        if chosen is None:
            return list(classes)
        on_frame = ids_in(self.shown.labels).tolist() if self.shown and chosen is ClassFilter.ON_FRAME else []
        ids = {self.choices.class_id, *(self.recent_classes if chosen is ClassFilter.RECENT else on_frame)}
        return [each for each in classes if each.id in ids]

    def note_painted(self, class_id: int) -> None:
        if class_id != VOID:
            self.recent_classes = list(dict.fromkeys([class_id, *self.recent_classes]))[:_RECENT_CLASSES]

    @property
    def offers_objects(self) -> bool:
        """Whether the window shows anything about objects."""
        return self.is_open and any(each.has_objects for each in self.snapshot.classes)

    @property
    def track(self) -> Track | None:
        """The chosen object's, unless it is still to be painted."""
        return self.snapshot.tracks.get(self.choices.number) if self.is_open and self.choices.number > 0 else None

    @property
    def number_to_paint(self) -> int:
        return self.project.new_object_number() if self.choices.number < 0 else self.choices.number

    def object_name(self, number: int) -> str:
        track = self.snapshot.tracks.get(number)
        return self.track_name(track) if track else f"object {number}"

    def track_name(self, track: Track) -> str:
        class_name = self.class_name(track.class_id)
        name = f"new {class_name}" if track.is_found else f"{class_name} {track.number}"
        return f"{name}: {track.name}" if track.name else name

    def choose_object(self, number: int) -> None:
        if track := self.snapshot.tracks.get(number):
            self.choose(class_id=track.class_id, number=number)

    def click_object(self, number: int) -> None:
        """Choose it, or hand it to the command that waits for one."""
        if request := self.request:
            self.drop_request()
            request.then(number)
        else:
            self.choose_object(number)

    def ask_for_object(self, prompt: str, then: Callable[[int], object]) -> None:
        self.request = ObjectRequest(f"{prompt}, in the picture or the list. Esc cancels.", then)
        self.tell(self.request.prompt)

    def drop_request(self) -> bool:
        """Returns whether there was one."""
        request, self.request = self.request, None
        if request:
            self.chosen.emit()
        return request is not None

    def confirm(self, *numbers: int) -> list[int]:
        """Confirm found objects and return their new numbers. The chosen one stays chosen."""
        chosen, confirmed = self.choices.number, self.project.confirm_objects(*numbers)
        if chosen in numbers:
            self.choose_object(confirmed[numbers.index(chosen)])
        return confirmed

    def open(self, project: Project, index: int = 0) -> None:
        self.close()
        self._project, self.footage = project, Footage(project.source)
        self.frames = FrameReader(project, self.jobs, min(index, self.length - 1))
        self.frames.shown_changed.connect(self._on_shown)
        project.listeners.append(self._on_change)
        classes, side = self.snapshot.classes, max(project.source.size)
        self._has_classes = bool(classes)
        self.class_keys.follow(self.snapshot)
        self.choices = replace(
            self.choices,
            class_id=min(classes, key=lambda each: each.id in self.snapshot.locked).id if classes else VOID,
            number=0,
            class_filter=None,
            size=max(2, side // 80),
            spacing=max(8, side // 36),
        )
        if not self.snapshot.object_classes and self.look.overlay is Overlay.OBJECTS:
            self.look = replace(self.look, overlay=Overlay.LABELS)
        self._ask_for(self.index)
        self._announce()

    def close(self) -> None:
        if self.is_open:
            self.leaving.emit()
        self.jobs.shut_down()
        if self._project is not None:
            project, self._project = self._project, None
            self.selection, self.playing, self.request = None, False, None
            self._problems_told.clear()
            self.recent_classes = []
            self.class_keys.follow(None)
            self.frames.deleteLater()
            project.close()
            self._announce()

    def wait_for_strokes(self) -> None:
        """Let the latest strokes take effect, for a command that goes on from the frame as they leave it."""
        self.jobs.wait_for("selection", "touch-up", "scribbles")

    def go_to(self, index: int) -> None:
        index = max(0, min(index, self.length - 1))
        if index != self.index:
            self.leaving.emit()
            self._ask_for(index)
            self.moved.emit()

    def select(self, frames: range | None) -> None:
        self.selection = frames
        self.moved.emit()

    def set_playing(self, playing: bool) -> None:
        if playing != self.playing:
            self.playing = playing
            self._ask_for(self.index)
            self.moved.emit()

    def choose(self, **changes: Any) -> None:
        """Choosing a class alone chooses no object."""
        if "class_id" in changes:
            changes.setdefault("number", 0)
            self.request = None
        self.choices = replace(self.choices, **changes)
        self.chosen.emit()

    def set_look(self, **changes: Any) -> None:
        self.look = replace(self.look, **changes)
        if self.is_open:
            self._ask_for(self.index)
        self.chosen.emit()

    def tell(self, text: str, offers: Mapping[str, Callable[[], object]] | None = None) -> None:
        self.told.emit(Notice(text, offers or {}))

    def tell_of_folder(self, text: str, folder: Path, stays: bool = False) -> None:
        show = partial(QDesktopServices.openUrl, QUrl.fromLocalFile(folder))
        self.told.emit(Notice(text, {"Show the folder": show}, stays=stays))

    def warn(self, text: str, offers: Mapping[str, Callable[[], object]] | None = None) -> None:
        self.told.emit(Notice(text, offers or {}, is_problem=True, stays=True))

    def report(self, error: BaseException, stays: bool = True) -> None:
        """Show an error. One that the annotator cannot put right is logged too."""
        if isinstance(error, NotSaved):
            self.not_saved.emit(str(error))
        elif isinstance(error, SourceOverwritten) and self.is_open:
            self.source_overwritten.emit(str(error))
        elif isinstance(error, LabelPropError | OSError):
            self.told.emit(Notice(str(error), is_problem=True, stays=stays))
        else:
            logging.getLogger("labelprop").error("Unexpected error", exc_info=error)
            text = f"Something unexpected went wrong ({type(error).__name__}: {error}). Finished edits are kept."
            self.warn(f"{text} The details are in {log_file()}")

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Wraps whatever the annotator sets off, so that an error becomes a message."""
        try:
            yield
        except Exception as error:
            self.report(error, stays=False)

    def _ask_for(self, index: int) -> None:
        self.frames.ask_for(index, self.look.needs_probabilities, self.playing)

    def _announce(self) -> None:
        for signal in (self.opened, self.edited, self.moved, self.chosen, self.shown_changed):
            signal.emit()

    def _on_failed(self, error: Exception) -> None:
        self.report(error)

    def _on_shown(self) -> None:
        self.shown_changed.emit()
        unreadable = self.shown.problem if self.shown else None
        if isinstance(unreadable, SourceOverwritten):
            self.report(unreadable)
            return
        # Damage to a video comes to light as it is read.
        problems = [*self.project.source.problems, str(unreadable or "")]
        if news := [problem for problem in problems if problem and problem not in self._problems_told]:
            self._problems_told.update(news)
            self.report(LabelPropError(" ".join(news[:3])))

    def _on_change(self, change: Change) -> None:
        self.frames.notice(change)
        ids = [each.id for each in self.snapshot.classes]
        are_the_first, self._has_classes = ids and not self._has_classes, bool(ids)
        if are_the_first or self.choices.class_id not in (*ids, VOID):
            self.choose(class_id=ids[0] if ids else VOID)
        self.recent_classes = [class_id for class_id in self.recent_classes if class_id in ids]
        self.class_keys.follow(self.snapshot)
        self._follow_objects(change)
        self.edited.emit()
        if change.of_paint:
            self.paint_changed.emit()

    def _follow_objects(self, change: Change) -> None:
        """An edit or an undo may have removed the chosen object, or changed its class."""
        number, class_id = self.choices.number, self.choices.class_id
        if change.of_paint:
            self.drop_request()
        if number < 0:
            if not self.label_class(class_id).has_objects:
                self.choose(number=0)
        elif number and self.snapshot.layout.painted_objects.get(number) != class_id:
            if not (track := self.track):
                self.choose(number=0)
            elif track.class_id != class_id:
                self.choose_object(number)
        if self.look.overlay is Overlay.OBJECTS and not self.offers_objects:
            self.set_look(overlay=Overlay.LABELS)
