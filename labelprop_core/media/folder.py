"""A folder of images as a source."""

import hashlib
import os
from collections.abc import Callable, Generator
from functools import cached_property
from pathlib import Path
from threading import Lock

import numpy as np

from ..labels.arrays import Picture
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from ..runtime.parallel import MAX_THREADS, parallel_map
from .cache import FrameCache
from .fingerprint import WatchedFile, remembered_digests, sample_file
from .levels import Levels, Samples, as_picture, full_scale_of, source_levels
from .ordering import frame_order, natural_order
from .pictures import IMAGE_SUFFIXES, UnreadableImage, describe, read_samples
from .source import Source

_FORMAT_1_PIECES = 1024


class FolderSource(Source):
    has_own_names = True

    def __init__(self, path: Path, control: Control) -> None:
        self.path = path
        with os.scandir(path) as entries:
            names = sorted(entry.name for entry in entries if not entry.name.startswith(".") and not entry.is_dir())
        images = [path / name for name in names if Path(name).suffix.lower() in IMAGE_SUFFIXES]
        self.files = [images[index] for index in frame_order([image.stem for image in images])]
        if not self.files:
            raise LabelPropError(f"{path} holds no images")
        seen: dict[str, Path] = {}
        for file in self.files:
            if (other := seen.setdefault(file.stem.casefold(), file)) is not file:
                raise LabelPropError(f"{path} holds {other.name} and {file.name}, whose masks would have one name")
        self._watched = [WatchedFile(file) for file in self.files]
        self.problems: list[str] = []
        self._notice = control.notice
        self._damaged: dict[int, UnreadableImage] = {}
        self._levels: dict[str, Levels | None] = {}  # by sample type
        self._levels_lock = Lock()
        index, first = self._first_readable(0, lambda index: self._decode(index, control))
        self.size = first.shape[:2]
        self._cache = FrameCache(self.size)
        self._cache.put(index, first)

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> Picture:
        return self._first_readable(index, self._read)[1]

    def read(self, frames: range) -> Generator[Picture, None, None]:
        """Files decode on their own, so several are read at once if the cache can hold them."""
        return (
            parallel_map(self.__getitem__, frames) if self._cache.capacity > 2 * MAX_THREADS else super().read(frames)
        )

    def _first_readable(self, index: int, read: Callable[[int], Picture]) -> tuple[int, Picture]:
        self._watched[index].check()
        found: list[UnreadableImage] = []
        for stand_in in self._stand_ins(index):
            if stand_in in self._damaged:
                continue
            try:
                picture = read(stand_in)
            except UnreadableImage as error:
                self._watched[stand_in].check()
                if self._damaged.setdefault(stand_in, error) is error:
                    found.append(error)
                continue
            for damage in found:
                self.problems.append(f"{damage}. The nearest earlier picture stands in for it.")
                self._notice(self.problems[-1])
            return stand_in, picture
        raise self._damaged[0]

    def _read(self, index: int) -> Picture:
        picture = self._cache.get(index)
        if picture is None:
            picture = self._decode(index, Control())
            if picture.shape[:2] != self.size:
                raise LabelPropError(
                    f"{self.files[index]} is {describe(picture.shape[:2])}, but the first is {describe(self.size)}"
                )
            self._cache.put(index, picture)
        return picture

    def _decode(self, index: int, control: Control) -> Picture:
        samples = read_samples(self.files[index])
        self._watched[index].check()
        if samples.dtype == np.uint8:
            return samples.astype(np.uint8, copy=False)
        return as_picture(samples, self._levels_for(samples, control))

    def _levels_for(self, samples: Samples, control: Control) -> Levels | None:
        """The one range of all the files that have this sample type."""

        def read(index: int) -> Samples | None:
            try:
                other = read_samples(self.files[index])
            except LabelPropError:  # it is reported when the frame itself is read
                return None
            finally:
                self._watched[index].check()
            return other if other.dtype == samples.dtype else None

        kind = samples.dtype.name
        with self._levels_lock:
            if kind not in self._levels:
                scale = full_scale_of(samples.dtype)
                self._levels[kind] = source_levels(samples, scale, len(self), read, lambda: self.fingerprint, control)
            return self._levels[kind]

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(b"".join(remembered_digests(self._watched, self._notice))).hexdigest()

    def digest(self, index: int) -> str:
        return self._watched[index].digest().hex()

    def check_unchanged(self, frames: range | None = None) -> None:
        for index in range(len(self)) if frames is None else frames:
            self._watched[index].check()

    @cached_property
    def format_1_fingerprint(self) -> str:
        pieces = max(2, _FORMAT_1_PIECES // len(self))
        files = (self.files[index] for index in np.argsort(self._format_1_indices))
        return hashlib.sha256(b"".join(sample_file(file, pieces, 1 << 12) for file in files)).hexdigest()

    def format_1_index(self, index: int) -> int:
        return self._format_1_indices[index]

    @cached_property
    def _format_1_indices(self) -> list[int]:
        by_name = sorted(range(len(self)), key=lambda index: self.files[index].name)  # this order settles ties
        order = [by_name[place] for place in natural_order([self.name(index) for index in by_name])]
        return [int(place) for place in np.argsort(order)]

    def name(self, index: int) -> str:
        return self.files[index].stem

    def close(self) -> None:
        self._cache.clear()
