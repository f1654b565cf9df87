"""One decoder, and the place in the video that it has reached."""

from collections.abc import Callable, Iterator
from pathlib import Path
from threading import Lock

import av

from .conversion import FrameConverter
from .decoding import decode_from
from .index import FrameIndex
from .orientation import Orientation
from .packets import PacketReader

_CHEAPER_THAN_SEEKING = 8  # frames


class Cursor:
    """Whoever holds `lock` may use it."""

    def __init__(self, path: Path, index: FrameIndex, on_damage: Callable[[range], None]) -> None:
        self.lock = Lock()
        self.promised = range(0)  # the frames that its latest user asked for
        self.converter = FrameConverter()
        self.orientation: Orientation | None = None  # the last that was stated in the present group of frames
        self._path, self._index, self._on_damage = path, index, on_damage
        self._reader: PacketReader | None = None
        self._decoded: Iterator[tuple[int, av.VideoFrame | None]] = iter(())
        self._last: int | None = None  # the frame that came out last
        self._first_wanted = 0
        self._first_sound = 0  # earlier frames refer to pictures from before the restart
        self._threaded = True

    def is_near(self, last: int, frame: int) -> bool:
        """Whether going on from `last` reaches `frame` no later than seeking would."""
        if not 0 <= last < frame:
            return False
        return frame - last <= _CHEAPER_THAN_SEEKING or self._index.key_before(frame) <= self._index.key_before(last)

    def frames(self, wanted: range) -> Iterator[tuple[int, av.VideoFrame]]:
        """Decode up to the last wanted frame, yielding the wanted ones on the way. Gaps go to `on_damage`."""
        target, key, retreat = wanted[-1], self._index.key_before(wanted[-1]), 1
        self._first_wanted = wanted.start
        if self._last is None or not self.is_near(self._last, target):
            self._restart(key)
        while True:
            packet, frame = next(self._decoded, (None, None))
            if packet is not None and frame is None:
                if self._threaded:
                    self.close()
                    self._threaded = False
                    self._restart(key)
                continue
            number = len(self._index) if packet is None else self._index.frame_of(packet)
            if number < (self._first_sound if self._last is None else self._last + 1):
                continue
            unclean = retreat <= 2 and frame is not None and not frame.key_frame
            if self._last is None and key > 0 and (number > target or unclean):
                # Not every key packet is a clean start: some pictures take a whole group to build up.
                key, retreat = max(0, key - retreat), retreat * 2
                self._restart(key)
                continue
            if self._last is not None or key == 0:
                self._on_damage(range(max(wanted.start, 0 if self._last is None else self._last + 1), number))
            self._last = number
            if frame is not None:
                self.orientation = Orientation.stated_by(frame) or (None if frame.key_frame else self.orientation)
            if frame is not None and number >= wanted.start:
                yield number, frame
            if number >= target:
                return

    def _restart(self, key: int) -> None:
        index = self._index
        self._reader, self._last = self._reader or PacketReader(self._path), None
        self.orientation = None
        self._first_sound = max(0, index.frame_of(int(index.keys[key]))) if key else 0
        self._decoded = decode_from(
            self._reader,
            index.table,
            index.keys,
            key,
            threaded=self._threaded,
            unwanted=lambda packet: index.packets_are_frames and 0 <= index.frame_of(packet) < self._first_wanted,
        )

    def close(self) -> None:
        self._decoded, self._last = iter(()), None
        if self._reader:
            self._reader.container.close()
            self._reader = None
