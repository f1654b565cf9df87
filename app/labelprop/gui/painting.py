"""What the tools share: showing paint before it is put down, putting it down, and following up a touch-up."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
from PySide6.QtCore import QObject, Signal

from labelprop_core.labels.arrays import UNTOUCHED, VOID, Array, Labels, Strokes
from labelprop_core.paint import Region, paintable
from labelprop_core.project import Correction, Delivery
from labelprop_core.project.quick_fill import quick_fill

from .overlays import Draft
from .session import Session

Box: TypeAlias = tuple[slice, slice]


class Painting(QObject):
    changed = Signal(object)  # the Box to draw again, or None for the whole picture
    corrected = Signal(object)  # a Correction that has taken effect on its own frame

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self.draft: Draft | None = None
        self.regions: Array | None = None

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

    def paint(self, region: Region, index: int, class_id: int, only_void: bool, grows: bool) -> None:
        session = self.session
        if not region:
            return
        if not self._paintable(region, index, only_void):
            reason = "“Only over void” is on" if only_void else "the class there is locked"
            session.tell(f"Nothing was painted, because {reason}.")
            return
        self.follow_up(session.project.paint(index, region, class_id, only_void=only_void, grows=grows))
        self.tell_if_hidden(class_id)

    def follow_up(self, correction: Correction | None) -> None:
        """Have paint take effect on its own frame, at once."""

        def done(effect: Delivery | None) -> None:
            if effect:
                self.session.project.deliver(effect)
            self.corrected.emit(correction)

        if correction:
            self.session.jobs.start("touch-up", lambda _: correction.effect(), done, title="Touching up")

    def tell_if_hidden(self, class_id: int) -> None:
        session = self.session
        if class_id in session.snapshot.hidden:
            show = {"Show it": lambda: session.project.hide_class(class_id, False)}
            session.tell(f"You painted “{session.class_name(class_id)}”, which is hidden.", show)

    def fill(self, strokes: Strokes, put_down: Callable[[Labels], None], earlier: Labels | None = None) -> None:
        """Grow strokes over this frame, on a worker. It is dropped if the frame is edited meanwhile."""
        session, frame = self.session, self.session.frames.now()
        paint = session.snapshot.contents.paint.get(frame.index)

        def done(labels: Labels) -> None:
            now = session.snapshot
            if now.contents.paint.get(frame.index) is paint and np.array_equal(now.labels(frame.index), frame.labels):
                put_down(labels)

        session.jobs.cancel("scribbles")
        session.jobs.start(
            "scribbles", lambda _: quick_fill(frame.picture, strokes, earlier), done, title="Filling the frame"
        )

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
        session = self.session
        labels = session.frames.now().labels if index == session.index else session.snapshot.labels(index)
        return paintable(region, labels, session.snapshot.locked, only_void)
