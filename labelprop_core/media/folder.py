"""A folder of images as a source."""

import hashlib
import os
from functools import cached_property
from pathlib import Path

from natsort import natsorted, ns

from ..arrays import Picture
from ..errors import LabelPropError
from .cache import FrameCache
from .fingerprint import sample_file
from .pictures import IMAGE_SUFFIXES, describe, read_picture
from .source import Source


class FolderSource(Source):
    def __init__(self, path: Path) -> None:
        self.path = path
        with os.scandir(path) as entries:
            names = sorted(entry.name for entry in entries if not entry.name.startswith(".") and not entry.is_dir())
        images = [path / name for name in names if Path(name).suffix.lower() in IMAGE_SUFFIXES]
        self.files: list[Path] = natsorted(images, key=lambda file: file.stem, alg=ns.IGNORECASE)
        if not self.files:
            raise LabelPropError(f"{path} holds no images")
        seen: dict[str, Path] = {}
        for file in self.files:
            if (other := seen.setdefault(file.stem.casefold(), file)) is not file:
                raise LabelPropError(f"{path} holds {other.name} and {file.name}, whose masks would have one name")
        first = read_picture(self.files[0])
        self.size = first.shape[:2]
        self._cache = FrameCache(self.size)
        self._cache.put(0, first)

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> Picture:
        picture = self._cache.get(index)
        if picture is None:
            picture = read_picture(self.files[index])
            if picture.shape[:2] != self.size:
                raise LabelPropError(
                    f"{self.files[index]} is {describe(picture.shape[:2])}, but the first is {describe(self.size)}"
                )
            self._cache.put(index, picture)
        return picture

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(b"".join(sample_file(file, 4, 1 << 12) for file in self.files)).hexdigest()

    def name(self, index: int) -> str:
        return self.files[index].stem

    def close(self) -> None:
        self._cache.clear()
