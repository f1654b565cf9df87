"""The View and Help menus."""

from ..overlays import Overlay
from .action import Action, Entries, keeping_gesture
from .objects import offers_objects


def _overlay(number: int, overlay: Overlay) -> Action:
    run, chosen = (
        (lambda w: w.session.set_look(overlay=overlay, hidden=False)),
        (lambda w: w.session.look.overlay is overlay),
    )
    shown = offers_objects if overlay is Overlay.OBJECTS else None
    return Action(f"show_{overlay.name.lower()}", overlay, run, f"Alt+{number}", checked=chosen, shown=shown)


def _theme(name: str) -> Action:
    return Action(
        name, f"{name.title()} theme", lambda w: w.set_theme(name), needs=None, checked=lambda w: w.theme == name
    )


# fmt: off
MENUS: dict[str, Entries] = {
    "View": keeping_gesture(
        *(_overlay(number, overlay) for number, overlay in enumerate(Overlay, 1)),
        None,
        Action("hide", "Hide the overlay", lambda w: w.session.set_look(hidden=not w.session.look.hidden), "V",
               "eye-off-outline", checked=lambda w: w.session.look.hidden),
        Action("outline", "Outlines", lambda w: w.session.set_look(outline=not w.session.look.outline), "O",
               checked=lambda w: w.session.look.outline),
        Action("hatch", "Hatch void", lambda w: w.session.set_look(hatched=not w.session.look.hatched), "Shift+V",
               checked=lambda w: w.session.look.hatched),
        None,
        Action("fit", "Fit the picture", lambda w: w.canvas.show_whole(), "Ctrl+F", "fit-to-screen-outline"),
        Action("zoom_in", "Zoom in", lambda w: w.canvas.zoom(1.5), "+ =", repeats=True),
        Action("zoom_out", "Zoom out", lambda w: w.canvas.zoom(1 / 1.5), "-", repeats=True),
        Action("timeline_in", "Zoom the timeline in", lambda w: w.transport.timeline.zoom(2), "Ctrl++ Ctrl+="),
        Action("timeline_out", "Zoom the timeline out", lambda w: w.transport.timeline.zoom(0.5), "Ctrl+-"),
        None,
        *map(_theme, ("dark", "light")),
        Action("reset_layout", "Put the panels back", lambda w: w.panels.reset_layout()),
    ),
    "Help": [
        Action("keys", "Keys and gestures", lambda w: w.show_keys(), "F1", "keyboard-outline", None,
               keeps_gesture=True),
        Action("edit_keys", "Change the keys…", lambda w: w.edit_keys(), needs=None),
        Action("about", "About LabelProp", lambda w: w.show_about(), needs=None),
    ],
}
# fmt: on
