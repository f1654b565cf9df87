"""Every key and gesture, and what it does."""

from collections.abc import Callable

from . import MENUS, Action

# `{ctrl}` and `{shift}` are spelt as the platform does.
_GESTURES = {
    "1 to 9, 0": "Choose the class that has the digit",
    "Space and drag, or middle drag": "Pan",
    "Wheel": "Zoom the picture or the timeline",
    "Right click": "List the likeliest classes there",
    "{ctrl} and click": "Pick the class or the object under the cursor",
    "{shift} and brush": "Paint only the pixels that the brush covers",
    "Brush, then hold {ctrl}": "Make the stroke a straight line",
    "Enter": "Paint the polygon or the selected object",
    "Backspace": "Take back the last corner or click",
    "Esc": "Drop what is half drawn, close a message, or stop propagating",
    "{shift} and drag on the timeline": "Select frames",
}


def key_sheet(keys_of: Callable[[Action], str], spelt: Callable[[str], str]) -> dict[str, list[tuple[str, str]]]:
    """Keys and their meanings, by topic. An action for which `keys_of` gives no text is left out."""
    sheet = {"Mouse and gestures": [(spelt(keys), text) for keys, text in _GESTURES.items()]}
    for title, menu in MENUS.items():
        if rows := [(keys, action.title) for action in menu if action and (keys := keys_of(action))]:
            sheet[title] = rows
    return sheet
