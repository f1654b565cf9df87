"""What each of two projects has changed since they last agreed."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from enum import StrEnum
from typing import Any

import numpy as np

from ..records import Key, new_id
from ..snapshot import Snapshot
from .journal import GENERAL, Entry, Topic, Touches, first_paint, pack, unpack


class Side(StrEnum):
    OURS = "ours"  # the project that is merged into
    THEIRS = "theirs"

    @property
    def other(self) -> "Side":
        return Side.THEIRS if self is Side.OURS else Side.OURS


class Divergence:
    """The journal entries that only one side has, and those that the merge adds."""

    def __init__(self, ours: Snapshot, theirs: Snapshot) -> None:
        self._sides = {Side.OURS: ours, Side.THEIRS: theirs}
        self._own = defaultdict[tuple[Side, int, int, int], list[Entry]](list)
        self._missing: dict[int, list[Entry]] = {}  # by frame, those that our journal lacks
        self._added = defaultdict[int, list[Entry]](list)
        states = [
            {(i, now.contents.journal.get(i), paint.stamp) for i, paint in now.contents.paint.items()}
            | now.contents.journal.items()
            for now in (ours, theirs)
        ]
        for index in {state[0] for state in states[0] ^ states[1]}:
            entries = {side: self.entries(side, index) for side in Side}
            ids = {side: {entry.id for entry in entries[side]} for side in Side}
            own = {side: [entry for entry in entries[side] if entry.id not in ids[side.other]] for side in Side}
            self._missing[index] = own[Side.THEIRS]
            for side in Side:
                for entry in own[side]:
                    self._own[side, index, entry.topic, entry.subject].append(entry)

    def entries(self, side: Side, index: int = GENERAL) -> list[Entry]:
        """All that a side's journal holds for a frame, oldest first."""
        now = self._sides[side]
        return [*unpack(now.contents.journal.get(index, b"")), *first_paint(now, index)]

    def changed(self, side: Side, topic: Topic, subjects: Iterable[int] = (0,), index: int = GENERAL) -> bool:
        """Whether the side has changed a value, and not changed it back."""
        entries = [entry for subject in subjects for entry in self._own.get((side, index, topic, subject), ())]
        return Counter(entry.before for entry in entries) != Counter(entry.after for entry in entries)

    def newer(
        self, topic: Topic, ours: object, theirs: object, subjects: Iterable[int] = (0,), index: int = GENERAL
    ) -> Side | None:
        """The side whose value stands, or None if they conflict. In doubt, a value goes before None."""
        if ours == theirs:
            return Side.OURS
        changed = [side for side in Side if self.changed(side, topic, subjects, index)]
        if len(changed) == 1:
            return changed[0]
        return Side.THEIRS if ours is None else Side.OURS if theirs is None else None

    def paint_changes(self, side: Side, index: int) -> list[Entry]:
        """The side's changes to a frame's paint, oldest first, without those that it undid."""
        kept: list[Entry] = []
        for entry in self._own.get((side, index, Topic.PAINT, 0), ()):
            undone = [each for each in kept if (each.before, each.after) == (entry.after, entry.before)]
            if undone:
                kept.remove(undone[-1])
            else:
                kept.append(entry)
        return kept

    def touches(self, side: Side, index: int) -> Touches:
        """The pixels that the side changed, each with what it was before the first of those changes."""
        touches = np.zeros((2, *self._sides[side].source.size), np.uint8)
        for entry in reversed(self.paint_changes(side, index)):
            box, planes = entry.touches()
            np.copyto(touches[box], planes, where=planes > 0)
        return touches

    def add(self, entry: Entry, index: int = GENERAL) -> None:
        self._added[index].append(entry)

    def settle(self, topic: Topic, subject: int = 0, index: int = GENERAL, pixels: bytes = b"") -> None:
        """Note a choice as a change of ours, so that the other side follows it when it merges with us."""
        self.add(Entry(new_id(), topic, subject, new_id(), new_id(), pixels), index)

    def journals(self, repainted: Iterable[int]) -> dict[Key, Any]:
        """Those of our journals that gain entries. A `repainted` frame can no longer imply that of its first paint."""
        gaining = {index for entries in (self._missing, self._added) for index, new in entries.items() if new}
        return {
            ("journal", i): pack([*self.entries(Side.OURS, i), *self._missing.get(i, ()), *self._added.get(i, ())])
            for i in {*gaining, *repainted}
        }
