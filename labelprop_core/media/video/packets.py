"""A video's packets, known by their place in the file. Timestamps are too unreliable to identify them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self, TypeAlias

import av
import numpy as np
from numpy.typing import NDArray

from ...runtime.control import Control
from ...runtime.errors import LabelPropError

NO_TIME = np.iinfo(np.int64).min
# One row a packet, in decoding order. `loss` marks a place where packets are missing.
PACKET = np.dtype(
    [("pts", "i8"), ("dts", "i8"), ("pos", "i8"), ("size", "i8"), ("key", "?"), ("hidden", "?"), ("loss", "?")]
)
PacketTable: TypeAlias = NDArray[np.void]  # (packets,) of PACKET
PacketNumbers: TypeAlias = NDArray[np.int64]  # rows of a PacketTable
_MATROSKA_OVERHEAD = 64  # bytes of block and cluster headers between two packets, at most
_AVI_CHUNK_HEADER = 8


class PacketReader:
    """An open video file, for one thread at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._open()

    def _open(self) -> None:
        # A name is never taken for an address, and a playlist cannot point at one.
        self.container = av.open(
            str(self.path.absolute()), metadata_errors="replace", container_options={"protocol_whitelist": "file"}
        )
        stream = self.container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            self.container.close()
            raise LabelPropError(f"{self.path} holds no video that can be decoded")
        self.stream = stream

    def _demux(self, every_stream: bool = False) -> Iterator["av.Packet[Any]"]:
        """Packets from the present position, until the file ends or cannot be read further."""
        try:
            for packet in self.container.demux() if every_stream else self.container.demux(self.stream):
                if packet.size:
                    yield packet
        except (av.FFmpegError, IndexError):  # PyAV raises IndexError if damage made up a stream
            return

    def packets_from(self, table: PacketTable, keys: PacketNumbers, key: int) -> Iterator[tuple[int, "av.Packet[Any]"]]:
        """Numbered packets from `keys[key]` on. A container that cannot seek is opened again and read up to there."""
        first = int(keys[key])
        wanted = table[first]
        earlier = table[keys[max(0, key - 2) : key + 1]][::-1]
        for time in (int(time) for row in earlier for time in (row["pts"], row["dts"]) if time != NO_TIME):
            if wanted["pos"] < 0:
                break
            try:
                self.container.seek(time, stream=self.stream)
            except av.FFmpegError:
                break
            packets = self._demux()
            packet = next((p for p in packets if p.pos is not None and p.pos >= wanted["pos"]), None)
            if packet is not None and (packet.pos, packet.size) == (wanted["pos"], wanted["size"]):
                yield first, packet
                yield from enumerate(packets, first + 1)
                return
        self.container.close()
        self._open()
        yield from ((number, packet) for number, packet in enumerate(self._demux()) if number >= first)

    def listed_packets(self) -> PacketTable:
        """What the container's own index says, which is everything but `pts`."""
        rows = [
            (NO_TIME, e.timestamp, e.pos, e.size, e.is_keyframe, e.is_discard, 0) for e in self.stream.index_entries
        ]
        return np.array(rows, PACKET)

    def read_packets(self, control: Control) -> PacketTable:
        """Go through a file that was just opened, without decoding."""
        kind, length = self.container.format.name, self.path.stat().st_size
        listed = self.listed_packets()
        rows, last_of_stream, video = [], {}, self.stream.index
        expected_at, previous_pos, loss = length, -1, False
        for count, packet in enumerate(self._demux(every_stream=True)):
            pos, size, pts, dts = packet.pos or 0, packet.size, packet.pts, packet.dts
            if count % 256 == 0:
                control.advance_to(pos / length)
            # Matroska skips over damage without a word. Only the bytes that no packet accounts for show it.
            loss |= packet.is_corrupt or (kind.startswith("matroska") and pos - expected_at > _MATROSKA_OVERHEAD)
            expected_at = size + (expected_at if pos == previous_pos else pos)  # laced packets share a block
            previous_pos, last_of_stream[packet.stream_index] = pos, packet
            if packet.stream_index == video:
                times = NO_TIME if pts is None else pts, NO_TIME if dts is None else dts
                pos = -1 if packet.pos is None else pos
                rows.append((*times, pos, size, packet.is_keyframe, packet.is_discard, loss))
                loss = False
        table = np.array(rows, PACKET)
        if len(table):
            if table["loss"].mean() > 0.25:  # then these bytes are something else, such as an alpha channel
                table["loss"] = False
            if kind == "avi":
                _restore_avi_clock(table, listed)
            ends = [(p.pts + (p.duration or 0)) * p.time_base for p in last_of_stream.values() if p.pts is not None]
            table["loss"][-1] |= self._ends_early(table, len(listed), float(max(ends, default=0)))
        return table

    def _ends_early(self, table: PacketTable, listed: int, end: float) -> bool:
        kind = self.container.format.name
        if kind == "avi":
            return table["dts"][-1] + 1 < self.stream.frames and listed != len(table)
        if kind.startswith("matroska"):
            last_frame = table["pts"].max() * float(self.stream.time_base or 0)
            margin = 0.5 + 2 * last_frame / len(table)
            return max(end, last_frame) + margin < (self.container.duration or 0) / av.time_base
        return kind.startswith("mov") and len(table) < listed

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.container.close()


def _restore_avi_clock(table: PacketTable, listed: PacketTable) -> None:
    """AVI's clock counts chunks, so it falls behind where chunks are lost. The index at the file's end does not."""
    chunks = table["pos"] - _AVI_CHUNK_HEADER
    if len(listed) > len(table) and np.isin(chunks, listed["pos"]).all():
        places = np.searchsorted(listed["pos"], chunks)
        table["pts"] = table["dts"] = listed["dts"][places]
        table["loss"][1:] |= np.diff(places) > 1
