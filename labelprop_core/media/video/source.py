"""A video file as a source."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from threading import Lock

import av
import numpy as np

from ...labels.arrays import Picture, Size
from ...runtime.control import Control
from ...runtime.errors import LabelPropError
from ..cache import FrameCache
from ..fingerprint import WatchedFile, remembered_digests, sample_file
from ..pictures import check_size
from ..source import Source
from ..wording import describe_frames
from .cursor import Cursor
from .index import FrameIndex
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
        self._shown_size: Size | None = None
        self.size = self._shown_size = self[0].shape[:2]

    def _identify(self) -> str:
        """Hash the whole file, unless it is large and its packets' sizes follow their pictures."""
        sizes = self._index.table["size"]
        fixed_sizes = np.unique(sizes, return_counts=True)[1].max() > len(sizes) / 2  # as in uncompressed video
        if fixed_sizes or self._file.stamp.size <= _HASHED_WHOLE_BYTES:
            return remembered_digests([self._file])[0].hex()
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
        with cursor.lock:
            if (picture := self._cache.get(index)) is not None:
                return picture
            try:
                for number, frame in cursor.frames(wanted):
                    decoded = cursor.picture(frame, self._shown_size)
                    self._cache.put(number, decoded)
                    picture = decoded if number == index else picture
                    if frame.is_corrupt and number not in self._flawed:
                        self._flawed.add(number)
                        self._report(f"{self.path.name}: frame {number} is damaged, and is shown as far as it decodes.")
            except av.FFmpegError as error:
                cursor.close()
                raise LabelPropError(f"{self.path}: frame {index} cannot be read: {error.strerror}") from error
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

    def timestamp(self, index: int) -> float:
        return self._index.timestamp(index)

    def close(self) -> None:
        for cursor in list(self._cursors):
            with cursor.lock:
                cursor.close()
        self._index.close()
        self._cache.clear()
