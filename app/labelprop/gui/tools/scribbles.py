"""A few rough strokes that become a whole labelled frame."""

from functools import partial

from labelprop_core.labels.arrays import VOID
from labelprop_core.paint import Region

from ..overlays import Draft
from .brushes import Brush


class Scribbles(Brush):
    hint = "Stroke each region in its class. Two classes or more fill the frame, and {propagate} then labels the shot."
    options = ("size", "straight")

    def refresh(self) -> None:
        if not self.is_under_way:
            snapshot, index = self.session.snapshot, self.session.index
            scribbles = snapshot.scribbles(index) if snapshot.is_keyframe(index) else snapshot.brush_strokes(index)
            self.painting.show(None if scribbles is None else Draft(scribbles.copy(), solid=True))

    def preview(self, piece: Region) -> None:
        self.painting.mark(piece, self.class_id, solid=True)

    def put_down(self, stroke: Region, plain: bool) -> None:
        session, index = self.session, self.session.index
        labels = session.frames.now().labels
        if (plain and session.project.takes_touch_ups(index)) or not session.snapshot.paintable(index, stroke):
            super().put_down(stroke, plain)
        elif session.snapshot.is_keyframe(index) and session.snapshot.scribbles(index) is None and VOID not in labels:
            super().put_down(stroke, plain)
            session.tell(
                "Only the stroke was painted: scribbles fill void, and this keyframe has none. Erase a part first."
            )
        else:
            self.painting.put_down(self.ink, partial(session.project.scribble, index, stroke, self.class_id))
            self._fill_keyframe()
        self.refresh()

    def _fill_keyframe(self) -> None:
        session, index = self.session, self.session.index
        scribbles = session.snapshot.scribbles(index)
        if session.snapshot.is_keyframe(index) and scribbles is not None:
            earlier = session.snapshot.accepted_labels(index)
            self.painting.fill(scribbles, partial(session.project.fill, index), earlier, with_draft=True)
