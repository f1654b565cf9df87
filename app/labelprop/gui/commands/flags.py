"""Visiting the reviewed frames with which newer paint disagrees, and settling them."""

from functools import partial

from labelprop_core.project.review_edits import PreparedProposals

from ..session import Session
from ..words import counted

_LANE = "proposals"


class Flags:
    def __init__(self, session: Session) -> None:
        self._session = session

    def at_hand(self) -> list[int]:
        """The flagged frames among the selected ones, or else the one in view if it is flagged."""
        frames = self._session.selection or [self._session.index]
        return [index for index in self._session.snapshot.flagged if index in frames]

    def go_to_next(self) -> None:
        session, flagged = self._session, self._session.snapshot.flagged
        session.set_playing(False)
        session.go_to(next((index for index in flagged if index > session.index), flagged[0]))

    def take(self) -> None:
        project, frames = self._session.project, self.at_hand()

        def done(prepared: PreparedProposals | None) -> None:
            project.take_proposals(frames, prepared)
            self._sum_up(f"Changed {counted(len(frames), 'reviewed frame')}.")

        if len(frames) == 1:
            done(None)
        else:
            work = partial(project.prepare_proposals, frames)
            self._session.jobs.cancel(_LANE)
            self._session.jobs.start(_LANE, work, done, title="Taking the proposed changes")

    def leave(self) -> None:
        self._session.project.leave_proposals(frames := self.at_hand())
        self._sum_up(f"Left {counted(len(frames), 'reviewed frame')} as signed off.")

    def _sum_up(self, done: str) -> None:
        session = self._session
        if left := len(session.snapshot.flagged):
            done += session.keys.spelt(f" {{next_flag}} goes to the next of {counted(left, 'flagged frame')}.")
        session.tell(done)
