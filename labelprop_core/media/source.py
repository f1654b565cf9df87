"""What every source of frames offers."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import Picture, Size

Pixel = TypeVar("Pixel", bound=np.generic)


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

    def digest(self, index: int) -> str:
        """Hex digits that identify this frame's content, whatever its name or number. Equal frames share them."""
        picture = np.ascontiguousarray(self[index])
        digest = hashlib.sha256(repr(picture.shape).encode())
        digest.update(picture.data)
        return digest.hexdigest()

    def check_unchanged(self, frames: range | None = None) -> None:  # noqa: B027 - not every source has files
        """Raise `SourceOverwritten` if these frames (by default, any) have changed since the source was opened."""

    @property
    def format_1_fingerprint(self) -> str:
        """The fingerprint that projects of format 1 hold. It samples the files, so it can miss a change."""
        return self.fingerprint

    def format_1_index(self, index: int) -> int:
        """The number that this frame has in projects of format 1."""
        return index

    def from_format_1(self, plane: NDArray[Pixel], index: int) -> NDArray[Pixel]:
        """Turn a (height, width) array from a project of format 1 so that it lies on frame `index`. It keeps its shape.

        The frame matters, since format 1 turned only some frames of a video whose stream carries the orientation.
        """
        return plane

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
