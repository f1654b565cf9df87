"""Leading the annotator to where the labels are doubtful."""

from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QObject, QRectF

from labelprop_core import review
from labelprop_core.formats.labelling import FrameState
from labelprop_core.project import Snapshot, Track
from labelprop_core.runtime.control import Control

from ..session import Session
from ..updating import PROPAGATION
from ..widgets.doubt_marker import DoubtMarker, area_of
from ..words import frame_range

_REGIONS_A_FRAME = 3


def _errors(snapshot: Snapshot, selection: range | None, of_unlabelled: float | None = None) -> dict[int, float]:
    """The expected error of the selected frames, or of all, but for keyframes. Unlabelled ones need a value given."""
    curve = snapshot.error_curve()
    if of_unlabelled is not None:
        curve = np.nan_to_num(curve, nan=of_unlabelled)
    curve[snapshot.keyframes] = np.nan
    frames = np.flatnonzero(~np.isnan(curve))
    if selection:
        frames = frames[(frames >= selection.start) & (frames < selection.stop)]
    return dict(zip(frames.tolist(), curve[frames].tolist(), strict=True))


@dataclass(frozen=True)
class _Tour:
    """Frames in a fixed order, so that correcting one does not send the annotator to its neighbour next."""

    frames: list[int]
    place: int = 0
    seen: tuple[review.Region, ...] = ()  # on the frame at that place

    def onward(self, snapshot: Snapshot, control: Control) -> "_Tour | None":
        """The same tour with one more region seen, or None at its end."""
        for place in range(self.place, len(self.frames)):
            control.check()
            index, seen = self.frames[place], self.seen if place == self.place else ()
            settled = snapshot.is_reviewed(index) or snapshot.is_keyframe(index)
            if settled or len(seen) == _REGIONS_A_FRAME or snapshot.state(index) is FrameState.UNLABELLED:
                continue
            for region in review.doubtful_regions(snapshot.result(index), 4 * _REGIONS_A_FRAME):
                if not any(area_of(earlier).contains(area_of(region).center()) for earlier in seen):
                    return replace(self, place=place, seen=(*seen, region))
        return None


class Reviewing(QObject):
    def __init__(self, session: Session, marker: DoubtMarker) -> None:
        super().__init__(session)
        self._session, self._marker = session, marker
        self._selection: range | None = None
        self._tour: _Tour | None = None
        session.opened.connect(self._start_again)
        session.moved.connect(self._follow_selection)
        session.jobs.titled_changed.connect(self._start_again_after_propagating)

    def next_doubtful_region(self) -> None:
        """Show the worst few regions of the worst frame, one a call, and then go on to the next frame."""
        snapshot, tour, selection = self._session.snapshot, self._tour, self._selection

        def work(control: Control) -> _Tour | None:
            begun = tour or _Tour(review.review_order(_errors(snapshot, selection), snapshot.reviewed))
            return begun.onward(snapshot, control)

        self._session.jobs.cancel("review")
        self._session.jobs.start("review", work, self._show, title="Looking for doubtful regions")

    def suggest_keyframe(self) -> None:
        snapshot, selection = self._session.snapshot, self._selection
        self._session.jobs.start(
            "review", lambda _: review.suggest_keyframe(_errors(snapshot, selection, 1.0), snapshot.cuts), self._suggest
        )

    def _start_again(self) -> None:
        self._tour = None

    def _follow_selection(self) -> None:
        if self._session.selection != self._selection:
            self._selection = self._session.selection
            self._session.jobs.cancel("review")
            self._start_again()

    @property
    def _where(self) -> str:
        return f" in {frame_range(self._selection)}" if self._selection else ""

    def _start_again_after_propagating(self) -> None:
        if self._session.jobs.busy(PROPAGATION):
            self._start_again()

    def _visit(self, index: int, area: QRectF, remark: str) -> None:
        self._session.set_playing(False)
        self._session.go_to(index)
        self._session.pointed_at.emit(area)
        self._session.tell(remark)

    def _show(self, tour: _Tour | None) -> None:
        earlier, self._tour = self._tour, tour
        if tour:
            region = tour.seen[-1]
            labelled = f"labelled “{self._session.class_name(region.class_id)}”"
            remark = f"Frame {region.index}: about {region.wrong_pixels:,.0f} pixels here, {labelled}, may be wrong."
            if region.runner_up is not None:
                remark += f" Next likeliest is “{self._session.class_name(region.runner_up)}”."
            if track := self._session.snapshot.tracks.get(region.number):
                remark = self._about_identity(region.index, track)
                self._session.choose_object(track.number)
            self._visit(region.index, area_of(region), remark)
            self._marker.mark(region)
        elif earlier:
            self._marker.clear()
            again = self._session.keys.spelt("Press {doubtful} to go round again.")
            self._session.tell(f"That was the last doubtful region{self._where}. {again}")
        else:
            self._session.tell(f"Nothing is doubtful{self._where}: no propagated frame is waiting for review.")

    def _about_identity(self, index: int, track: Track) -> str:
        name = self._session.track_name(track)
        spelt = self._session.keys.spelt
        if track.is_found:
            advice = spelt("{confirm_object} confirms it, and {merge_object} merges it with an object that you know.")
            return f"Frame {index}: a “{name}”. {advice}"
        advice = spelt("{swap_object} swaps two objects from here on, and {split_object} splits one.")
        return f"Frame {index}: this may not be “{name}”. {advice}"

    def _suggest(self, index: int | None) -> None:
        if index is None:
            self._session.tell(f"No further keyframe would help{self._where}.")
            return
        is_blank = self._session.snapshot.state(index) is FrameState.UNLABELLED
        what = "Paint it." if is_blank else self._session.keys.spelt("Correct it, and press {accept} to accept it.")
        self._marker.clear()
        self._visit(index, QRectF(), f"A keyframe at frame {index} should save the most error. {what}")
