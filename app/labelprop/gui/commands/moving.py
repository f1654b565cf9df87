"""Moving through the video, and selecting frames."""

from PySide6.QtCore import QObject, Qt, QTimer

from ..session import Session


class Moving(QObject):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._clock = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self._clock.timeout.connect(self._tick)
        self._overdue = False
        session.moved.connect(self._follow_playing)
        session.jobs.changed.connect(self._catch_up, Qt.ConnectionType.QueuedConnection)

    def go_to(self, index: int) -> None:
        self._session.set_playing(False)
        self._session.go_to(index)

    def step(self, frames: int) -> None:
        self.go_to(self._session.index + frames)

    def to_keyframe(self, direction: int) -> None:
        index, keyframes = self._session.index, self._session.snapshot.keyframes
        ahead = [keyframe for keyframe in keyframes[::direction] if (keyframe - index) * direction > 0]
        if ahead:
            self.go_to(ahead[0])

    def play_or_pause(self) -> None:
        session, frames = self._session, self._played()
        if not session.playing and session.index not in frames[:-1]:
            session.go_to(frames.start)
        session.set_playing(not session.playing)

    def select_from_here(self) -> None:
        session = self._session
        reaches_on = session.selection and session.selection.stop > session.index
        session.select(range(session.index, self._played().stop if reaches_on else session.length))

    def select_to_here(self) -> None:
        start = self._played().start
        self._session.select(range(start if start <= self._session.index else 0, self._session.index + 1))

    def _played(self) -> range:
        return self._session.selection or range(self._session.length)

    def _follow_playing(self) -> None:
        if not self._session.playing:
            self._clock.stop()
            self._overdue = False
        elif not self._clock.isActive():
            self._clock.start(int(1000 / self._session.project.source.frame_rate))

    def _tick(self) -> None:
        """Playback is for checking labels, so it waits for a late frame rather than skip it."""
        session = self._session
        following = session.index + 1
        if following not in self._played():
            session.set_playing(False)
            return
        self._overdue = not session.frames.has(following)
        if not self._overdue:
            session.go_to(following)

    def _catch_up(self) -> None:
        if self._overdue:
            self._tick()
