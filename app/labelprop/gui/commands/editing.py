"""Edits to whole frames, undo, and the choices that have keys."""

from collections.abc import Callable

from ..session import Session
from ..tools.toolbox import Toolbox

MAX_BRUSH = 500


class Editing:
    def __init__(self, session: Session, toolbox: Toolbox) -> None:
        self._session, self._toolbox = session, toolbox
        self._copied: tuple[str, int] | None = None

    def can_undo(self) -> bool:
        session = self._session
        return self._toolbox.tool.is_under_way or session.jobs.busy("selection") or bool(session.project.undo_name)

    def undo(self) -> None:
        if not self._toolbox.step_back():
            self._travel(self._session.project.undo)

    def redo(self) -> None:
        self._travel(self._session.project.redo)

    def delete_paint(self) -> None:
        self._session.project.delete_keyframe(self._session.index)
        self._session.tell(f"The paint of frame {self._session.index} is deleted. Undo brings it back.")

    def accept(self) -> None:
        self._session.wait_for_strokes()
        self._session.project.accept(self._session.index)

    def copy_keyframe(self) -> None:
        self._copied = self._session.project.source.fingerprint, self._session.index
        self._session.tell(f"Keyframe {self._session.index} is copied. Go to another frame, and paste it there.")

    def copied(self) -> int | None:
        """The keyframe that can be pasted here."""
        if self._copied is None:
            return None
        session, (fingerprint, index) = self._session, self._copied
        usable = fingerprint == session.project.source.fingerprint and session.snapshot.is_keyframe(index)
        return index if usable and index != session.index else None

    def paste_keyframe(self) -> None:
        if (copied := self.copied()) is not None:
            self._session.project.copy_keyframe(copied, self._session.index)

    def toggle_cut(self) -> None:
        project, index = self._session.project, self._session.index
        (project.remove_cut if index in project.snapshot().cuts else project.add_cut)(index)

    def toggle_reviewed(self) -> None:
        session = self._session
        frames = session.selection or [session.index]
        session.project.set_reviewed(frames, not session.snapshot.reviewed.issuperset(frames))

    def resize_brush(self, direction: int) -> None:
        size = self._session.choices.size
        step = max(1, round(size * (0.25 if direction > 0 else 0.2)))
        self._session.choose(size=max(1, min(size + direction * step, MAX_BRUSH)))

    def cycle_class(self, direction: int) -> None:
        ids, current = [each.id for each in self._session.listed_classes()], self._session.choices.class_id
        if ids:
            self._session.choose(class_id=ids[(ids.index(current) + direction) % len(ids) if current in ids else 0])

    def choose_last_class(self) -> None:
        session = self._session
        if others := [class_id for class_id in session.recent_classes if class_id != session.choices.class_id]:
            session.choose(class_id=others[0])

    def _travel(self, through_history: Callable[[], int | None]) -> None:
        self._toolbox.finish()
        self._session.jobs.wait_for("selection")  # it is the latest edit
        self._session.set_playing(False)
        if (index := through_history()) is not None:
            self._session.go_to(index)
