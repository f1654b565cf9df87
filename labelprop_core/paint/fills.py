"""Regions that grow from one pixel."""

import math

import cv2
import numpy as np

from ..labels.arrays import Labels, Mask, Picture
from .region import Point, Region


def _pixel(point: Point, shape: tuple[int, ...]) -> tuple[int, int] | None:
    row, column = map(math.floor, point)
    return (row, column) if 0 <= row < shape[0] and 0 <= column < shape[1] else None


def _connected(allowed: Mask, pixel: tuple[int, int]) -> Region:
    # Four neighbours, so that a fill does not leak through a thin diagonal outline.
    canvas = allowed.view(np.uint8)
    left, top, width, height = cv2.floodFill(canvas, None, pixel[::-1], 2, flags=4)[3]
    return Region(top, left, canvas[top : top + height, left : left + width] == 2)


def connected_region(labels: Labels, point: Point) -> Region:
    """The pixels with the point's label that are joined to it."""
    pixel = _pixel(point, labels.shape)
    return _connected(np.ascontiguousarray(labels == labels[pixel]), pixel) if pixel else Region.empty()


def flood_fill(picture: Picture, point: Point, tolerance: float, labels: Labels | None = None) -> Region:
    """The joined pixels within `tolerance` (0 to 255) of the point's colour. With `labels`, other labels stop it."""
    if not (pixel := _pixel(point, picture.shape)):
        return Region.empty()
    colour = picture[pixel].astype(float)
    allowed = cv2.inRange(picture, tuple(colour - tolerance), tuple(colour + tolerance)) > 0
    if labels is not None:
        allowed &= labels == labels[pixel]
    return _connected(allowed, pixel)
