"""The one table of what the annotator can do. Menus, toolbars, shortcuts and the shortcut sheet are made from it.

A feature declares its actions in a module of its own, as `MENUS`, and adds that to `_FEATURES`. Its entries go to the
end of a menu that exists already, after a separator, and otherwise make a new menu.
"""

from . import classes, drafts, editing, files, moving, objects, propagating, reviewing, team, viewing
from .action import Action, Entries

__all__ = ["ACTIONS", "MENUS", "Action"]

_FEATURES = (
    files.MENUS,
    editing.MENUS,
    classes.MENUS,
    objects.MENUS,
    moving.MENUS,
    propagating.MENUS,
    drafts.MENUS,
    reviewing.MENUS,
    team.MENUS,
    viewing.MENUS,
)


def _joined() -> dict[str, Entries]:
    menus: dict[str, Entries] = {}
    for feature in _FEATURES:
        for title, entries in feature.items():
            menus[title] = [*menus[title], None, *entries] if title in menus else entries
    return menus


MENUS = _joined()
ACTIONS = {action.name: action for menu in MENUS.values() for action in menu if action}
