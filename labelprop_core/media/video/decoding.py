"""Decoding from a key packet on, and knowing which packet each frame came from."""

from collections.abc import Callable, Generator
from itertools import chain

import av

from ...runtime.parallel import thread_count
from .packets import PacketNumbers, PacketReader, PacketTable

Decoded = Generator[tuple[int, av.VideoFrame | None], None, None]


def decode_from(
    reader: PacketReader,
    table: PacketTable,
    keys: PacketNumbers,
    key: int,
    *,
    threaded: bool,
    unwanted: Callable[[int], bool] = lambda packet: False,
) -> Decoded:
    """Yield (packet number, frame) in the order of showing, and (packet number, None) for a packet that is refused.

    Threads report a refusal late and can lose frames near it. The frames of `unwanted` packets may be left out.
    """
    packets = reader.packets_from(table, keys, key)
    first = next(packets, None)  # this may open the file again, and so replace the codec
    if first is None:
        return
    codec = reader.stream.codec_context
    if codec.is_open:
        codec.flush_buffers()
    else:
        codec.thread_type, codec.thread_count = "AUTO", thread_count() if threaded else 1
    can_skip = codec.name == "h264"  # elsewhere, "not a reference" does not promise that nothing refers to it
    for number, packet in chain([first], packets, [(len(table), None)]):
        if packet is not None:
            packet.pts = number  # the decoder hands this on to the frame, however it reorders them
            if can_skip:
                codec.skip_frame = "NONREF" if unwanted(number) else "DEFAULT"
        try:
            frames = codec.decode(packet)
        except av.FFmpegError:
            yield number, None
        else:
            yield from ((frame.pts, frame) for frame in frames if frame.pts is not None)
