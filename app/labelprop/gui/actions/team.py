"""The Review menu's flags and comments. What needs either is out of sight until the project has one."""

from typing import TYPE_CHECKING

from .action import Action, Entries, as_edits, shown_if

if TYPE_CHECKING:
    from ..window import Window


def _flags_at_hand(window: "Window") -> bool:
    return bool(window.flags.at_hand())


def _a_comment(window: "Window") -> bool:
    return window.commenting.chosen is not None


# fmt: off
MENUS: dict[str, Entries] = {
    "Review": [
        *shown_if(
            lambda w: w.session.snapshot.contents.reviews,
            Action("next_flag", "Next flagged frame", lambda w: w.flags.go_to_next(), "F7", "flag",
                   lambda w: w.session.snapshot.flagged, short="Next",
                   tip="Go to a reviewed frame with which newer paint disagrees."),
            *as_edits(
                Action("take_proposal", "Take the proposed change", lambda w: w.flags.take(), "Shift+Y", "check",
                       _flags_at_hand, short="Take", tip="Change the outlined pixels. The frame stays reviewed."),
                Action("leave_proposal", "Leave the frame as reviewed", lambda w: w.flags.leave(), "Ctrl+Shift+Y",
                       "close", _flags_at_hand, short="Leave", tip="Keep the labels that were signed off."),
            ),
        ),
        None,
        *as_edits(
            Action("comment", "Comment at the pointer…", lambda w: w.write_comment(), "Shift+T"),
            Action("send_back", "Send back with a comment…", lambda w: w.send_back(), "Ctrl+Shift+T",
                   tip="Reopen this frame, or the selected ones, and say what they need."),
        ),
        *shown_if(
            lambda w: w.session.snapshot.contents.comments,
            Action("next_comment", "Next open comment", lambda w: w.commenting.go_to_next(), "F8",
                   "comment-arrow-right-outline", short="Next"),
            *as_edits(
                Action("resolve_comment", "Resolved", lambda w: w.commenting.toggle_resolved(), "Shift+F8", "check",
                       _a_comment, checked=lambda w: w.commenting.chosen and w.commenting.chosen.is_resolved,
                       tip="Mark the chosen comment as dealt with, or reopen it."),
                Action("delete_comment", "Delete the comment", lambda w: w.commenting.delete(), icon="delete-outline",
                       needs=_a_comment),
            ),
        ),
        None,
        Action("your_name", "Your name…", lambda w: w.authoring.ask()),
    ],
}
# fmt: on
