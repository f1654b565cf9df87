"""The Objects menu, which is out of sight until a class has objects."""

from typing import TYPE_CHECKING

from .action import Action, Entries, shown_if

if TYPE_CHECKING:
    from ..window import Window


def is_countable(window: "Window") -> bool:
    return window.session.label_class(window.session.choices.class_id).has_objects


def _an_object(window: "Window") -> bool:
    return window.session.choices.number > 0


def _found_object(window: "Window") -> bool:
    return _an_object(window) and window.session.choices.number not in window.session.snapshot.layout.painted_objects


def _any_objects(window: "Window") -> bool:
    return bool(window.session.snapshot.object_classes)


def offers_objects(window: "Window") -> bool:
    return window.session.offers_objects


# fmt: off
MENUS: dict[str, Entries] = {
    "Objects": shown_if(
        offers_objects,
        Action("new_object", "New object", lambda w: w.objects.start(), "Z Ins", "plus", is_countable, short="New",
               tip="What you paint next is a new object of the current class.", edits=True),
        Action("no_object", "Paint no object", lambda w: w.session.choose(number=0), "Shift+Z",
               needs=lambda w: w.session.choices.number),
        Action("previous_object", "Previous object in the list", lambda w: w.objects.cycle(-1), "Shift+Up Shift+Q",
               needs=_any_objects),
        Action("next_object", "Next object in the list", lambda w: w.objects.cycle(1), "Shift+Down Shift+W",
               needs=_any_objects),
        Action("replace", "Click to select replaces the object's mask",
               lambda w: w.session.choose(replace=not w.session.choices.replace), "Shift+R",
               checked=lambda w: w.session.choices.replace, keeps_gesture=True, edits=True),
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
               _found_object, short="Confirm", tip="Keep an object that propagation found, and give it a number.",
               edits=True),
        Action("confirm_objects", "Confirm all new objects", lambda w: w.objects.confirm_all(), "Ctrl+Shift+K",
               needs=_any_objects, edits=True),
        Action("name_object", "Name it", lambda w: w.panels.show_objects().rename(), "Shift+F2", needs=_an_object,
               edits=True),
        Action("hide_object", "Hide it", lambda w: w.objects.toggle_hidden(), "H", needs=_an_object,
               checked=lambda w: w.session.choices.number in w.session.snapshot.hidden_objects, edits=True),
        Action("lock_object", "Lock it", lambda w: w.objects.toggle_locked(), "Shift+L", needs=_an_object,
               checked=lambda w: w.session.choices.number in w.session.snapshot.locked_objects, edits=True),
        None,
        Action("reclass_object", "Change its class…", lambda w: w.objects.change_class(), "Shift+C",
               needs=lambda w: _an_object(w) and len(w.session.snapshot.classes) > 1, edits=True),
        Action("merge_object", "Merge it with another…", lambda w: w.objects.merge(), "Shift+M", needs=_an_object,
               edits=True),
        Action("split_object", "Split it from this frame on", lambda w: w.objects.split(), "Shift+X", needs=_an_object,
               edits=True),
        Action("swap_object", "Swap it with another from this frame on…", lambda w: w.objects.swap(), "Shift+S",
               needs=_an_object, edits=True),
        Action("delete_object", "Delete it on every frame", lambda w: w.objects.delete(), "Shift+Del",
               needs=_an_object, edits=True),
        None,
        Action("make_objects", "Turn the class's regions into objects", lambda w: w.objects.make_from_regions(),
               needs=is_countable, edits=True),
    ),
}
# fmt: on
