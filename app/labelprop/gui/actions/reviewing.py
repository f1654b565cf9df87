"""The Review menu."""

from .action import Action, Entries

# fmt: off
MENUS: dict[str, Entries] = {
    "Review": [
        Action("doubtful", "Next doubtful region", lambda w: w.reviewing.next_doubtful_region(), "N",
               "crosshairs-question", short="Next doubtful", tip="Go to where the most pixels are likely to be wrong."),
        Action("suggest", "Suggest a keyframe", lambda w: w.reviewing.suggest_keyframe(), "J", "lightbulb-on-outline",
               short="Suggest keyframe", tip="Go to the frame whose correction should save the most error."),
        Action("reviewed", "Reviewed", lambda w: w.editing.toggle_reviewed(), "Y", "eye-check-outline",
               checked=lambda w: w.session.snapshot.is_reviewed(w.session.index),
               tip="Mark this frame, or the selected ones, as checked.", edits=True),
        Action("class_curve", "Error curve of the current class only",
               lambda w: w.session.choose(curve_follows_class=not w.session.choices.curve_follows_class),
               icon="chart-bell-curve", checked=lambda w: w.session.choices.curve_follows_class, short="Class error"),
    ],
}
# fmt: on
