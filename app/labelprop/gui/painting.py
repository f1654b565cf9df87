"""What the tools share: showing paint before it is put down, putting it down, and following up a touch-up."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np
from PySide6.QtCore import QObject, Signal

from labelprop_core.labels.arrays import UNTOUCHED, VOID, Array, Labels, Strokes
from labelprop_core.paint import Region, paintable
from labelprop_core.project import Correction, Delivery
from labelprop_core.project.quick_fill import can_fill, quick_fill
from labelprop_core.runtime.control import Control

from .labellers import draft_of
from .overlays import Draft
from .session import Session

Box: TypeAlias = tuple[slice, slice]


@dataclass(frozen=True)
class Ink:
    """What a tool paints with, and how."""

    class_id: int
    number: int = 0  # as in `Choices`
    only_void: bool = False
    replaces: bool = False  # the paint is all that the frame shows of the object


class Painting(QObject):
    changed = Signal(object)  # the Box to draw again, or None for the whole picture
    corrected = Signal(object)  # a Correction that has taken effect on its own frame

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self.draft: Draft | None = None
        self.regions: Array | None = None
        self._started: dict[int, int] = {}  # the numbers that new objects got, or 0, by their negative stand-ins

    def start_object(self) -> None:
        """It gets its number when it is painted, which may be after a model's slow answer for an earlier one."""
        self._started[stand_in := -1 - len(self._started)] = 0
        self.session.choose(number=stand_in)

    def show(self, draft: Draft | None) -> None:
        if draft is not self.draft:
            self.draft = draft
            self.changed.emit(None)

    def show_regions(self, regions: Array | None) -> None:
        if regions is not self.regions:
            self.regions = regions
            self.changed.emit(None)

    def preview(self, region: Region, class_id: int, only_void: bool) -> None:
        """Add to the draft what `paint` would change."""
        self.mark(self._paintable(region, self.session.index, only_void), class_id)

    def mark(self, region: Region, value: int, solid: bool = False) -> None:
        if self.draft is None:
            self.draft = Draft(np.full(self.session.project.source.size, UNTOUCHED, np.uint16), solid)
        if region:
            self.draft.strokes[region.box][region.mask] = value
            self.changed.emit(region.box)

    def paint(self, region: Region, index: int, ink: Ink, grows: bool) -> None:
        project, class_id = self.session.project, ink.class_id
        if not region:
            return
        if not (free := self._paintable(region, index, ink.only_void)):
            what = "class or object" if self.session.snapshot.locked_objects else "class"
            reason = "“Only over void” is on" if ink.only_void else f"the {what} there is locked"
            self.session.tell(f"Nothing was painted, because {reason}.")
        elif ink.replaces and ink.number > 0:
            self.put_down(
                ink,
                lambda number: project.replace_object(index, free | self._own(region, index, number), class_id, number),
            )
        else:
            paint = partial(project.paint, index, region, class_id, only_void=ink.only_void, grows=grows)
            self.put_down(ink, lambda number: paint(number=number))

    def _own(self, region: Region, index: int, number: int) -> Region:
        """The part that is the object already, which it keeps even if only void is painted over."""
        objects = self.session.snapshot.objects(index)
        return (
            Region.empty()
            if objects is None
            else Region.of(region.mask & (objects[region.box] == number), region.top, region.left)
        )

    def put_down(self, ink: Ink, edit: Callable[[int], Correction | None]) -> None:
        """Make an edit, given the number of its object. Painting a found object confirms it first."""
        session, number = self.session, ink.number
        if number < 0:
            number = self._started[ink.number] = self._started[ink.number] or session.project.new_object_number()
        elif number and number not in session.snapshot.layout.painted_objects:
            [number] = session.confirm(number)
        session.note_painted(ink.class_id)
        self.follow_up(edit(number))
        if ink.number == session.choices.number < 0:
            session.choose_object(number)
        self._tell_if_hidden(ink.class_id, number)

    def follow_up(self, correction: Correction | None) -> None:
        """Have paint take effect on its own frame, at once."""

        def done(effect: Delivery | None) -> None:
            if effect:
                self.session.project.deliver(effect)
            self.corrected.emit(correction)

        if correction:
            self.session.jobs.start("touch-up", lambda _: correction.effect(), done, title="Touching up")

    def _tell_if_hidden(self, class_id: int, number: int) -> None:
        session = self.session
        if class_id in session.snapshot.hidden:
            show = {"Show it": lambda: session.project.hide_class(class_id, False)}
            session.tell(f"You painted “{session.class_name(class_id)}”, which is hidden.", show)
        elif number in session.snapshot.hidden_objects:
            show = {"Show it": lambda: session.project.hide_object(number, False)}
            session.tell(f"You painted “{session.object_name(number)}”, which is hidden.", show)

    def fill(
        self,
        strokes: Strokes,
        put_down: Callable[[Labels], None],
        earlier: Labels | None = None,
        with_draft: bool = False,
    ) -> None:
        """Grow strokes over this frame or its draft, on a worker. It is dropped if the frame is edited meanwhile."""
        session, frame = self.session, self.session.frames.now()
        then, footage = session.snapshot, session.footage
        paint = then.contents.paint.get(frame.index)

        def work(control: Control) -> Labels | None:
            draft = draft_of(then, footage, frame.index, control) if with_draft else None
            if with_draft and not (draft or can_fill(strokes)):
                return None
            return quick_fill(frame.picture, strokes, earlier, draft)

        def done(labels: Labels | None) -> None:
            now = session.snapshot
            if labels is None:
                return
            if now.contents.paint.get(frame.index) is paint and np.array_equal(now.labels(frame.index), frame.labels):
                put_down(labels)

        session.jobs.cancel("scribbles")
        session.jobs.start("scribbles", work, done, title="Filling the frame")

    def fill_gaps(self) -> None:
        """Give each void pixel the class of the paint that it goes with."""
        frame = self.session.frames.now()
        gaps, put_down = frame.labels == VOID, partial(self.session.project.set_keyframe, frame.index)
        if gaps.any() and not gaps.all():
            self.fill(np.where(gaps, np.uint16(UNTOUCHED), frame.labels), put_down)
        else:
            self.session.tell("This frame has no void between labels to fill.")

    def has_class(self) -> bool:
        """Whether there is anything to paint with. If not, it says so."""
        if self.session.choices.class_id == VOID and not self.session.snapshot.classes:
            self.session.tell("Add a class to paint with: type its name under Classes, or load a preset there.")
            return False
        return True

    def _paintable(self, region: Region, index: int, only_void: bool) -> Region:
        session, now = self.session, self.session.snapshot
        if index != session.index:
            return now.paintable(index, region, only_void)
        frame = session.frames.now()
        region = paintable(region, frame.labels, now.locked, only_void)
        return region if frame.objects is None else paintable(region, frame.objects, now.locked_objects)
