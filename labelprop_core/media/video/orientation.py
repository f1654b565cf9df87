"""The eight ways in which a display matrix turns and mirrors a frame."""

from typing import NamedTuple

import av
import numpy as np
from av.sidedata.sidedata import SideDataContainer, Type
from numpy.typing import NDArray

from ...labels.arrays import Size
from ..source import Pixel


class Orientation(NamedTuple):
    """What makes a stored frame upright: first the transposition, then the flips."""

    transposed: bool = False
    flip_rows: bool = False
    flip_columns: bool = False

    @classmethod
    def stated_by(cls, frame: av.VideoFrame) -> "Orientation | None":
        """The frame's display matrix, to the nearest quarter turn. The container's comes before the stream's."""
        # `frame.side_data` would keep the frame alive until the next garbage collection.
        entries = SideDataContainer(frame)  # type: ignore[call-arg]
        if Type.DISPLAYMATRIX not in entries:
            return None
        matrix = next(entries[place] for place in range(len(entries)) if entries[place].type == Type.DISPLAYMATRIX)
        (a, b, _), (c, d, _), _ = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3).tolist()
        # A stored (x, y) is shown at (a x + c y, b x + d y).
        return cls(True, b < 0, c < 0) if abs(b) > abs(a) else cls(False, d < 0, a < 0)

    @classmethod
    def turned(cls, turns: int) -> "Orientation":
        """From 0 to 3 counter-clockwise quarter turns."""
        return cls(turns % 2 == 1, turns in (1, 2), turns in (2, 3))

    def swap(self, size: Size) -> Size:
        """The upright size from the stored one, or the other way round."""
        return (size[1], size[0]) if self.transposed else size

    def apply(self, stored: NDArray[Pixel]) -> NDArray[Pixel]:
        """An array of (height, width) or (height, width, 3), upright and contiguous."""
        if any(self) and stored.dtype == np.uint8:  # numpy is many times slower on pixels of three bytes
            import cv2

            turned = cv2.transpose(stored) if self.transposed else stored
            if self.flip_rows or self.flip_columns:
                turned = cv2.flip(turned, -1 if self.flip_rows and self.flip_columns else int(self.flip_columns))
            return np.asarray(turned, stored.dtype)
        turned = stored.swapaxes(0, 1) if self.transposed else stored
        return np.ascontiguousarray(turned[:: -1 if self.flip_rows else 1, :: -1 if self.flip_columns else 1])
