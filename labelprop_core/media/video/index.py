"""Which packet shows which frame."""

from collections.abc import Callable
from itertools import islice, pairwise
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...runtime.code_version import code_version
from ...runtime.control import Control
from ...runtime.errors import LabelPropError
from .decoding import decode_from
from .losses import frames_lost_between
from .packets import NO_TIME, PacketNumbers, PacketReader, PacketTable

NOT_SHOWN = -1
LARGE_FILE_BYTES = 32 << 20
MAX_FRAMES = 5_000_000
_ONE_FRAME_A_PACKET = {"h264", "hevc", "vp9", "av1", "libdav1d", "mpeg4", "mpeg2video"}
_INTERLACED = (2, 3, 4, 5)  # FFmpeg's field orders
_EMPTY_MPEG4_BYTES = 12  # a packet this short says "no new picture"
_BROADCAST = ("mpegts", "mpeg")
_TRIAL_FRAMES = 8


class FrameIndex:
    """Numbers frames in the cheapest way that is sure to match a straight decode. Any thread may use it.

    1. A large MP4 lists its packets, so only the groups in use are read, to put their frames in order.
    2. Other files are read through once, and frames are put in the order of their timestamps.
    3. Where packets are not frames, or carry no order, the file is decoded once.
    """

    def __init__(self, path: Path, cache_key: str, control: Control) -> None:
        self._path, self._cache_key, self._lock = path, cache_key, Lock()
        self._unread: set[int] = set()  # groups whose frames are not yet in order
        self._lister: PacketReader | None = None
        self.packets_are_frames = True
        large = path.stat().st_size > LARGE_FILE_BYTES
        with PacketReader(path) as reader:
            codec, kind = reader.stream.codec_context, reader.container.format.name
            self.frame_rate = float(reader.stream.guessed_rate or reader.stream.average_rate or 30)
            self._tick = float(reader.stream.time_base or 0)
            codec_name, reorders = codec.name, codec.has_b_frames
            fields = codec_name == "h264" and codec.field_order in _INTERLACED
            simple = (codec_name in _ONE_FRAME_A_PACKET or codec.codec.intra_only) and not fields
            listed = reader.listed_packets() if large and simple and kind.startswith("mov") else None
        if listed is not None and self._number_lazily(listed) and self._passes_trial():
            return
        self._unread.clear()

        def read_packets() -> PacketTable:
            with PacketReader(path) as reader:
                return reader.read_packets(control)

        self._set_table(self._cached("packets", read_packets) if large else read_packets())
        pts = self.table["pts"]
        ordered = NO_TIME not in pts and not (reorders and (kind == "avi" or (np.diff(pts) > 0).all()))
        empty_packets = codec_name == "mpeg4" and self.table["size"].min() < _EMPTY_MPEG4_BYTES
        if simple and ordered and not empty_packets:
            if kind in _BROADCAST:
                self._hide_until_first_key()
            self._number_by_time()
            if self._passes_trial():
                return
        self.packets_are_frames = False
        one_frame_each = simple and not ordered and not empty_packets
        self._number_in_order(self._cached("order", lambda: self._decoded_order(one_frame_each, control)))

    def __len__(self) -> int:
        return len(self._times)

    @property
    def ends_early(self) -> bool:
        return bool(self.table["loss"][-1])

    def frames_without_packets(self) -> list[int]:
        return [] if self._unread else np.setdiff1d(np.arange(len(self)), self._frames).tolist()

    def frame_of(self, packet: int) -> int:
        if not 0 <= packet < len(self._frames):
            return NOT_SHOWN
        if self._unread:
            self._read_group(int(self.keys.searchsorted(packet, "right")) - 1)
        return int(self._frames[packet])

    def key_before(self, frame: int) -> int:
        """The place in `keys` from which decoding reaches this frame."""
        key = self._group_of(frame)
        # In an open group, frames that are shown before the key's own need the group before.
        return max(0, key - 1) if self.frame_of(int(self.keys[key])) > frame else key

    def timestamp(self, frame: int) -> float:
        self._read_group(self._group_of(frame))
        return float(self._times[frame] - self._times[0])

    def _group_of(self, frame: int) -> int:
        return max(0, int(self._first_frames.searchsorted(frame, "right")) - 1)

    def _cached(self, name: str, compute: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        from ...runtime.cache import ArrayCache

        return ArrayCache().get(f"{self._cache_key}-{name}-{code_version(__name__)}", compute)

    def _set_table(self, table: PacketTable) -> None:
        if not len(table):
            raise LabelPropError(f"{self._path} holds no frames")
        self._check_length(len(table))
        _, place, repeats = np.unique(table["pos"], return_inverse=True, return_counts=True)
        table["pos"][repeats[place] > 1] = -1  # an edit list shows these twice, so their place does not identify them
        self.table, self.keys = table, np.union1d([0], np.flatnonzero(table["key"]))
        self._frames = np.full(len(table), NOT_SHOWN)

    def _check_length(self, frames: int) -> None:
        if frames > MAX_FRAMES:
            raise LabelPropError(f"{self._path} has {frames:,} frames, and the limit is {MAX_FRAMES:,}")

    def _group(self, key: int) -> range:
        return range(self.keys[key], self.keys[key + 1] if key + 1 < len(self.keys) else len(self.table))

    def _shown_in_order(self, packets: PacketNumbers) -> PacketNumbers:
        shown = packets[~self.table["hidden"][packets]]
        return shown[self.table["pts"][shown].argsort(kind="stable")]

    def _number_lazily(self, listed: PacketTable) -> bool:
        """False if the container's list turns out not to describe the file."""
        if not len(listed):
            return False
        self._set_table(listed)
        shown_before = np.append(0, np.cumsum(~listed["hidden"]))
        self._first_frames, self._times = shown_before[self.keys], np.zeros(shown_before[-1])
        self._unread = set(range(len(self.keys)))
        return all(self._read_group(key) for key in (0, self._group_of(0), len(self.keys) - 1))

    def _read_group(self, key: int) -> bool:
        """Put one group's frames in order. False if it has other packets than were listed."""
        with self._lock:
            if key not in self._unread:
                return True
            group = self._group(key)
            self._lister = self._lister or PacketReader(self._path)
            packets = islice(self._lister.packets_from(self.table, self.keys, key), len(group) + 1)
            pts = [NO_TIME if packet.pts is None else packet.pts for _, packet in packets]
            read = np.arange(group.start, group.start + min(len(pts), len(group)))
            self.table["pts"][read] = pts[: len(read)]
            order = self._shown_in_order(read)
            self._frames[order] = self._first_frames[key] + np.arange(len(order))
            self._times[self._frames[order]] = self.table["pts"][order] * self._tick
            self._unread.remove(key)
            return len(pts) == len(group) + (group.stop < len(self.table))

    def _hide_until_first_key(self) -> None:
        """A recording that starts in mid-group shows nothing before its first key frame."""
        table = self.table
        first_key = table["key"].argmax()
        if not table["loss"][: first_key + 1].any():
            table["hidden"][:first_key] = True
            opening = slice(first_key, self._group(int(first_key > 0)).stop)
            table["hidden"][opening] |= table["pts"][opening] < table["pts"][first_key]

    def _number_by_time(self) -> None:
        """Sort each group on its own, since the clock of joined recordings jumps back."""
        table = self.table
        order = np.lexsort((table["pts"], np.cumsum(table["key"])))
        order = order[~table["hidden"][order]]
        lost = frames_lost_between(table, "pts", order, self._tick)
        self._check_length(len(order) + lost.sum())
        self._number_in_order(np.insert(order, np.repeat(np.arange(1, len(order)), lost), NOT_SHOWN))

    def _number_in_order(self, order: PacketNumbers) -> None:
        """`order` has each frame's packet, or NOT_SHOWN for a frame that is lost."""
        frames = np.flatnonzero(order != NOT_SHOWN)
        if not len(frames):
            raise LabelPropError(f"{self._path} holds no frames that can be decoded")
        packets = order[frames]
        self._frames[:] = NOT_SHOWN
        self._frames[packets] = frames
        lowest_from_here = np.minimum.accumulate(np.where(self._frames < 0, len(order), self._frames)[::-1])[::-1]
        self._first_frames = lowest_from_here[self.keys]
        self._times = np.arange(len(order)) / self.frame_rate
        for clock in (self.table["pts"][packets], np.sort(self.table["dts"][packets])):
            if NO_TIME not in clock and (np.diff(clock) > 0).all():
                self._times = np.interp(np.arange(len(order)), frames, clock * self._tick)
                break

    def _passes_trial(self) -> bool:
        """Whether the first frames come out as numbered. Damage is no sign that the numbering is wrong."""
        with PacketReader(self._path) as reader:
            decoded = list(islice(decode_from(reader, self.table, self.keys, 0, threaded=True), _TRIAL_FRAMES))
        frames = [self.frame_of(packet) for packet, frame in decoded if frame is not None]
        if len(frames) < len(decoded) or self.table["loss"].any():
            return all(earlier < later for earlier, later in pairwise(frames))
        return frames == list(range(min(len(self), _TRIAL_FRAMES)))

    def _decoded_order(self, one_frame_each: bool, control: Control) -> PacketNumbers:
        if len(self.table) > 2000:
            control.notice(f"{self._path.name} has to be decoded once to number its frames.")
        shown: dict[int, None] = {}
        refused = []
        with PacketReader(self._path) as reader:
            reader.stream.codec_context.options = {"skip_loop_filter": "all"}
            for packet, frame in decode_from(reader, self.table, self.keys, 0, threaded=False):
                control.advance_to(min(1, packet / len(self.table)))
                if frame is None:
                    refused.append(packet)
                else:
                    shown[packet] = None
            # Frames that are lost with the file's end may belong before the last few that came out.
            doubtful = reader.stream.codec_context.reorder_depth if self.ends_early else 0
        order = np.array(list(shown)[: len(shown) - doubtful], int)
        # Refused and lost packets keep their places, so that the frames after them keep their numbers.
        if one_frame_each and (refused or self.table["loss"].any()):  # up to the next key, a decoder may say nothing
            refused += range(min(shown, default=0), len(self.table))
        empty = np.setdiff1d([packet for packet in refused if packet < order.max(initial=0)], list(shown)).astype(int)
        known = np.union1d(list(shown), empty).astype(int)
        lost = frames_lost_between(self.table, "dts", known, self._tick)
        self._check_length(len(known) + lost.sum())
        return np.insert(order, np.sort(order).searchsorted(np.append(empty, np.repeat(known[1:], lost))), NOT_SHOWN)

    def close(self) -> None:
        with self._lock:
            if self._lister:
                self._lister.container.close()
                self._lister = None
