"""The record of one thing that the annotator can do."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from ..window import Window

Test: TypeAlias = Callable[["Window"], object]


def _always(window: "Window") -> bool:
    return True


@dataclass(frozen=True)
class Action:
    name: str
    text: str
    run: Callable[["Window"], object]
    keys: str = ""  # until the user changes them; alternatives are separated by spaces
    icon: str = ""
    needs: Test | None = _always  # asked only while a project is open; None needs not even a project
    checked: Test | None = None
    tip: str = ""
    short: str = ""  # its text on a button
    shown: Test | None = None  # with one, it is out of sight until a project passes the test
    keeps_gesture: bool = False  # otherwise a half-drawn polygon or stroke is put down first
    repeats: bool = False  # while its key is held
    edits: bool = False  # it is disabled in a project that is open for viewing

    @property
    def title(self) -> str:
        return self.text.rstrip("…")


Entries: TypeAlias = list[Action | None]  # None is a separator


def shown_if(test: Test, *entries: Action | None) -> Entries:
    return [entry and replace(entry, shown=test) for entry in entries]


def as_edits(*entries: Action | None) -> Entries:
    return [entry and replace(entry, edits=True) for entry in entries]


def keeping_gesture(*entries: Action | None) -> Entries:
    return [entry and replace(entry, keeps_gesture=True) for entry in entries]
