"""A video file as a source."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from threading import Lock

import av
import numpy as np
from numpy.typing import NDArray

from ...labels.arrays import Picture
from ...runtime.control import Control
from ...runtime.errors import LabelPropError
from ..cache import FrameCache
from ..fingerprint import WatchedFile, remembered_digests, sample_file
from ..levels import Levels, Samples, source_levels
from ..pictures import check_size
from ..source import Pixel, Source
from ..wording import describe_frames
from .conversion import full_scale
from .cursor import Cursor
from .index import FrameIndex
from .orientation import Orientation
from .packets import PacketReader

_CURSORS = 3  # the two ends of a span, and the window
_FRAMES_KEPT_BEFORE_A_JUMP = 2
_HASHED_WHOLE_BYTES = 128 << 20
_TEXT_FORMATS = ("tty", "bin", "xbin", "adf", "idf")  # FFmpeg would draw the file's characters as pictures
_HINT = "Give a video file or a folder of images."


class VideoSource(Source):
    def __init__(self, path: Path, control: Control) -> None:
        self.path: Path = path
        self.problems: list[str] = []
        self._notice, self._lock = control.notice, Lock()
        self._file = WatchedFile(path)
        self._sample = sample_file(path)
        self._missing: set[int] = set()
        self._flawed: set[int] = set()
        try:
            with PacketReader(path) as reader:
                stored_size = reader.stream.codec_context.height, reader.stream.codec_context.width
                kind = reader.container.format.name
            if kind in _TEXT_FORMATS or kind.startswith("image2") or kind.endswith("_pipe"):
                raise LabelPropError(f"{path} is not a video. {_HINT}")
            check_size(stored_size, path)
            self._index = FrameIndex(path, f"{self._sample.hex()[:32]}-{self._file.stamp.modified_ns}", control)
        except av.FFmpegError as error:
            raise LabelPropError(f"{path} is not a video, or is too damaged to open. {_HINT}") from error
        self._fingerprint = self._identify()
        self.frame_rate = self._index.frame_rate
        if self._index.ends_early:
            self._report(f"{path.name} is cut short: nothing after frame {len(self) - 1} can be read.")
        self._mark_missing(self._index.frames_without_packets())
        self._cursors = [Cursor(path, self._index, self._mark_missing) for _ in range(_CURSORS)]
        self._cache = FrameCache((max(1, stored_size[0]), max(1, stored_size[1])))
        cursor = self._cursors[0]
        number, first = self._decode_or_stand_in(0, cursor)
        # An orientation that only the first frame states holds for all of them.
        self._orientation = cursor.orientation or Orientation()
        self.size = self._orientation.swap((first.height, first.width))
        self._levels = self._find_levels(first, control)
        self._cache.put(number, self._picture(number, first, cursor))

    def _decode(self, index: int, cursor: Cursor) -> av.VideoFrame | None:
        """One frame as it is stored, past the cache. None if it is damaged. The caller holds the cursor."""
        with self._reading(index, cursor):
            cursor.promised = range(index, index + 1)
            return dict(cursor.frames(cursor.promised)).get(index)

    def _decode_or_stand_in(self, index: int, cursor: Cursor) -> tuple[int, av.VideoFrame]:
        for stand_in in self._stand_ins(index):
            if stand_in not in self._missing and (frame := self._decode(stand_in, cursor)) is not None:
                return stand_in, frame
        raise LabelPropError(f"{self.path} holds no frames that can be decoded")

    @contextmanager
    def _reading(self, index: int, cursor: Cursor) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError as error:
            cursor.close()
            raise LabelPropError(f"{self.path}: frame {index} cannot be read: {error.strerror}") from error

    def _find_levels(self, first: av.VideoFrame, control: Control) -> Levels | None:
        """The range of a video of more than 8 bits that would look flat or black as it is."""
        if (scale := full_scale(first.format)) is None:
            return None
        cursor = self._cursors[1]

        def read(index: int) -> Samples | None:
            frame = None if index in self._missing else self._decode(index, cursor)
            self.check_unchanged()
            return None if frame is None else cursor.converter.samples(frame)

        seen = cursor.converter.samples(first)
        return source_levels(seen, scale, len(self), read, lambda: self._fingerprint, control)

    def _picture(self, number: int, frame: av.VideoFrame, cursor: Cursor) -> Picture:
        """The frame that the cursor has just decoded, upright and in RGB."""
        if frame.is_corrupt and number not in self._flawed:
            self._flawed.add(number)
            self._report(f"{self.path.name}: frame {number} is damaged, and is shown as far as it decodes.")
        orientation = cursor.orientation or self._orientation
        return orientation.apply(cursor.converter.picture(frame, orientation.swap(self.size), self._levels))

    def _identify(self) -> str:
        """Hash the whole file, unless it is large and its packets' sizes follow their pictures."""
        sizes = self._index.table["size"]
        fixed_sizes = np.unique(sizes, return_counts=True)[1].max() > len(sizes) / 2  # as in uncompressed video
        if fixed_sizes or self._file.stamp.size <= _HASHED_WHOLE_BYTES:
            return remembered_digests([self._file], self._notice)[0].hex()
        self._file.read_digest, self._file.known_digest = sample_file, self._sample
        return hashlib.sha256(self._sample + sizes.astype("<i8").tobytes()).hexdigest()

    def __len__(self) -> int:
        return len(self._index)

    def __getitem__(self, index: int) -> Picture:
        self.check_unchanged()
        try:
            for stand_in in self._stand_ins(index):
                if stand_in not in self._missing and (picture := self._read(stand_in)) is not None:
                    return picture
        finally:
            self.check_unchanged()  # the file may have changed while it was being decoded
        raise LabelPropError(f"{self.path} holds no frames that can be decoded")

    def _read(self, index: int) -> Picture | None:
        if (picture := self._cache.get(index)) is not None:
            return picture
        cursor, wanted = self._claim(index)
        with cursor.lock, self._reading(index, cursor):
            if (picture := self._cache.get(index)) is not None:
                return picture
            for number, frame in cursor.frames(wanted):
                decoded = self._picture(number, frame, cursor)
                self._cache.put(number, decoded)
                picture = decoded if number == index else picture
        return picture

    def _claim(self, index: int) -> tuple[Cursor, range]:
        """The cursor that is on its way to this frame, or else the one that has been idle for longest."""
        with self._lock:
            cursor = next(
                (cursor for cursor in self._cursors if index in cursor.promised and cursor.lock.locked()), None
            )
            near = [cursor for cursor in self._cursors if cursor.is_near(cursor.promised.stop - 1, index)]
            if cursor is None and near:
                cursor = max(near, key=lambda cursor: cursor.promised.stop)
                kept = min(index - cursor.promised.stop, _FRAMES_KEPT_BEFORE_A_JUMP * 4)
            else:
                cursor = cursor or min(self._cursors, key=lambda cursor: cursor.lock.locked())
                # Each step back costs a whole group's decoding, so one such step keeps the frames for many more.
                backward = index + 1 in self._cache
                kept = self._cache.capacity * 9 // 20 if backward else _FRAMES_KEPT_BEFORE_A_JUMP
            cursor.promised = range(max(0, index - kept), index + 1)
            self._cursors.remove(cursor)
            self._cursors.append(cursor)
            return cursor, cursor.promised

    def _mark_missing(self, frames: Iterable[int]) -> None:
        if new := set(frames) - self._missing:
            self._missing |= new
            self._report(
                f"{self.path.name} is damaged: {describe_frames(new)} cannot be decoded. "
                "The nearest earlier picture stands in, and the other frames keep their numbers."
            )

    def _report(self, sentence: str) -> None:
        self.problems.append(sentence)
        self._notice(sentence)

    @property
    def fingerprint(self) -> str:
        return self._fingerprint

    def check_unchanged(self, frames: range | None = None) -> None:
        self._file.check()

    @property
    def format_1_fingerprint(self) -> str:
        return self._sample.hex()

    def from_format_1(self, plane: NDArray[Pixel], index: int) -> NDArray[Pixel]:
        turns, orientation = self._common_orientation or self._orientations(index)
        upright = orientation.apply(np.rot90(plane, -turns))
        if upright.shape == plane.shape:
            return upright
        # Format 1 stretched a frame that it left unturned to the size of the first.
        rows, columns = (
            (2 * np.arange(new) + 1) * old // (2 * new) for old, new in zip(upright.shape, plane.shape, strict=True)
        )
        return upright[np.ix_(rows, columns)]

    def _orientations(self, index: int) -> tuple[int, Orientation]:
        """The counter-clockwise quarter turns that format 1 gave a frame, and the frame's true orientation."""
        cursor = self._claim(index)[0]
        with cursor.lock:
            _, frame = self._decode_or_stand_in(index, cursor)
            return round(frame.rotation / 90) % 4, cursor.orientation or self._orientation

    @cached_property
    def _common_orientation(self) -> tuple[int, Orientation] | None:
        """Spares the decoding of every frame where format 1 had them all upright, as in most videos."""
        first, second = (self._orientations(index) for index in (0, min(1, len(self) - 1)))
        return first if first == second and first[1] == Orientation.turned(first[0]) else None

    def timestamp(self, index: int) -> float:
        return self._index.timestamp(index)

    def close(self) -> None:
        for cursor in list(self._cursors):
            with cursor.lock:
                cursor.close()
        self._index.close()
        self._cache.clear()
