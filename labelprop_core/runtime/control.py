"""Progress and cancellation of long jobs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Event

from .errors import Cancelled


@dataclass(frozen=True)
class Control:
    """A job's line to whoever started it. The callbacks may be called from any thread."""

    cancel: Event = field(default_factory=Event)
    on_progress: Callable[[float], None] | None = None
    on_notice: Callable[[str], None] | None = None

    def check(self) -> None:
        """Raise `Cancelled` if the job should stop."""
        if self.cancel.is_set():
            raise Cancelled

    def advance_to(self, fraction: float) -> None:
        """Report how much is done, from 0 to 1, and stop here if cancelled."""
        self.check()
        if self.on_progress:
            self.on_progress(fraction)

    def notice(self, sentence: str) -> None:
        """Tell the user something that is not an error, such as the reason for a wait."""
        if self.on_notice:
            self.on_notice(sentence)

    def part(self, start: float, end: float) -> "Control":
        """A control for the step that fills this stretch of the job's progress."""
        return Control(self.cancel, lambda done: self.advance_to(start + done * (end - start)), self.on_notice)
