"""Pixels that stand out from a picture and its labels."""

import cv2
import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QImage

from labelprop_core.labels.arrays import Mask

_RIM = 255, 240, 0, 255


def highlight(pixels: Mask, colours: NDArray[np.uint8] | None = None) -> QImage:
    """A yellow rim just outside the (height, width) mask, which is filled with (height, width, 3) colours, or clear."""
    height, width = pixels.shape
    reach = 2 * max(1, round(max(height, width) / 500)) + 1
    image = np.zeros((height, width, 4), np.uint8)
    image[cv2.dilate(pixels.astype(np.uint8), np.ones((reach, reach), np.uint8)).astype(bool) & ~pixels] = _RIM
    if colours is not None:
        image[pixels, :3], image[pixels, 3] = colours[pixels], 200
    return QImage(image.data, width, height, QImage.Format.Format_RGBA8888).copy()
