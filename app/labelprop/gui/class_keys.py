"""The keys of the open project's classes."""

from collections import Counter
from collections.abc import Sequence

from PySide6.QtCore import QObject, Signal

from labelprop_core.labels.classes import LabelClass
from labelprop_core.project import Snapshot

from .keymap import Keymap
from .settings import Settings

DIGITS = tuple("1234567890")


def _painted_areas(snapshot: Snapshot) -> Counter[int]:
    areas: Counter[int] = Counter()
    for paint in snapshot.contents.paint.values():
        areas.update(paint.areas)
    return areas


class ClassKeys(QObject):
    """The user's own keys, and the free digits for other classes.

    A list of up to ten classes gets the digits in its order. In a longer one a class gets a digit once it is painted,
    the most painted first, and has it in later projects too. No class loses its digit unless the user asks.
    """

    changed = Signal()

    def __init__(self, keymap: Keymap, settings: Settings, parent: QObject) -> None:
        super().__init__(parent)
        self.by_class: dict[int, str] = {}
        self._keymap, self._settings = keymap, settings
        self._snapshot: Snapshot | None = None
        self._digits: dict[int, str] = {}  # by class id
        keymap.changed.connect(self._deal)

    def follow(self, snapshot: Snapshot | None) -> None:
        """Catch up with the project, or with None forget it."""
        earlier, self._snapshot = self._snapshot, snapshot
        if not (earlier and snapshot and earlier.layout is snapshot.layout):
            self._deal()

    def deal_again(self) -> None:
        self._digits = {}
        self._deal(by_area=True)

    def _deal(self, by_area: bool = False) -> None:
        classes = self._snapshot.classes if self._snapshot else ()
        own = {each.id: key for each in classes if (key := self._keymap.of_class(each.name)) is not None}
        free = [digit for digit in DIGITS if digit not in own.values() and not self._keymap.action_with(digit)]
        waiting = [each for each in classes if each.id not in own]
        is_long, remembered = len(classes) > len(DIGITS), self._settings.table("digits")
        wishes = [(each, self._digits.get(each.id)) for each in waiting]
        if is_long and not by_area:
            wishes += [(each, remembered.get(each.name.casefold())) for each in waiting]
        self._digits = {}
        for each, wish in wishes:
            if wish in free and each.id not in self._digits:
                self._digits[each.id] = free.pop(free.index(wish))
        waiting = [each for each in waiting if each.id not in self._digits]
        if free and waiting and (is_long or by_area):
            waiting = self._most_painted(waiting, only_painted=is_long)
        self._digits |= {each.id: digit for each, digit in zip(waiting, free, strict=False)}
        if is_long:
            self._remember(classes, remembered)
        keys = {class_id: key for class_id, key in (self._digits | own).items() if key}
        if keys != self.by_class:
            self.by_class = keys
            self._keymap.hide(frozenset(keys.values()))
            self.changed.emit()

    def _most_painted(self, classes: list[LabelClass], only_painted: bool) -> list[LabelClass]:
        assert self._snapshot
        areas = _painted_areas(self._snapshot)
        return sorted((each for each in classes if areas[each.id] or not only_painted), key=lambda c: -areas[c.id])

    def _remember(self, classes: Sequence[LabelClass], remembered: dict[str, str]) -> None:
        ours = {each.name.casefold(): self._digits.get(each.id) for each in classes}
        digits = {name: digit for name, digit in {**remembered, **ours}.items() if digit}
        if digits != remembered:
            self._settings.set_table("digits", digits)
