"""Masks by frame number, read only when they are wanted."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

Value = TypeVar("Value")


class ByFrame(Mapping[int, Value]):
    def __init__(self, frames: Iterable[int], read: Callable[[int], Value]) -> None:
        self._frames, self._read = dict.fromkeys(frames), read

    def __getitem__(self, index: int) -> Value:
        if index not in self._frames:
            raise KeyError(index)
        return self._read(index)

    def __contains__(self, index: object) -> bool:
        return index in self._frames

    def __iter__(self) -> Iterator[int]:
        return iter(self._frames)

    def __len__(self) -> int:
        return len(self._frames)
