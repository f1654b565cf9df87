"""The Classes menu."""

from typing import TYPE_CHECKING

from labelprop_core import formats
from labelprop_core.labels.arrays import VOID

from ..choices import ClassFilter
from .action import Action, Entries
from .objects import is_countable

if TYPE_CHECKING:
    from ..window import Window


def _a_class(window: "Window") -> bool:
    return window.session.choices.class_id != VOID


def _unlocked(window: "Window") -> bool:
    return not window.session.snapshot.contents.class_list.is_fixed


def _a_class_to_edit(window: "Window") -> bool:
    return _a_class(window) and _unlocked(window)


def _filter(name: str, chosen: ClassFilter, key: str, icon: str) -> Action:
    def is_on(window: "Window") -> bool:
        return window.session.choices.class_filter is chosen

    def toggle(window: "Window") -> None:
        window.session.choose(class_filter=None if is_on(window) else chosen)

    return Action(name, f"List only {chosen}", toggle, key, icon, checked=is_on, keeps_gesture=True)


def _preset(name: str, title: str) -> Action:
    return Action(
        f"preset_{name}", f"Preset: {title}", lambda w: w.exchanging.load_classes(name), needs=_unlocked, edits=True
    )


# fmt: off
MENUS: dict[str, Entries] = {
    "Classes": [
        Action("add_class", "Add classes", lambda w: w.panels.show_classes().start_adding(), "Ctrl+N", "plus",
               _unlocked, keeps_gesture=True, edits=True),
        Action("find_class", "Find a class", lambda w: w.panels.show_classes().start_search(), "Ctrl+K /",
               keeps_gesture=True),
        Action("class_chooser", "Choose a class at the pointer", lambda w: w.chooser.pop_up(), "Tab",
               needs=lambda w: w.session.snapshot.classes, keeps_gesture=True),
        Action("last_class", "The class painted before", lambda w: w.editing.choose_last_class(), "Shift+Tab",
               keeps_gesture=True),
        Action("previous_class", "Previous class", lambda w: w.editing.cycle_class(-1), "Up Q",
               keeps_gesture=True, repeats=True),
        Action("next_class", "Next class", lambda w: w.editing.cycle_class(1), "Down W",
               keeps_gesture=True, repeats=True),
        _filter("classes_on_frame", ClassFilter.ON_FRAME, "Shift+F", "filter-outline"),
        _filter("recent_classes", ClassFilter.RECENT, "Shift+H", "history"),
        None,
        Action("class_key", "Give it a key…", lambda w: w.edit_keys(of_class=True), "Shift+F1", needs=_a_class),
        Action("rename_class", "Rename", lambda w: w.panels.show_classes().rename(), "F2", needs=_a_class_to_edit,
               edits=True),
        Action("recolour_class", "Change the colour…", lambda w: w.classes.recolour(), needs=_a_class, edits=True),
        Action("hide_class", "Hide", lambda w: w.classes.toggle_hidden(), "Ctrl+Shift+H", needs=_a_class,
               checked=lambda w: w.session.choices.class_id in w.session.snapshot.hidden, edits=True),
        Action("lock_class", "Lock", lambda w: w.classes.toggle_locked(), "Ctrl+L", needs=_a_class,
               checked=lambda w: w.session.choices.class_id in w.session.snapshot.locked, edits=True),
        Action("merge_class", "Merge into another class…", lambda w: w.classes.merge(),
               needs=lambda w: _a_class_to_edit(w) and len(w.session.snapshot.classes) > 1, edits=True),
        Action("delete_class", "Delete the class", lambda w: w.classes.delete(), needs=_a_class_to_edit, edits=True),
        None,
        Action("has_objects", "Has objects", lambda w: w.objects.toggle_class_has_objects(), needs=_a_class,
               checked=is_countable, tip="Each thing of this class keeps its own number through the video.",
               edits=True),
        None,
        *(_preset(name, title) for name, title in formats.PRESETS.items()),
        Action("load_classes", "Load a class list…", lambda w: w.exchanging.choose_classes(), needs=_unlocked,
               edits=True),
        Action("lock_class_list", "Lock the class list", lambda w: w.session.project.lock_class_list(_unlocked(w)),
               checked=lambda w: not _unlocked(w), tip="Nobody adds, renames, merges or deletes a class by mistake.",
               edits=True),
        Action("deal_digits", "Give the digits to the most painted classes",
               lambda w: w.session.class_keys.deal_again()),
    ],
}
# fmt: on
