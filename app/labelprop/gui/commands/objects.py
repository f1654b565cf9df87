"""Starting, choosing and visiting objects, and editing their tracks."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QInputDialog, QWidget

from labelprop_core.project import Track
from labelprop_core.project.region_objects import NumberedRegions
from labelprop_core.runtime.errors import LabelPropError

from ..overlays import Overlay
from ..painting import Painting
from ..session import Session
from ..words import counted


class ObjectCommands:
    def __init__(self, session: Session, painting: Painting, window: QWidget) -> None:
        self._session, self._painting, self._window = session, painting, window

    def _chosen(self) -> Track:
        self._session.wait_for_strokes()
        if not (track := self._session.track):
            advice = self._session.keys.spelt("Click one in the list, or with {ctrl} in the picture.")
            raise LabelPropError(f"No object is chosen. {advice}")
        return track

    def _show_first_objects(self) -> None:
        session = self._session
        if not session.snapshot.object_classes and session.look.overlay is Overlay.LABELS:
            session.set_look(overlay=Overlay.OBJECTS)

    def toggle_class_has_objects(self) -> None:
        session = self._session
        current = session.label_class(session.choices.class_id)
        session.project.set_class_has_objects(current.id, not current.has_objects)
        if not current.has_objects:
            advice = session.keys.spelt("Press {new_object} before you paint each one.")
            session.tell(f"“{current.name}” now has objects. {advice}")

    def start(self) -> None:
        self._session.project.new_object_number()  # it says so if there is none left
        self._show_first_objects()
        self._painting.start_object()

    def cycle(self, direction: int) -> None:
        session = self._session
        numbers, current = session.snapshot.tracks.numbers, session.choices.number
        if numbers:
            session.choose_object(
                numbers[(numbers.index(current) + direction) % len(numbers) if current in numbers else 0]
            )

    def visit(self, frame_of: Callable[[Track], int]) -> None:
        self._session.set_playing(False)
        self._session.go_to(int(frame_of(self._chosen())))

    def confirm(self) -> None:
        self._session.confirm(self._chosen().number)

    def confirm_all(self) -> None:
        found = self._session.snapshot.tracks.found
        self._session.confirm(*found)
        self._session.tell(f"Confirmed {counted(len(found), 'new object')}.")

    def toggle_hidden(self, track: Track | None = None) -> None:
        track = track or self._chosen()
        self._session.project.hide_object(track.number, not track.hidden)

    def toggle_locked(self, track: Track | None = None) -> None:
        track = track or self._chosen()
        self._session.project.lock_object(track.number, not track.locked)

    def change_class(self) -> None:
        session, track = self._session, self._chosen()
        others = sorted(
            (c for c in session.snapshot.classes if c.id != track.class_id), key=lambda c: not c.has_objects
        )
        ids = {each.name: each.id for each in others}
        name, accepted = QInputDialog.getItem(
            self._window, "Change the object's class", "On every frame it becomes", list(ids), editable=False
        )
        if accepted and name in ids:
            session.choose_object(session.project.change_object_class(track.number, ids[name]))

    def delete(self) -> None:
        session, number = self._session, self._chosen().number
        name = session.object_name(number)
        session.project.delete_object(number)
        session.tell(f"“{name}” is deleted, and its pixels are void on every frame. Undo brings it back.")

    def split(self) -> None:
        session = self._session
        session.choose_object(new := session.project.split_object(self._chosen().number, session.index))
        session.tell(f"From frame {session.index} on, it is “{session.object_name(new)}”.")

    def merge(self) -> None:
        session, number = self._session, self._chosen().number

        def merge_with(other: int) -> None:
            gone, kept = max(number, other), min(number, other)  # so a painted object outlasts a found one
            session.choose_object(whole := session.project.merge_objects(gone, kept))
            session.tell(f"Both are now “{session.object_name(whole)}”.")

        session.ask_for_object(f"Click the object that is the same as “{session.object_name(number)}”", merge_with)

    def swap(self) -> None:
        session, number, index = self._session, self._chosen().number, self._session.index

        def swap_with(other: int) -> None:
            session.choose_object(session.project.swap_objects(number, other, index))
            session.tell(f"The two are swapped from frame {index} on.")

        session.ask_for_object(f"Click the object to swap with “{session.object_name(number)}”", swap_with)

    def make_from_regions(self) -> None:
        session, project = self._session, self._session.project
        session.wait_for_strokes()

        def done(prepared: NumberedRegions) -> None:
            self._show_first_objects()
            count = project.make_objects(prepared)
            session.tell(
                f"The regions of “{session.class_name(prepared.class_id)}” made {counted(count, 'new object')}."
            )

        work = partial(project.prepare_objects, session.choices.class_id)
        session.jobs.start("objects", work, done, title="Matching regions between frames")
