"""The Go menu."""

from .action import Action, Entries

# fmt: off
MENUS: dict[str, Entries] = {
    "Go": [
        Action("previous_frame", "Previous frame", lambda w: w.moving.step(-1), "Left A", "chevron-left", repeats=True),
        Action("next_frame", "Next frame", lambda w: w.moving.step(1), "Right D", "chevron-right", repeats=True),
        Action("back_ten", "Back ten frames", lambda w: w.moving.step(-10), "Shift+Left Shift+A", repeats=True),
        Action("forward_ten", "Forward ten frames", lambda w: w.moving.step(10), "Shift+Right Shift+D", repeats=True),
        Action("previous_keyframe", "Previous keyframe", lambda w: w.moving.to_keyframe(-1), "Ctrl+Left", "page-first",
               repeats=True),
        Action("next_keyframe", "Next keyframe", lambda w: w.moving.to_keyframe(1), "Ctrl+Right", "page-last",
               repeats=True),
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
}
# fmt: on
