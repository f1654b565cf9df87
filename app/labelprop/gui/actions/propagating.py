"""The Propagate menu."""

from typing import TYPE_CHECKING

from ..updating import PROPAGATION
from .action import Action, Entries, as_edits

if TYPE_CHECKING:
    from ..window import Window


def is_idle(window: "Window") -> bool:
    return not window.session.jobs.busy(PROPAGATION)


# fmt: off
MENUS: dict[str, Entries] = {
    "Propagate": as_edits(
        Action("propagate", "Propagate", lambda w: w.propagating.propagate(), "Ctrl+B", "flash", is_idle,
               tip="Label the selected frames, or the whole video. Frames that are up to date are left alone."),
        Action("propagate_again", "Propagate again, up-to-date frames too",
               lambda w: w.propagating.propagate(redo=True), "Ctrl+Shift+B", needs=is_idle),
        Action("fill_between", "Fill between keyframes", lambda w: w.propagating.fill_between(), "Ctrl+G",
               "arrow-collapse-horizontal", is_idle, short="Fill between",
               tip="Label the frames between the keyframes on either side of this one."),
        Action("refresh", "Refresh the stale frames", lambda w: w.propagating.refresh_stale(), "Ctrl+R",
               needs=is_idle),
        None,
        Action("advance_back", "Advance backward by a group", lambda w: w.propagating.advance(-1), ",",
               "chevron-double-left", is_idle, tip="Carry this frame's labels over the frames before it."),
        Action("advance", "Advance by a group", lambda w: w.propagating.advance(1), ".", "chevron-double-right",
               is_idle, tip="Carry this frame's labels over the next frames."),
        None,
        Action("stop", "Stop propagating", lambda w: w.propagating.cancel(),
               needs=lambda w: not is_idle(w) or w.updating.is_at_work),
    ),
}
# fmt: on
