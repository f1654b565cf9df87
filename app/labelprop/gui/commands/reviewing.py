"""Leading the annotator to where the labels are doubtful."""

import numpy as np
from PySide6.QtCore import QObject, QRectF

from labelprop_core import review

from ..session import Session

_REGIONS_A_FRAME = 3


class Reviewing(QObject):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._seen: dict[int, list[QRectF]] = {}
        session.opened.connect(self._start_again)

    def next_doubtful_region(self) -> None:
        """Show the worst few regions of the worst frame, one a call, and then go on to the next worst frame."""
        session, snapshot = self._session, self._session.snapshot
        errors = {index: error for index, error in self._errors().items() if not np.isnan(error)}
        finished = {index for index, seen in self._seen.items() if len(seen) >= _REGIONS_A_FRAME}
        begun = [index for index in self._seen if index in errors and index not in finished | snapshot.reviewed]
        order = begun or [index for index in review.review_order(errors, snapshot.reviewed) if index not in finished]
        if not order:
            self._start_again()
            session.tell("No doubtful region is left." if errors else "Propagate first: nothing is doubtful yet.")
            return
        index = order[0]
        session.jobs.cancel("review")
        session.jobs.start(
            "review",
            lambda _: review.doubtful_regions(snapshot.result(index), 12),
            lambda found: self._show(index, found),
        )

    def suggest_keyframe(self) -> None:
        session = self._session
        errors = {index: 1.0 if np.isnan(error) else error for index, error in self._errors().items()}
        index = review.suggest_keyframe(errors, session.snapshot.cuts)
        if index is None:
            session.tell("No further keyframe would help.")
            return
        session.set_playing(False)
        session.go_to(index)
        session.pointed_at.emit(QRectF())
        what = (
            "Paint it." if np.isnan(session.snapshot.error_curve()[index]) else "Correct it, and press K to accept it."
        )
        session.tell(f"A keyframe at frame {index} should save the most error. {what}")

    def _start_again(self) -> None:
        self._seen = {}

    def _errors(self) -> dict[int, float]:
        snapshot = self._session.snapshot
        errors = dict(enumerate(snapshot.error_curve().tolist()))
        for index in snapshot.keyframes:
            del errors[index]
        return errors

    def _show(self, index: int, regions: list[review.Region]) -> None:
        session, seen = self._session, self._seen.setdefault(index, [])
        for region in regions:
            rows, columns = region.rows, region.columns
            area = QRectF(columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start)
            if not any(earlier.contains(area.center()) for earlier in seen):
                seen.append(area)
                session.set_playing(False)
                session.go_to(index)
                session.pointed_at.emit(area)
                name = session.class_name(region.class_id)
                session.tell(f"Frame {index}: about {region.wrong_pixels:,.0f} pixels here may be wrong (“{name}”).")
                return
        seen.extend([QRectF()] * _REGIONS_A_FRAME)
        self.next_doubtful_region()
