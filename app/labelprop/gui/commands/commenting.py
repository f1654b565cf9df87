"""Writing comments, and going from one to the next."""

from dataclasses import dataclass

from PySide6.QtCore import QObject, QRectF, Signal

from labelprop_core.project import Comment

from ..session import Session
from ..words import frame_range

Place = tuple[int, int]  # (row, column)


@dataclass(frozen=True)
class Pin:
    """What a new comment is on. `frames` is a range to send back."""

    title: str
    index: int
    place: Place | None = None
    object_number: int = 0
    frames: range | None = None


class Commenting(QObject):
    changed = Signal()  # which comment is chosen
    visited = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._chosen: int | None = None

    @property
    def chosen(self) -> Comment | None:
        return self._session.snapshot.contents.comments.get(self._chosen or 0) if self._session.is_open else None

    def pins_at(self, place: Place) -> list[Pin]:
        """What a comment that is made at this pixel of the frame in view can be on."""
        session, frame = self._session, self._session.frames.now()
        numbers = (0 if frame.objects is None else int(frame.objects[place])), session.choices.number
        tracks = [session.snapshot.tracks[n] for n in dict.fromkeys(numbers) if n in session.snapshot.tracks]
        return [
            Pin(f"This place on frame {frame.index}", frame.index, place),
            *(Pin(session.track_name(track), frame.index, object_number=track.number) for track in tracks),
            Pin(f"All of frame {frame.index}", frame.index),
        ]

    def pin_to_send_back(self) -> Pin:
        frames = self._session.selection or range(self._session.index, self._session.index + 1)
        return Pin(frame_range(frames).capitalize(), frames.start, frames=frames)

    def add(self, pin: Pin, text: str) -> None:
        project = self._session.project
        if pin.frames:
            comment = project.send_back(pin.frames, text)
        else:
            comment = project.add_comment(pin.index, text, pin.place, pin.object_number)
        self._choose(comment)

    def go_to_next(self) -> None:
        session = self._session
        if comment := session.snapshot.next_open_comment(session.index, self._chosen):
            self.visit(comment)
        else:
            session.tell("No comment is open.")

    def visit(self, comment: Comment) -> None:
        session = self._session
        session.set_playing(False)
        session.go_to(comment.frame)
        session.pointed_at.emit(QRectF())
        session.choose_object(comment.object_number)
        self._choose(comment)

    def reply(self, text: str) -> None:
        if comment := self.chosen:
            self._session.project.reply(comment.id, text)

    def toggle_resolved(self) -> None:
        if comment := self.chosen:
            self._session.project.resolve_comment(comment.id, not comment.is_resolved)

    def delete(self) -> None:
        if comment := self.chosen:
            self._session.project.delete_comment(comment.id)
            self._session.tell("The comment is deleted. Undo brings it back.")

    def _choose(self, comment: Comment) -> None:
        self._chosen = comment.id
        self.changed.emit()
        self.visited.emit()
