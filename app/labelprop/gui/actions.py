"""The one table of what the annotator can do. Menus, toolbars, shortcuts and the shortcut sheet are made from it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from labelprop_core import formats
from labelprop_core.formats.labelling import FrameState
from labelprop_core.labels.arrays import VOID

from .overlays import Overlay
from .tools import TOOLS
from .updating import PROPAGATION

if TYPE_CHECKING:
    from .window import Window

Test: TypeAlias = Callable[["Window"], object]


def _always(window: "Window") -> bool:
    return True


@dataclass(frozen=True)
class Action:
    name: str
    text: str
    run: Callable[["Window"], object]
    keys: str = ""  # alternatives are separated by spaces
    icon: str = ""
    needs: Test | None = _always  # asked only while a project is open; None needs not even a project
    checked: Test | None = None
    tip: str = ""
    short: str = ""  # its text on a button


def _idle(window: "Window") -> bool:
    return not window.session.jobs.busy(PROPAGATION)


def _a_class(window: "Window") -> bool:
    return window.session.choices.class_id != VOID


def _keyframe(window: "Window") -> bool:
    return window.session.snapshot.is_keyframe(window.session.index)


def _touch_up(window: "Window") -> bool:
    return window.session.index in window.session.snapshot.touch_ups


def _acceptable(window: "Window") -> bool:
    return not _keyframe(window) and window.session.snapshot.state(window.session.index) is not FrameState.UNLABELLED


def _countable(window: "Window") -> bool:
    return window.session.label_class(window.session.choices.class_id).has_objects


def _an_object(window: "Window") -> bool:
    return window.session.choices.number > 0


def _found_object(window: "Window") -> bool:
    return _an_object(window) and window.session.choices.number not in window.session.snapshot.layout.painted_objects


def _any_objects(window: "Window") -> bool:
    return bool(window.session.snapshot.object_classes)


def _tool(name: str) -> Action:
    entry = TOOLS[name]
    run, chosen = (lambda w: w.toolbox.pick_up(name)), (lambda w: w.session.choices.tool == name)
    return Action(name, entry.title, run, entry.key, entry.icon, checked=chosen, tip=entry.tool.hint)


def _overlay(number: int, overlay: Overlay) -> Action:
    run, chosen = (
        (lambda w: w.session.set_look(overlay=overlay, hidden=False)),
        (lambda w: w.session.look.overlay is overlay),
    )
    return Action(f"show_{overlay.name.lower()}", overlay, run, f"Alt+{number}", checked=chosen)


def _preset(name: str, title: str) -> Action:
    return Action(f"preset_{name}", f"Preset: {title}", lambda w: w.exchanging.load_classes(name))


def _theme(name: str) -> Action:
    return Action(
        name, f"{name.title()} theme", lambda w: w.set_theme(name), needs=None, checked=lambda w: w.theme == name
    )


def _digit(place: int) -> Action:
    return Action(
        f"class_{place}", f"Class {place + 1}", lambda w: w.editing.choose_class(place), str((place + 1) % 10)
    )


# None is a separator.
# fmt: off
MENUS: dict[str, list[Action | None]] = {
    "File": [
        Action("open", "Open a video or project…", lambda w: w.documents.choose_file(), "Ctrl+O", "folder-open-outline",
               None, short="Open a video…"),
        Action("open_folder", "Open a folder of frames…", lambda w: w.documents.choose_folder(), "Ctrl+Shift+O",
               needs=None, short="Open a folder…"),
        Action("demo", "Open the demo", lambda w: w.open_demo(), needs=None, short="Try the demo"),
        None,
        Action("import", "Import keyframes…", lambda w: w.show_import(), "Ctrl+I", "tray-arrow-down"),
        Action("export", "Export labels…", lambda w: w.show_export(), "Ctrl+E", "export-variant", short="Export"),
        None,
        Action("save", "Show where it is saved", lambda w: w.documents.save(), "Ctrl+S"),
        Action("save_as", "Save the project as…", lambda w: w.documents.save_as(), "Ctrl+Shift+S"),
        Action("close", "Close the project", lambda w: w.documents.close(), "Ctrl+W"),
        Action("quit", "Quit", lambda w: w.close(), "Ctrl+Q", needs=None),
    ],
    "Edit": [
        Action("undo", "Undo", lambda w: w.editing.undo(), "Ctrl+Z", "undo", lambda w: w.editing.can_undo()),
        Action("redo", "Redo", lambda w: w.editing.redo(), "Ctrl+Shift+Z Ctrl+Y", "redo",
               lambda w: w.session.project.redo_name),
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
        Action("cut", "A new shot starts here", lambda w: w.editing.toggle_cut(), "X",
               needs=lambda w: w.session.index > 0, checked=lambda w: w.session.index in w.session.snapshot.cuts),
    ],
    "Tools": [
        *map(_tool, TOOLS),
        None,
        Action("fill_gaps", "Fill the gaps between the paint", lambda w: w.toolbox.painting.fill_gaps(), "Shift+G",
               "vector-union", lambda w: _keyframe(w) or _touch_up(w),
               tip="Give every void pixel of this frame the class of the paint that it goes with."),
        Action("smaller", "Smaller brush", lambda w: w.editing.resize_brush(-1), "["),
        Action("larger", "Larger brush", lambda w: w.editing.resize_brush(1), "]"),
        Action("only_void", "Paint only over void",
               lambda w: w.session.choose(only_void=not w.session.choices.only_void), "U",
               checked=lambda w: w.session.choices.only_void),
    ],
    "Classes": [
        Action("add_class", "Add a class", lambda w: w.show_classes().add(), "Ctrl+N", "plus"),
        Action("find_class", "Find a class", lambda w: w.show_classes().start_search(), "Ctrl+K /"),
        Action("previous_class", "Previous class", lambda w: w.editing.cycle_class(-1), "Up Q"),
        Action("next_class", "Next class", lambda w: w.editing.cycle_class(1), "Down W"),
        None,
        Action("rename_class", "Rename", lambda w: w.show_classes().rename(), "F2", needs=_a_class),
        Action("recolour_class", "Change the colour…", lambda w: w.classes.recolour(), needs=_a_class),
        Action("hide_class", "Hide", lambda w: w.classes.toggle_hidden(), "Ctrl+Shift+H", needs=_a_class,
               checked=lambda w: w.session.choices.class_id in w.session.snapshot.hidden),
        Action("lock_class", "Lock", lambda w: w.classes.toggle_locked(), "Ctrl+L", needs=_a_class,
               checked=lambda w: w.session.choices.class_id in w.session.snapshot.locked),
        Action("merge_class", "Merge into another class…", lambda w: w.classes.merge(),
               needs=lambda w: _a_class(w) and len(w.session.snapshot.classes) > 1),
        Action("delete_class", "Delete the class", lambda w: w.classes.delete(), needs=_a_class),
        None,
        Action("has_objects", "Has objects", lambda w: w.objects.toggle_class_has_objects(), needs=_a_class,
               checked=_countable, tip="Each thing of this class keeps its own number through the video."),
        None,
        *(_preset(name, title) for name, title in formats.PRESETS.items()),
        Action("load_classes", "Load a class list…", lambda w: w.exchanging.choose_classes()),
    ],
    "Objects": [
        Action("new_object", "New object", lambda w: w.objects.start(), "Z Ins", "plus", _countable, short="New",
               tip="What you paint next is a new object of the current class."),
        Action("no_object", "Paint no object", lambda w: w.session.choose(number=0), "Shift+Z",
               needs=lambda w: w.session.choices.number),
        Action("previous_object", "Previous object in the list", lambda w: w.objects.cycle(-1), "Shift+Up Shift+Q",
               needs=_any_objects),
        Action("next_object", "Next object in the list", lambda w: w.objects.cycle(1), "Shift+Down Shift+W",
               needs=_any_objects),
        Action("replace", "Click to select replaces the object's mask",
               lambda w: w.session.choose(replace=not w.session.choices.replace), "Shift+R",
               checked=lambda w: w.session.choices.replace),
        None,
        Action("object_first", "Go to its first frame", lambda w: w.objects.visit(lambda track: track.frames[0]),
               "Shift+Home", "ray-start", _an_object),
        Action("object_doubtful", "Go to its most doubtful frame",
               lambda w: w.objects.visit(lambda track: track.most_doubtful_frame), "Shift+N", "crosshairs-question",
               _an_object),
        Action("object_last", "Go to its last frame", lambda w: w.objects.visit(lambda track: track.frames[-1]),
               "Shift+End", "ray-end", _an_object),
        None,
        Action("confirm_object", "Confirm the new object", lambda w: w.objects.confirm(), "Shift+K", "check",
               _found_object, short="Confirm", tip="Keep an object that propagation found, and give it a number."),
        Action("confirm_objects", "Confirm all new objects", lambda w: w.objects.confirm_all(), "Ctrl+Shift+K",
               needs=_any_objects),
        Action("name_object", "Name it", lambda w: w.show_objects().rename(), "Shift+F2", needs=_an_object),
        Action("hide_object", "Hide it", lambda w: w.objects.toggle_hidden(), "H", needs=_an_object,
               checked=lambda w: w.session.choices.number in w.session.snapshot.hidden_objects),
        Action("lock_object", "Lock it", lambda w: w.objects.toggle_locked(), "Shift+L", needs=_an_object,
               checked=lambda w: w.session.choices.number in w.session.snapshot.locked_objects),
        None,
        Action("reclass_object", "Change its class…", lambda w: w.objects.change_class(), "Shift+C",
               needs=lambda w: _an_object(w) and len(w.session.snapshot.classes) > 1),
        Action("merge_object", "Merge it with another…", lambda w: w.objects.merge(), "Shift+M", needs=_an_object),
        Action("split_object", "Split it from this frame on", lambda w: w.objects.split(), "Shift+X", needs=_an_object),
        Action("swap_object", "Swap it with another from this frame on…", lambda w: w.objects.swap(), "Shift+S",
               needs=_an_object),
        Action("delete_object", "Delete it on every frame", lambda w: w.objects.delete(), "Shift+Del",
               needs=_an_object),
        None,
        Action("make_objects", "Turn the class's regions into objects", lambda w: w.objects.make_from_regions(),
               needs=_countable),
    ],
    "Go": [
        Action("previous_frame", "Previous frame", lambda w: w.moving.step(-1), "Left A", "chevron-left"),
        Action("next_frame", "Next frame", lambda w: w.moving.step(1), "Right D", "chevron-right"),
        Action("back_ten", "Back ten frames", lambda w: w.moving.step(-10), "Shift+Left Shift+A"),
        Action("forward_ten", "Forward ten frames", lambda w: w.moving.step(10), "Shift+Right Shift+D"),
        Action("previous_keyframe", "Previous keyframe", lambda w: w.moving.to_keyframe(-1), "Ctrl+Left", "page-first"),
        Action("next_keyframe", "Next keyframe", lambda w: w.moving.to_keyframe(1), "Ctrl+Right", "page-last"),
        Action("first_frame", "First frame", lambda w: w.moving.go_to(0), "Home"),
        Action("last_frame", "Last frame", lambda w: w.moving.go_to(w.session.length - 1), "End"),
        Action("play", "Play or pause", lambda w: w.moving.play_or_pause(), "Shift+Space", "play",
               checked=lambda w: w.session.playing),
        None,
        Action("select_from", "Select from this frame", lambda w: w.moving.select_from_here(), "Shift+I"),
        Action("select_to", "Select up to this frame", lambda w: w.moving.select_to_here(), "Shift+O"),
        Action("deselect", "Select no frames", lambda w: w.session.select(None), "Ctrl+D", "close",
               lambda w: w.session.selection),
    ],
    "Propagate": [
        Action("propagate", "Propagate", lambda w: w.propagating.propagate(), "Ctrl+B", "flash", _idle,
               tip="Label the selected frames, or the whole video. Frames that are up to date are left alone."),
        Action("propagate_again", "Propagate again, up-to-date frames too",
               lambda w: w.propagating.propagate(redo=True), "Ctrl+Shift+B", needs=_idle),
        Action("fill_between", "Fill between keyframes", lambda w: w.propagating.fill_between(), "Ctrl+G",
               "arrow-collapse-horizontal", _idle, short="Fill between",
               tip="Label the frames between the keyframes on either side of this one."),
        Action("refresh", "Refresh the stale frames", lambda w: w.propagating.refresh_stale(), "Ctrl+R", needs=_idle),
        None,
        Action("advance_back", "Advance backward by a group", lambda w: w.propagating.advance(-1), ",",
               "chevron-double-left", _idle, tip="Carry this frame's labels over the frames before it."),
        Action("advance", "Advance by a group", lambda w: w.propagating.advance(1), ".", "chevron-double-right", _idle,
               tip="Carry this frame's labels over the next frames."),
        None,
        Action("stop", "Stop propagating", lambda w: w.propagating.cancel(),
               needs=lambda w: not _idle(w) or w.updating.is_at_work),
    ],
    "Review": [
        Action("doubtful", "Next doubtful region", lambda w: w.reviewing.next_doubtful_region(), "N",
               "crosshairs-question", short="Next doubtful", tip="Go to where the most pixels are likely to be wrong."),
        Action("suggest", "Suggest a keyframe", lambda w: w.reviewing.suggest_keyframe(), "J", "lightbulb-on-outline",
               short="Suggest keyframe", tip="Go to the frame whose correction should save the most error."),
        Action("reviewed", "Reviewed", lambda w: w.editing.toggle_reviewed(), "Y", "eye-check-outline",
               checked=lambda w: w.session.snapshot.is_reviewed(w.session.index),
               tip="Mark this frame, or the selected ones, as checked."),
        Action("class_curve", "Error curve of the current class only",
               lambda w: w.session.choose(curve_follows_class=not w.session.choices.curve_follows_class),
               icon="chart-bell-curve", checked=lambda w: w.session.choices.curve_follows_class, short="Class error"),
    ],
    "View": [
        *(_overlay(number, overlay) for number, overlay in enumerate(Overlay, 1)),
        None,
        Action("hide", "Hide the overlay", lambda w: w.session.set_look(hidden=not w.session.look.hidden), "V",
               "eye-off-outline", checked=lambda w: w.session.look.hidden),
        Action("outline", "Outlines", lambda w: w.session.set_look(outline=not w.session.look.outline), "O",
               checked=lambda w: w.session.look.outline),
        None,
        Action("fit", "Fit the picture", lambda w: w.canvas.show_whole(), "Ctrl+F", "fit-to-screen-outline"),
        Action("zoom_in", "Zoom in", lambda w: w.canvas.zoom(1.5), "+ ="),
        Action("zoom_out", "Zoom out", lambda w: w.canvas.zoom(1 / 1.5), "-"),
        Action("timeline_in", "Zoom the timeline in", lambda w: w.transport.timeline.zoom(2), "Ctrl++ Ctrl+="),
        Action("timeline_out", "Zoom the timeline out", lambda w: w.transport.timeline.zoom(0.5), "Ctrl+-"),
        None,
        *map(_theme, ("dark", "light")),
        Action("reset_layout", "Put the panels back", lambda w: w.reset_layout()),
    ],
    "Help": [
        Action("keys", "Keys and gestures", lambda w: w.show_keys(), "F1", "keyboard-outline", None),
        Action("about", "About LabelProp", lambda w: w.show_about(), needs=None),
    ],
}
# fmt: on
DIGITS = [_digit(place) for place in range(10)]
ACTIONS = {action.name: action for action in (*(item for menu in MENUS.values() for item in menu if item), *DIGITS)}
# These are out of sight until a class has objects.
OF_OBJECTS = {"show_objects", *(action.name for action in MENUS["Objects"] if action)}
# These leave a half-drawn polygon or stroke alone. Any other action first puts it down.
KEEP_GESTURE = {
    *(action.name for action in (*MENUS["View"], *DIGITS) if action),
    *("undo", "smaller", "larger", "only_void", "find_class", "previous_class", "next_class", "add_class", "keys"),
    "replace",
}
GESTURES = {
    "1 to 9, 0": "Choose one of the first ten classes",
    "Space and drag, or middle drag": "Pan",
    "Wheel": "Zoom the picture or the timeline",
    "Ctrl and click": "Pick the class under the cursor",
    "Shift and brush": "Paint only the pixels that the brush covers",
    "Enter": "Paint the polygon or the selected object",
    "Backspace": "Take back the last corner or click",
    "Esc": "Drop what is half drawn, or stop propagating",
    "Shift and drag on the timeline": "Select frames",
}


def key_sheet(with_objects: bool = True) -> dict[str, list[tuple[str, str]]]:
    """Every key and what it does, by topic."""
    sheet = {
        title: [
            (" or ".join(action.keys.split()), action.text.rstrip("…"))
            for action in menu
            if action and action.keys and (with_objects or action.name not in OF_OBJECTS)
        ]
        for title, menu in MENUS.items()
    }
    if with_objects:
        sheet["Objects"].insert(0, ("Ctrl and click", "Pick the object under the cursor"))
    return {"Mouse and gestures": list(GESTURES.items()), **{title: keys for title, keys in sheet.items() if keys}}
