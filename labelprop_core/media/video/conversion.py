"""From decoded frames to arrays."""

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from ...labels.arrays import Picture, Size
from ..levels import FullScale, Levels, Samples

_LEAST_SHARE_OF_YUV = 1 / 8  # YUV is made for viewing, so a dim scene stays as dim as in a player


def _is_float(layout: av.VideoFormat) -> bool:
    return "f16" in layout.name or "f32" in layout.name


def _is_grey(layout: av.VideoFormat) -> bool:
    return layout.name.startswith("gray") and "f16" not in layout.name


def full_scale(layout: av.VideoFormat) -> FullScale | None:
    """The range of what `FrameConverter.samples` gives for this pixel format. None for formats of up to 8 bits."""
    bits = sum(part.bits for part in layout.components) if layout.is_bayer else layout.components[0].bits
    if bits <= 8:
        return None
    if _is_float(layout):
        return FullScale(1)
    if _is_grey(layout):
        return FullScale(2**bits - 1)
    return (
        FullScale(65535, _LEAST_SHARE_OF_YUV) if layout.name.startswith(("yuv", "p0", "p2", "p4")) else FullScale(65535)
    )


class FrameConverter:
    """For one thread at a time."""

    def __init__(self) -> None:
        self._reformatter = VideoReformatter()

    def picture(self, frame: av.VideoFrame, size: Size, levels: Levels | None) -> Picture:
        """The frame in RGB, not yet turned. A stream that changes its size midway is scaled back to `size`."""
        if levels is None:
            return np.ascontiguousarray(self._array(frame, size, "rgb24"), np.uint8)
        return levels.apply(self.samples(frame, size))

    def samples(self, frame: av.VideoFrame, size: Size | None = None) -> Samples:
        """A frame of more than 8 bits. Grey keeps its stored values, and colour becomes 16-bit or float RGB."""
        layout = frame.format
        wanted = layout.name if _is_grey(layout) else "gbrpf32le" if _is_float(layout) else "rgb48le"
        return self._array(frame, size or (frame.height, frame.width), wanted)

    def _array(self, frame: av.VideoFrame, size: Size, layout: str) -> Samples:
        return self._reformatter.reformat(frame, size[1], size[0], layout, threads=1).to_ndarray()
