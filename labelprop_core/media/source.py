"""What every source of frames offers."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Self

from ..labels.arrays import Picture, Size


class Source(ABC):
    """Numbered RGB frames of one size. Any thread may read them; the arrays are shared, so nobody writes to them."""

    path: Path | None = None
    size: Size
    frame_rate: float = 30.0
    has_own_names = False  # whether frames are known by their files' names instead of their numbers
    problems: Sequence[str] = ()  # sentences about damage that the source works around

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, index: int) -> Picture: ...

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """Hex digits that change with the content, and not with the name or the place."""

    def name(self, index: int) -> str:
        """The frame's NAME in the names of masks."""
        return f"{index:0{max(5, len(str(len(self) - 1)))}}"

    def timestamp(self, index: int) -> float | None:
        """Seconds after the first frame, if the source has a clock."""
        return None

    def _stand_ins(self, index: int) -> Iterator[int]:
        """A frame, then those whose pictures may take its place if it is damaged."""
        index = range(len(self))[index]
        return chain(range(index, -1, -1), range(index + 1, len(self)))

    def close(self) -> None:  # noqa: B027 - not every source holds a file open
        """Release open files."""

    def read(self, frames: range) -> Generator[Picture, None, None]:
        """These frames in turn, as quickly as this kind of source allows."""
        return (self[index] for index in frames)

    def __iter__(self) -> Iterator[Picture]:
        return (self[index] for index in range(len(self)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
