"""The Edit and Tools menus."""

from typing import TYPE_CHECKING

from labelprop_core.formats.labelling import FrameState

from ..tools import TOOLS
from .action import Action, Entries, as_edits
from .propagating import is_idle

if TYPE_CHECKING:
    from ..window import Window


def _keyframe(window: "Window") -> bool:
    return window.session.snapshot.is_keyframe(window.session.index)


def _touch_up(window: "Window") -> bool:
    return window.session.index in window.session.snapshot.touch_ups


def _acceptable(window: "Window") -> bool:
    return not _keyframe(window) and window.session.snapshot.state(window.session.index) is not FrameState.UNLABELLED


def _tool(name: str) -> Action:
    entry = TOOLS[name]
    run, chosen = (lambda w: w.toolbox.pick_up(name)), (lambda w: w.session.choices.tool == name)
    return Action(name, entry.title, run, entry.key, entry.icon, checked=chosen, tip=entry.tool.hint)


# fmt: off
MENUS: dict[str, Entries] = {
    "Edit": as_edits(
        Action("undo", "Undo", lambda w: w.editing.undo(), "Ctrl+Z", "undo", lambda w: w.editing.can_undo(),
               keeps_gesture=True, repeats=True),
        Action("redo", "Redo", lambda w: w.editing.redo(), "Ctrl+Shift+Z Ctrl+Y", "redo",
               lambda w: w.session.project.redo_name, repeats=True),
        None,
        Action("accept", "Accept as a keyframe", lambda w: w.editing.accept(), "K", "check-decagram-outline",
               _acceptable, short="Accept", tip="Make this frame's labels final, and propagate from them."),
        Action("copy", "Copy the keyframe", lambda w: w.editing.copy_keyframe(), "Ctrl+C", needs=_keyframe),
        Action("paste", "Paste the keyframe here", lambda w: w.editing.paste_keyframe(), "Ctrl+V",
               needs=lambda w: w.editing.copied() is not None),
        Action("delete", "Delete this frame's paint", lambda w: w.editing.delete_paint(), "Del",
               needs=lambda w: _keyframe(w) or _touch_up(w)),
        Action("make_touch_up", "Turn the keyframe into a touch-up",
               lambda w: w.session.project.make_touch_up(w.session.index), needs=_keyframe),
        Action("make_keyframe", "Turn the strokes alone into a keyframe",
               lambda w: w.session.project.make_keyframe(w.session.index), needs=_touch_up),
        None,
        Action("clean_up", "Clean up…", lambda w: w.cleaning.ask(), "Ctrl+U", "broom", is_idle,
               tip="Remove islands, fill holes and smooth borders, on this frame or the selected ones."),
        Action("clean_up_again", "Clean up as last time", lambda w: w.cleaning.again(), "Shift+U", needs=is_idle),
        None,
        Action("cut", "A new shot starts here", lambda w: w.editing.toggle_cut(), "X",
               needs=lambda w: w.session.index > 0, checked=lambda w: w.session.index in w.session.snapshot.cuts),
    ),
    "Tools": as_edits(
        *map(_tool, TOOLS),
        None,
        Action("fill_gaps", "Fill the gaps between the paint", lambda w: w.toolbox.painting.fill_gaps(), "Shift+G",
               "vector-union", lambda w: _keyframe(w) or _touch_up(w),
               tip="Give every void pixel of this frame the class of the paint that it goes with."),
        Action("smaller", "Smaller brush", lambda w: w.editing.resize_brush(-1), "[", keeps_gesture=True, repeats=True),
        Action("larger", "Larger brush", lambda w: w.editing.resize_brush(1), "]", keeps_gesture=True, repeats=True),
        Action("straight", "Straight brush lines", lambda w: w.session.choose(straight=not w.session.choices.straight),
               "Shift+B", checked=lambda w: w.session.choices.straight, keeps_gesture=True),
        Action("only_void", "Paint only over void",
               lambda w: w.session.choose(only_void=not w.session.choices.only_void), "U",
               checked=lambda w: w.session.choices.only_void, keeps_gesture=True),
    ),
}
# fmt: on
