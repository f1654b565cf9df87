"""The actions for drafts and labellers, at the end of the Propagate menu."""

from typing import TYPE_CHECKING

from ..widgets.drafts import DraftsDialog, LearnDialog
from .action import Action, Entries

if TYPE_CHECKING:
    from ..window import Window


def _show_import(window: "Window") -> None:
    DraftsDialog(window.session, window.drafting, window.exchanging.legend(), window).open()


def _show_learning(window: "Window") -> None:
    LearnDialog(window.session, window.drafting.learning, window).open()


# fmt: off
MENUS: dict[str, Entries] = {
    "Propagate": [
        Action("import_drafts", "Import drafts…", _show_import, edits=True),
        Action("clear_drafts", "Clear the imported drafts", lambda w: w.drafting.clear_drafts(), edits=True,
               shown=lambda w: w.session.snapshot.contents.drafts),
        Action("choose_labeller", "Choose a labeller…", lambda w: w.drafting.choose_labeller(), edits=True),
        Action("remove_labeller", "Stop using the labeller", lambda w: w.drafting.remove_labeller(), edits=True,
               shown=lambda w: w.session.snapshot.contents.labeller),
        Action("learn", "Learn a labeller…", _show_learning, needs=None),
    ],
}
# fmt: on
