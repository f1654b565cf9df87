"""Numbers for objects that nobody painted."""

from collections.abc import Collection, Iterable
from itertools import chain

from ..labels.objects import MAX_OBJECT

_ROOM = 30000  # numbers from the top, which are shared out evenly among a source's frames


class FoundNumbers:
    """A number follows from the frame on which its object appears, so that separate runs agree and do not collide."""

    def __init__(self, length: int, painted: Collection[int]) -> None:
        self._length, self.painted = length, frozenset(painted)
        self._given: set[int] = set()

    def reserve(self, numbers: Iterable[int]) -> None:
        self._given.update(numbers)

    def take(self, frame: int) -> int:
        """0, which is a crowd, if every number is in use."""
        start = MAX_OBJECT - frame * _ROOM // self._length
        candidates = chain(range(start, 0, -1), range(MAX_OBJECT, start, -1))
        number = next((each for each in candidates if each not in self._given and each not in self.painted), 0)
        self._given.add(number)
        return number
