"""Counting each author's actions and working time."""

import time
from dataclasses import replace
from typing import NamedTuple

from .records import Activity, Contents, Key, new_id

IDLE_SECONDS = 120  # a longer gap between two actions is a break


class Effort(NamedTuple):
    actions: int
    seconds: float


class ActivityCounter:
    """Each opening counts under ids of its own, so that copies of a project never add to the same record."""

    def __init__(self) -> None:
        self._ids: dict[str, int] = {}
        self._last_action = -float("inf")

    def count(self, author: str, contents: Contents) -> tuple[Key, Activity]:
        """The author's record with one more action, made now."""
        now, key = time.time(), ("activity", self._ids.setdefault(author, new_id()))
        old, gap = contents[key] or Activity(author, now), now - self._last_action
        self._last_action = now
        return key, replace(old, actions=old.actions + 1, seconds=old.seconds + (gap if 0 < gap <= IDLE_SECONDS else 0))


def effort_by_author(contents: Contents) -> dict[str, Effort]:
    """Work that was done without a name is under the empty one."""
    totals: dict[str, Effort] = {}
    for record in contents.activity.values():
        actions, seconds = totals.get(record.author, Effort(0, 0))
        totals[record.author] = Effort(actions + record.actions, seconds + record.seconds)
    return dict(sorted(totals.items()))
