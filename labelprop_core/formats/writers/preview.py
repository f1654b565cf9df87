"""An MP4 of the frames under the overlay."""

from collections.abc import Mapping
from fractions import Fraction

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

from ...labels.arrays import VOID, Labels, Picture
from ...labels.objects import ObjectMap
from ...runtime.control import Control
from ...runtime.errors import LabelPropError
from .held import HoldingWriter

_FILE = "preview.mp4"
_OPACITY = 0.5
_OUTLINE = (255, 255, 255)  # of objects
_BT709 = 1  # FFmpeg's number for that matrix, those primaries and that transfer curve


class PreviewWriter(HoldingWriter):
    entries = (_FILE,)
    finishing_share = 0.8

    def prepare(self) -> None:
        super().prepare()  # frames arrive in any order, but are encoded in order
        self.colours = {label_class.id: label_class.colour for label_class in self.classes} | {VOID: (0, 0, 0)}

    def write(self, index: int, labels: Labels, objects: ObjectMap | None) -> str:
        self.hold(index, labels, objects)
        return _FILE

    def _overlay(self, index: int) -> Picture:
        (labels, objects), picture = self.held(index), self.source[index]
        tinted = cv2.addWeighted(picture, 1 - _OPACITY, self.as_colours(labels), _OPACITY, 0)
        cv2.copyTo(picture, (labels == VOID).view(np.uint8), tinted)
        if self.with_objects:
            borders = cv2.morphologyEx(objects, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
            tinted[(borders > 0) & (objects > 0)] = _OUTLINE
        height, width = self.source.size  # players need even sizes
        return cv2.copyMakeBorder(tinted, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)

    def finish(self, images: Mapping[int, str], control: Control) -> None:
        rate = Fraction(min(max(self.source.frame_rate, 1), 240)).limit_denominator(1001)
        try:
            with self.output.open(_FILE) as file, av.open(file, "w", "mp4") as container:
                stream = container.add_stream("libx264", rate, {"crf": "20", "preset": "veryfast"})
                stream.height, stream.width = (side + side % 2 for side in self.source.size)
                stream.pix_fmt = "yuv420p"
                # Without tags a player guesses the matrix from the size, and shows the classes in other colours.
                codec = stream.codec_context
                codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
                codec.color_range = ColorRange.MPEG
                for place, index in enumerate(images):
                    control.advance_to(place / len(images))
                    frame = av.VideoFrame.from_ndarray(self._overlay(index), "rgb24").reformat(
                        format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
                    )
                    frame.pts = place
                    container.mux(stream.encode(frame))
                container.mux(stream.encode())
        except av.FFmpegError as error:
            raise LabelPropError(f"{self.output.folder / _FILE} cannot be encoded: {error.strerror}") from error
