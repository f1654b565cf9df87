"""The actions for drafts and labellers."""

from .action import Entries

MENUS: dict[str, Entries] = {}
